"""Transcription: its speed beside faster-whisper, its errors in words and speakers, and what it does to measures.

python -m benchmarks.transcription speed --peer FOLDER [--model base] [--minutes N] [--interviews N]
python -m benchmarks.transcription interviews|speakers|languages|silence [--model base] [--sentences N]

pip install --no-deps --target FOLDER faster-whisper "tokenizers<1"
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import shared_room, word_error
from benchmarks.harness import CORPORA, ROOT, markdown, read_table
from benchmarks.machine_measures import agreement
from benchmarks.shared_room import write_wav
from language.audio import RATE
from language.recognition import activity, speakers, weights, whisper
from language.recognition.listening import Listener
from language.recognition.sound import Sound, find_tracks
from language.recognition.words import Line, is_filler
from studies.formats.transcripts.conversation import participant_by_conduct

INTERVIEWS = sorted((CORPORA / "interviews").glob("*.opus"))


def sound_of(*files: Path) -> Sound:
    return Sound(*(partial(file.open, "rb") for file in files))


def transcribe(model: str, *files: Path, language: str = "en", count: int | None = None) -> list[Line]:
    """The whole job, from the file to lines with speakers."""
    sound = sound_of(*files)
    tracks = find_tracks(sound, count)
    parts = list(Listener(whisper.load(model), sound, tracks, language).parts())
    return speakers.conversation(parts, bool(tracks.channels), count).lines


def text_of(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines)


def reference_words(interview: Path) -> list[str]:
    return [word for _, word in word_error.spoken(word_error.reference_lines(interview.with_suffix(".txt")))]


def speed(asked: argparse.Namespace, scratch: Path) -> None:
    """CPU seconds without loading the model. The two run at the same time, so they share the machine's load."""
    import sklearn.cluster  # noqa: F401

    whisper.load(asked.model), activity.voices(np.zeros(RATE, np.float32))
    chosen, minutes = INTERVIEWS[: asked.interviews], 0.0
    for interview in chosen:
        excerpt = sound_of(interview).stretch(0, 60 * asked.minutes).mean(axis=0)
        write_wav(scratch / f"{interview.stem}.wav", excerpt)
        minutes += len(excerpt) / RATE / 60
    rows, totals = [], np.zeros(5)
    command = [sys.executable, ROOT / "benchmarks" / "transcription_peer.py", weights.whisper(asked.model)]
    files = [scratch / f"{interview.stem}.wav" for interview in chosen]
    environment = os.environ | {"PYTHONPATH": str(asked.peer), "PYTHONSAFEPATH": "1"}
    with subprocess.Popen([*command, *files], stdout=subprocess.PIPE, env=environment) as process:
        for interview, file in zip(chosen, files, strict=True):
            began = time.process_time()
            ours = word_error.normalised(text_of(transcribe(asked.model, file)))
            seconds = time.process_time() - began
            peer = json.loads(process.stdout.readline())
            theirs, reference = word_error.normalised(peer["text"]), reference_words(interview)
            # Each is scored on the beginning of the reference that suits it best.
            covers = [reference[: word_error.covered(reference, heard)] for heard in (ours, theirs)]
            wrong = list(map(word_error.errors, covers, (ours, theirs)))
            figures = np.array([max(map(len, covers)), seconds, peer["seconds"], *wrong])
            rows.append(_speed_row(interview.stem, figures))
            totals += figures
    print(f"{asked.model}, {minutes:.1f} minutes of sound")
    header = ["Interview", "Words", "CPU s", "faster-whisper", "Ratio", "Word error", "faster-whisper"]
    print(markdown(header, [*rows, _speed_row("All", totals)]))


def _speed_row(name: str, figures: np.ndarray) -> list[str]:
    words, ours, theirs, our_errors, their_errors = figures
    times = [f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}×"]
    return [name, f"{words:.0f}", *times, f"{our_errors / words:.1%}", f"{their_errors / words:.1%}"]


def interviews(asked: argparse.Namespace, scratch: Path) -> None:
    rows, pairs = [], []
    for interview in INTERVIEWS[: asked.interviews]:
        lines = transcribe(asked.model, interview)
        heard = [(str(line.speaker), line.text) for line in lines]
        written = word_error.reference_lines(interview.with_suffix(".txt"))
        reference = reference_words(interview)
        wrong, matched, who = word_error.speaker_errors(word_error.spoken(written), word_error.spoken(heard))
        choice = participant_by_conduct(heard)
        error = word_error.errors(reference, word_error.normalised(text_of(lines))) / len(reference)
        fillers = [sum(is_filler(w, "en") for _, text in side for w in text.split()) for side in (heard, written)]
        verdict = ("right" if choice.speaker == who["P"] else "wrong") + ("" if choice.sure else ", but asked")
        rows.append([interview.stem, f"{error:.1%}", len(choice.conduct), f"{wrong / matched:.1%}", verdict, *fillers])
        pairs.append((written, [("P" if name == choice.speaker else "D", text) for name, text in heard]))
    header = ["Interview", "Word error", "Speakers", "Wrong speaker", "Participant", "Fillers", "In the reference"]
    print(markdown(header, rows), agreement(pairs), sep="\n\n")


