import re
from contextlib import suppress
from functools import partial

import pytest

from studies.formats.files.sources import Source
from studies.formats.transcripts.coded import chat
from tests.studies.formats.files import ANSWER, CHAT_HEADER, TRANSCRIPTS, VTT, erisk, read


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_only_the_participants_turns_become_text(name):
    (record,), problems = read({name: TRANSCRIPTS[name]})
    assert (record.text, problems) == (ANSWER, [])
    assert [turn.own for turn in record.turns] == [False, True, True]
    assert "Perpetua" not in str(record.turns)
    assert ("Perpetua" in str(record.names)) == (name.startswith(("chat", "zoom", "teams", "typed", "word")))
    if not name.startswith(("salt", "typed", "word")):
        assert [(turn.start, turn.end) for turn in record.turns] == [(0, 1), (1, 2.5), (3, 4)]


@pytest.mark.parametrize(
    ("tier", "text", "marks"),
    [
        ("&-um <the big> [//] the small dog [/] dog (.) ran .", "um the small dog ran.", (1, 1, 1, 1)),
        ("+< he goed [: went] [* m] (be)cause xxx &+fr &=laughs 0it ra:ined +...", "he goed because rained.", (0,) * 4),
        ("<I &-uh want> [/] I want ice+cream@f ? [+ bch]", "uh I want ice cream?", (1, 1, 0, 0)),
    ],
)
def test_chat_markup_is_counted_and_then_cleaned(tier, text, marks):
    (record,), _ = read({"1.cha": f"{CHAT_HEADER}*CHI:\t{tier}\n"})
    assert (record.text, tuple(record.turns[0].marks.values())) == (text, marks)
    assert (record.group, record.gender, record.age) == ("SLI", "female", 7.5)


def test_gems_split_stories_and_a_repeated_marker_continues_its_story():
    body = "@G:\tA1\n*CHI:\tone .\n@G:\tB1\n*CHI:\ttwo .\nstray\n@G:\tA1\n*CHI:\tthree .\n"
    records, (problem,) = read({"1.cha": CHAT_HEADER + body})
    assert [(record.story, record.text) for record in records] == [("A1", "one.\nthree."), ("B1", "two.")]
    assert (problem.file, problem.line, problem.notice) == ("1.cha", 11, False)


def test_salt_spells_bound_morphemes_and_counts_mazes():
    line = "C (Um the) the baby/s/z dog :02 stop/ed (he) she want/3s[EW] *to go/ing {laughs}."
    (record,), _ = read({"1.slt": f"$ Child, Examiner\n+ DOB: 25/3/2015\n+ DOE: 1/10/2020\n{line}\n"})
    assert record.text == "Um the babies' dog stopped she wants going."
    assert record.turns[0].marks == {"fillers": 1, "repetitions": 1, "revisions": 1, "pauses": 1}
    assert record.date.month == 10


def test_two_named_speakers_are_a_question_that_either_answer_settles():
    files = {"1.vtt": VTT.format("Ines Quill: ", "Perpetua Vane: ")}
    records, (problem,) = read(files)
    assert (records, problem.question, '"Ines Quill", "Perpetua Vane"' in problem.message) == ([], True, True)
    assert read(files, speakers=["perpetua vane"])[0][0].text == ANSWER
    assert read(files, interviewers=["Ines Quill"])[0][0].text == ANSWER


def test_a_colon_in_prose_makes_no_speaker():
    prose = "She said: come in.\nWe sat down.\nWarning: the tea was hot.\nThen we left."
    (record,), _ = read({"1.txt": prose})
    assert (record.text, record.turns) == (prose, [])


def test_timelines_take_their_split_from_folders_and_their_labels_from_a_file():
    records, problems = read(
        {
            "training/chunk_1/subject1_1.xml": erisk("subject1", "A &amp; B.", ""),
            "test/subject2.xml": erisk("subject2", "C."),
            "golden_truth.txt": "subject1\t1\nsubject2 0\n",
        },
        values={"group": {"1": "depressed"}},
    )
    assert [(r.participant, r.group, r.split, r.text) for r in records] == [
        ("subject1", "depressed", "", ""),
        ("subject2", "0", "", ""),
        ("subject1", "", "train", "A & B."),
        ("subject2", "", "test", "C."),
    ]
    assert [problem.notice for problem in problems] == [True]


def test_pan_authors_are_named_by_their_file():
    author = '<author lang="en"><documents><document><![CDATA[I <3 tea]]></document></documents></author>'
    (label, post), _ = read({"ab12.xml": author, "truth.txt": "ab12:::female:::ireland\n"})
    assert (label.gender, label.group, post.participant, post.text, post.order) == (
        "female",
        "ireland",
        "ab12",
        "I <3 tea",
        1,
    )


def test_xml_entities_are_not_expanded():
    records, (problem,) = read({"1.xml": '<!DOCTYPE a [<!ENTITY e "x">]>' + erisk("1", "&e;")})
    assert (records, "entities" in problem.message) == ([], True)


@pytest.mark.corpus
def test_chat_words_agree_with_pylangacq(corpora):
    import pylangacq

    def letters(text):
        return re.sub(r"[\W_]", "", text)

    compared, differing = 0, []
    for path in sorted((corpora / "formats" / "chat").glob("*/*.cha")):
        theirs = None
        with suppress(ValueError):
            theirs = [each for each in pylangacq.read_chat(str(path)).utterances() if each.participant]
        ours = chat.read(Source(path.name, path.stat().st_size, partial(path.open, "rb"))).lines
        for line, utterance in zip(ours, theirs, strict=True) if theirs else ():
            compared += 1
            # It leaves these marks of overlap and prosody in its words, and drops the fillers that are kept here.
            words = re.sub("↫.*?↫|[ἩΫˈ]", "", " ".join(token.word for token in utterance.tokens))
            words = words.replace("2", "") if re.search("[⌈⌊]2", utterance.tiers[utterance.participant]) else words
            if letters(line.text) != letters(words):
                differing.append(line.text)
    # It also puts the target in place of three words that were said in error.
    assert (compared, len(differing), "easy you know." in differing) == (500, 4, True)


@pytest.mark.corpus
def test_every_test_file_gives_turns_or_says_why_not(corpora):
    outcomes = {}
    for path in (corpora / "formats").rglob("*.*"):
        if path.suffix not in (".csv", ".md"):
            records, problems = read({path.name: path.read_bytes()})
            assert bool(records) != bool(problems), path.name
            if problems:
                outcomes[path.stem] = "speaker" if problems[0].question else "silent"
    assert outcomes == {
        **dict.fromkeys(("wordlist", "all_tiers_have_the_same_name", "bobby_phones_elan", "000829"), "speaker"),
        **dict.fromkeys(("textgrid_to_merge", "textgrid_to_merge_longfile", "event-segment-with-caret"), "speaker"),
        **dict.fromkeys(("ell-conversation", "eng-conversation", "comments"), "speaker"),
        **dict.fromkeys(("english-child-speech", "french-child-speech", "russian-child-narrative"), "silent"),
        **dict.fromkeys(("no_captions", "headers-media-notrans", "phon-intervals"), "silent"),
    }
