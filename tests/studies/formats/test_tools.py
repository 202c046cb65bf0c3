"""What recognisers, annotation tools and corpora write."""

import json

import pytest

from tests.studies.formats.files import ANSWER, TRANSCRIPTS, VTT, read

# Speaker, start, end and word. Speaker 0 answers.
WORDS = [(1, 0.0, 0.5, "What"), (1, 0.5, 1.0, "happened?"), (0, 1.5, 2.0, "Dogs"), (0, 2.0, 2.5, "ran.")]
TURNS = [(1, 0.0, 1.0, "What happened?"), (0, 1.5, 2.5, "Dogs ran.")]


def listed(rows, *keys, time=float, speaker=int):
    return [
        dict(zip(keys, (speaker(who), time(start), time(end), text), strict=True)) for who, start, end, text in rows
    ]


def ms(seconds):
    return round(seconds * 1000)


PLAIN = ("speaker", "start", "end", "text")
ALL_TEXT = "What happened? Dogs ran."
RECOGNISERS = {
    "WhisperX": {"segments": listed(TURNS, *PLAIN), "word_segments": listed(WORDS, "speaker", "start", "end", "word")},
    "AssemblyAI": {
        "text": ALL_TEXT,
        "utterances": listed(TURNS, *PLAIN, time=ms),
        "words": listed(WORDS, *PLAIN, time=ms),
    },
    "Deepgram": {
        "results": {
            "channels": [
                {"alternatives": [{"transcript": ALL_TEXT, "words": listed(WORDS, *PLAIN[:3], "punctuated_word")}]}
            ]
        }
    },
    "Google": {
        "results": [
            {"alternatives": [{"words": listed(WORDS, who, "startTime", "endTime", "word", time=lambda t: f"{t}s")}]}
            for who in ("unused", "speakerTag")
        ]
    },
    "Rev": {
        "monologues": [
            {"speaker": who, "elements": listed([w for w in WORDS if w[0] == who], "n", "ts", "end_ts", "value")}
            for who in (1, 0)
        ]
    },
    "Amazon": {
        "results": {
            "transcripts": [{"transcript": ALL_TEXT}],
            "speaker_labels": {"segments": listed(TURNS, "speaker_label", "start_time", "end_time", "n", time=str)},
            "items": [
                {"start_time": str(start), "end_time": str(end), "alternatives": [{"content": word}]}
                for _, start, end, word in WORDS
            ],
        }
    },
}


@pytest.mark.parametrize("name", RECOGNISERS)
def test_a_recognisers_json_gives_speakers_turns_and_word_times(name):
    files = {"p.json": json.dumps(RECOGNISERS[name])}
    assert [problem.question for problem in read(files)[1]] == [True]
    (record,), problems = read(files, speakers=["0"])
    own = record.turns[1]
    assert (record.text, own.start, own.end, problems) == ("Dogs ran.", 1.5, 2.5, [])
    assert own.word_times == [(1.5, 2.0), (2.0, 2.5)]


def test_a_segment_that_holds_two_speakers_is_split_by_its_words():
    words = [*WORDS, (0, 2.5, 2.8, "Fast.")]
    segment = {"speaker": 1, "start": 0, "end": 3, "text": f"{ALL_TEXT} Fast.", "words": listed(words, *PLAIN)}
    assert read({"p.json": json.dumps({"segments": [segment]})}, speakers=["0"])[0][0].text == "Dogs ran. Fast."


def test_of_one_tools_outputs_the_one_with_speakers_and_times_is_read_once():
    files = {
        "p.wav.json": json.dumps({"segments": [{"start": 0, "end": 4, "text": "What happened? The dog ran."}]}),
        "p.wav.tsv": "start\tend\ttext\n0\t4000\tWhat happened? The dog ran.\n",
        "p.wav.txt": "What happened? The dog ran.",
        "p.wav.srt": TRANSCRIPTS["captions.srt"],
    }
    (record,), problems = read(files)
    assert (record.participant, record.text, [problem.notice for problem in problems]) == ("p", ANSWER, [True] * 3)


def test_a_table_of_turns_in_milliseconds_gives_seconds():
    (record,), _ = read({"p.tsv": "start\tend\ttext\n0\t1900\tThe dog ran.\n2000\t3900\tIt came back.\n"})
    assert [(turn.start, turn.end) for turn in record.turns] == [(0, 1.9), (2, 3.9)]


