"""`voice`: the measures that voice clinics use, by their usual names."""

from features.extractor import Definition, Extractor, Material, MeasureSet, Reads, Row, Shape, Source, averaged, titles

_PERIODS, _AMPLITUDES = "Cycle-to-cycle variation in period", "Cycle-to-cycle variation in amplitude"
PERTURBATION = (
    Definition("jitter_local", "Jitter (local)", "%", f"{_PERIODS}, relative to the mean period."),
    Definition("jitter_absolute", "Jitter (local, absolute)", "µs", f"{_PERIODS}."),
    Definition("jitter_rap", "Jitter (RAP)", "%", f"{_PERIODS}, against the mean of 3 cycles."),
    Definition("jitter_ppq5", "Jitter (PPQ5)", "%", f"{_PERIODS}, against the mean of 5 cycles."),
    Definition("shimmer_local", "Shimmer (local)", "%", f"{_AMPLITUDES}, relative to the mean amplitude."),
    Definition("shimmer_db", "Shimmer (local, dB)", "dB", f"{_AMPLITUDES}."),
    Definition("shimmer_apq3", "Shimmer (APQ3)", "%", f"{_AMPLITUDES}, against the mean of 3 cycles."),
    Definition("shimmer_apq5", "Shimmer (APQ5)", "%", f"{_AMPLITUDES}, against the mean of 5 cycles."),
    Definition("shimmer_apq11", "Shimmer (APQ11)", "%", f"{_AMPLITUDES}, against the mean of 11 cycles."),
    Definition("hnr", "Harmonics-to-noise ratio (HNR)", "dB", "The mean, as in Praat's voice report."),
    Definition("nhr", "Noise-to-harmonics ratio (NHR)", "", "The mean, as in Praat's voice report."),
    Definition("cpps", "Smoothed cepstral peak prominence (CPPS)", "dB", "It is lower in a breathy or rough voice."),
)
DEFINITIONS = (
    Definition("pitch_mean_hz", "Mean pitch", "Hz", "The fundamental frequency of the voiced frames."),
    Definition("pitch_median_hz", "Median pitch", "Hz", "Octave errors move it less than the mean."),
    Definition("pitch_sd_hz", "Pitch SD", "Hz", "The standard deviation of the fundamental frequency."),
    Definition("pitch_mean_st", "Mean pitch in semitones", "st re 100 Hz", "The mean on a musical scale."),
    Definition("pitch_sd_st", "Pitch SD in semitones", "st", "It compares between high and low voices."),
    Definition("pitch_range_st", "Pitch range", "st", "From the 5th to the 95th percentile."),
    *PERTURBATION,
    Definition("unvoiced_frames", "Unvoiced frames", "%", "Of the sound that was measured."),
    Definition("voice_breaks", "Degree of voice breaks", "%", "The time in gaps between pulses. It suits held vowels."),
    *(Definition(f"f{n}", f"Formant {n} (F{n})", "Hz", "The median over voiced frames.") for n in (1, 2, 3)),
    Definition("intensity_mean", "Loudness (mean intensity)", "dB", "It depends on the microphone and its gain."),
    Definition("intensity_sd", "Loudness variation", "dB", "The standard deviation of intensity in voiced frames."),
    Definition("voiced_seconds", "Voiced time", "s", "In the sound that was measured."),
)


def measures(sample: Material) -> Row:
    from features.speech import own_voice, voice_report  # they load FFmpeg and Praat, which only workers need

    heard = own_voice.find(sample)
    report = heard if isinstance(heard, str) else voice_report.of(heard, sample.turns)
    if isinstance(heard, str) or isinstance(report, str):
        return {definition.name: report for definition in DEFINITIONS}
    if voice_report.is_compressed(heard):
        report |= {each.name: "Lossy coding at a low bit rate alters this. Use WAV or FLAC." for each in PERTURBATION}
    return {definition.name: report[definition.name] for definition in DEFINITIONS}


VOICE = Extractor("voice", Source.RECORDING, Shape.ITEMS, measures)
MEASURES = MeasureSet(
    "voice", "Voice", (VOICE,), label=titles(DEFINITIONS), reads=Reads.ANY, definitions=DEFINITIONS, pool=averaged
)