def by_speakers(asked: argparse.Namespace, scratch: Path) -> None:
    cases = [
        (rttm.stem, [rttm.with_suffix(".opus")], "en", shared_room.read_rttm(rttm))
        for rttm in sorted((CORPORA / "interviews" / "timed").glob("*.rttm"))
    ]
    for name, files, _, truth in list(cases):
        if tracks := sorted(files[0].parent.glob(f"{name}.*.opus")):
            cases.append((f"{name}, a file each", tracks, "en", truth))
    for name, cast in shared_room.CASTS.items():
        file = scratch / f"{name}.wav"
        cases.append((f"One room: {name}", [file], "de", shared_room.mix(cast, file)))
    rows = []
    for name, files, language, truth in cases:
        sound = sound_of(*files)
        tracks = find_tracks(sound)
        parts = list(Listener(whisper.load(asked.model), sound, tracks, language, True).parts())
        count = len({speaker for speaker, _, _ in truth})
        row = [name, count]
        for given in (None, count):
            heard = speakers.conversation(parts, bool(tracks.channels), given)
            timed = [(str(line.speaker), line.words[0].start, line.words[-1].end) for line in heard.lines]
            whole, confused = shared_room.diarisation_error(truth, timed)
            row.append(f"{whole:.0%} ({confused:.0%})")
            if given is None:
                row += [len({line.speaker for line in heard.lines}), "no" if heard.distinct else "yes"]
        rows.append(row)
    print(markdown(["Recording", "Speakers", "Error (confusion)", "Found", "Doubted", "With the number given"], rows))


def languages(asked: argparse.Namespace, scratch: Path) -> None:
    """Read sentences, joined into one recording for each language."""
    rows = []
    for language in ("en", "es", "pt"):
        folder = CORPORA / "read-speech" / language
        sentences = read_table(folder / "manifest.csv")[: asked.sentences]
        sounds = [sound_of(folder / sentence["file"]).stretch(0, 60).mean(axis=0) for sentence in sentences]
        write_wav(scratch / "joined.wav", np.concatenate([0.5 * sound / np.abs(sound).max() for sound in sounds]))
        lines = transcribe(asked.model, scratch / "joined.wav", language=language, count=1)
        reference = word_error.normalised(" ".join(sentence["text"] for sentence in sentences), language)
        wrong = word_error.errors(reference, word_error.normalised(text_of(lines), language))
        fillers = sum(is_filler(word.text, language) for line in lines for word in line.words)
        rows.append([language, len(reference), f"{wrong / len(reference):.1%}", fillers])
    print(markdown(["Language", "Words", f"Word error of {asked.model}", "Fillers written"], rows))


def silence(asked: argparse.Namespace, scratch: Path) -> None:
    rng, seconds = np.random.default_rng(0), np.arange(60 * RATE) / RATE
    notes = np.repeat(220 * 2 ** (rng.choice([0, 2, 4, 5, 7, 9, 11], 150) / 12), len(seconds) // 150)
    phase = 2 * np.pi * np.cumsum(notes) / RATE
    rumble = np.convolve(rng.normal(size=len(seconds)), np.ones(40) / 40, "same")
    sounds = {
        "Silence": 0 * seconds,
        "Faint noise": rng.normal(0, 0.001, len(seconds)),
        "Loud noise": rng.normal(0, 0.2, len(seconds)),
        "Rumble in gusts": rumble * np.sin(2 * seconds) ** 2,
        "Mains hum": 0.1 * np.sign(np.sin(2 * np.pi * 50 * seconds)),
        "Beeps": 0.3 * np.sin(2 * np.pi * 440 * seconds) * (seconds % 1 < 0.5),
        "A melody": 0.2 * sum(np.sin(n * phase) / n for n in range(1, 7)) * np.exp(-5 * (seconds % 0.4)),
    }
    rows = []
    for name, sound in sounds.items():
        write_wav(scratch / "sound.wav", sound)
        rows.append([name, len(text_of(transcribe(asked.model, scratch / "sound.wav")).split())])
    print(markdown(["A minute of", "Words"], rows))


PARTS = {"speed": speed, "interviews": interviews, "speakers": by_speakers, "languages": languages, "silence": silence}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--model", default="base")
    parser.add_argument("--peer", type=Path, default=ROOT / ".venv" / "faster-whisper")
    parser.add_argument("--minutes", type=float, default=15, help="of each interview, for speed")
    parser.add_argument("--interviews", type=int, default=len(INTERVIEWS))
    parser.add_argument("--sentences", type=int, default=100, help="of each language")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in asked.parts:
            PARTS[part](asked, Path(scratch))


if __name__ == "__main__":
    main()