def test_chat_saved_as_text_is_chat_and_a_side_file_is_nobody():
    (record,), problems = read({"7.txt": TRANSCRIPTS["chat.cha"], "0types.txt": "@Types:\tlong, toyplay, TD"})
    assert (record.text, record.age, [problem.notice for problem in problems]) == (ANSWER, 7.5, [True])


def test_blank_lines_within_a_cue_lose_nothing():
    captions = VTT.format("INV: ", "PAR: ").replace("\nPAR: The dog\n", "\n \nPAR: The dog\n\n")
    (record,), problems = read({"p.vtt": captions})
    assert (record.text, record.turns[1].end, problems) == (ANSWER, 2.5, [])


def test_a_cue_without_a_name_among_cues_that_each_have_one_is_nobodys():
    named = ["INV: Well?", "PAR: One.", "PAR: Two.", "PAR: Three.", "Shall I shut the door?", "INV: Thanks."]
    captions = "WEBVTT\n\n" + "".join(f"00:0{n}.000 --> 00:0{n}.900\n{cue}\n\n" for n, cue in enumerate(named))
    (record,), _ = read({"p.vtt": captions})
    assert (record.text, len(record.notices)) == ("One.\nTwo.\nThree.", 1)


def elan(tiers, slots, origin=0):
    order = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="t{n}"' + ("/>" if time is None else f' TIME_VALUE="{time}"/>')
        for n, time in enumerate(slots)
    )
    header = f'<HEADER><MEDIA_DESCRIPTOR MEDIA_URL="p.wav" TIME_ORIGIN="{origin}"/></HEADER>'
    return {"p.eaf": f"<ANNOTATION_DOCUMENT>{header}<TIME_ORDER>{order}</TIME_ORDER>{tiers}</ANNOTATION_DOCUMENT>"}


def tier(name, *texts, parent=""):
    notes = "".join(
        f'<ANNOTATION><NOTE ANNOTATION_ID="{name}{n}" '
        + (f'ANNOTATION_REF="{parent}{n}"' if parent else f'TIME_SLOT_REF1="t{n}" TIME_SLOT_REF2="t{n + 1}"')
        + f"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></NOTE></ANNOTATION>"
        for n, text in enumerate(texts)
    )
    return f'<TIER TIER_ID="{name}" PARENT_REF="{parent}">{notes}</TIER>'


def test_elans_words_hang_on_a_reference_tier_and_their_times_count_from_its_origin():
    tiers = tier("id@A", "S_01", "S_02") + tier("ft@A", "salimos", "llovió", parent="id@A")
    (record,), _ = read(elan(tiers + tier("tx@A", "we left", "it rained", parent="id@A"), [0, 1000, 2500], origin=3000))
    assert (record.text, [(t.start, t.end) for t in record.turns]) == ("we left\nit rained", [(3, 4), (4, 5.5)])


def test_elans_unaligned_slots_keep_their_order():
    assert read(elan(tier("PAR", "One.", "Two.", "Three."), [500, None, None, 4000]))[0][0].text == "One.\nTwo.\nThree."


def textgrid(**tiers):
    body = "".join(
        f'"IntervalTier"\n"{name.replace("_", "-")}"\n0\n9\n{len(rows)}\n'
        + "".join(f'{start}\n{end}\n"{text}"\n' for start, end, text in rows)
        for name, rows in tiers.items()
    )
    return {"p.TextGrid": f'File type = "ooTextFile"\nObject class = "TextGrid"\n0\n9\n<exists>\n{len(tiers)}\n{body}'}


def test_webmaus_words_are_read_with_their_times_and_its_speakers():
    words = [(start, end, word) for _, start, end, word in WORDS]
    files = textgrid(ORT_MAU=words[2:], KAN_MAU=[(1.5, 2, "dQgz")], MAU=[(1.5, 1.6, "d")])
    (record,), _ = read(files)
    assert (record.text, record.turns[0].word_times) == ("Dogs ran.", [(1.5, 2), (2, 2.5)])
    files = textgrid(ORT_MAU=words, SPK_MAU=[(0, 1, "S1"), (1.5, 2.5, "S2")])
    assert read(files, speakers=["S2"])[0][0].text == "Dogs ran."


def test_one_tier_may_hold_both_speakers_with_labels():
    (record,), _ = read(textgrid(text=[(0, 1, "INV: What happened?"), (1, 2, "PAR: Dogs ran.")]))
    assert (record.text, record.turns[1].start) == ("Dogs ran.", 1)
