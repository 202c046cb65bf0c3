"""CHAT and SALT, from the file to the counts that CLAN and SALT give."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

from features.extractor import UNCHECKED, UNMARKED, Material
from features.text.language_sample import measures, tally, vocabulary
from language import pipeline
from studies.formats.records import Turn
from studies.formats.transcripts.coded.chat_and_salt import without_stale_codes
from tests.studies.formats.files import CHAT_HEADER, read

SALT_HEADER = "$ Child, Examiner\n"


def record_of(name, content):
    (record,), problems = read({name: content})
    assert [problem for problem in problems if not problem.notice] == []
    return record


def measured(text, turns=(), language="en"):
    sample = Material(language, text, list(turns))
    if not tally.is_tagged(sample):
        (sample.parse,) = pipeline.parse([text], language)
    return measures.LANGUAGE_SAMPLE.compute(sample)["row"]


def of_file(name, content, language="en"):
    record = record_of(name, content)
    return measured(record.text, record.turns, language)


def some(row, expected):
    return {name: row[name] for name in expected}


@pytest.mark.parametrize(
    ("tier", "text", "counted"),
    [
        ("he runned [: ran] [* m:=ed] .", "he runned.", "he ran"),
        ("I dunno [: don't know] .", "I don't know.", "I don't know"),
        ("the cup [:: plate] [* s:r] fell .", "the cup fell.", "the cup fell"),
        ("a blick [: x@n] [* n:uk] .", "a blick.", "a blick"),
        ("deɪnə@u [: Dana] [* p:n] came .", "Dana came.", "Dana came"),
        ("&-um <a big> [//] an ice+cream 0is xxx .", "um an ice cream.", "an ice+cream"),
    ],
)
def test_chat_keeps_an_error_as_it_was_said_and_counts_its_target(tier, text, counted):
    record = record_of("1.cha", f"{CHAT_HEADER}*CHI:\t{tier}\n")
    assert (record.text, record.turns[0].coding["words"]) == (text, counted)


def test_chat_leaves_out_excluded_talk_and_what_precedes_the_first_story():
    body = "*CHI:\thello .\n@G:\tFrog\n*CHI:\ta frog .\n*CHI:\tmay I go ? [+ exc]\n"
    record = record_of("1.cha", CHAT_HEADER + body)
    assert (record.story, record.text) == ("Frog", "a frog.")


def test_pitts_field_for_education_holds_the_mmse():
    chat = "@Participants:\tPAR Participant\n@ID:\teng|{}|PAR|70;|male|AD||Participant|21||\n*PAR:\ta boy .\n"
    assert [record_of("1.cha", chat.format(name)).covariates for name in ("Pitt", "Other")] == [
        {"MMSE": "21"},
        {"education": "21"},
    ]


def test_a_mor_tier_is_counted_as_clan_counts_it():
    body = (
        "*CHI:\t&-um the [/] the dogs jumped . \x150_2000\x15\n%mor:\tdet|the n|dog-PL v|jump-PAST .\n"
        "*INV:\tand then ?\n%mor:\tcoord|and adv|then ?\n"
        "*CHI:\the's running and it 0is want [* m:03s] +/.\n%mor:\tpro:sub|he~aux|be&3S part|run-PRESP coord|and\n"
        "\tpro:per|it 0aux|be v|want +/.\n"
        "*CHI:\t+, to go .\n%mor:\tinf|to v|go .\n"
        "*CHI:\txxx .\n"
        "*CHI:\ta xxx cat .\n%mor:\tdet|a n|cat .\n"
    )
    expected = {
        "utterances": 2,
        "mlu_morphemes": (5 + 7 + 2) / 2,
        "mlu_words": (3 + 5 + 2) / 2,
        "total_words": 12,
        "different_words": 12,
        "maze_words": 100 * 2 / 14,
        "intelligibility": 60,
        "errors:m:03s": 100 / 12,
        "omitted_words": 100 / 12,
        "omitted_morphemes": 100 / 12,
        "verbs_per_utterance": 2,
        "clauses_per_utterance": 1.5,
        "words_per_minute": 90,
        "morpheme_scheme": "CLAN (MOR)",
    }
    assert some(of_file("1.cha", CHAT_HEADER + body), expected) == pytest.approx(expected)


def test_ud_tags_are_no_morphemes_and_do_not_pool_with_mor():
    tier = "*CHI:\tthe dogs ran .\n%mor:\t{} .\n"
    tiers = ("det|the-Def-Art noun|dog-Plur verb|run-Fin-Ind-Past-P3-irr", "det|the n|dog-PL v|run&PAST")
    records = [record_of("1.cha", CHAT_HEADER + tier.format(each)) for each in tiers]
    values = [measures.LANGUAGE_SAMPLE.compute(Material("en", each.text, each.turns)) for each in records]
    expected = {"mlu_morphemes": 4, "morpheme_scheme": "UD tags", "maze_words": UNMARKED, "errors": UNMARKED}
    assert some(values[0]["row"], expected) == expected
    pooled = measures.MEASURES.features(values)
    assert (pooled["mlu_morphemes"], pooled["mlu_words"]) == ("The samples count morphemes in different ways", 3)


def test_salt_is_counted_over_its_complete_and_intelligible_utterances():
    body = (
        "- 0:00\nE What happened?\nC (Um the) the frog/s jump/ed [SI-1].\nC He *is go/ing and jump/*3s [EU] [SI-2].\n"
        "C And then>\nC It X away.\nC {nods}.\n- :30\n"
    )
    expected = {
        "utterances": 2,
        "mlu_morphemes": 5,
        "mlu_words": 3.5,
        "total_words": 7,
        "different_words": 6,
        "maze_words": 100 * 2 / 13,
        "intelligibility": 75,
        "errors:EU": 100 / 11,
        "omitted_morphemes": 100 / 11,
        "clauses_per_utterance": 1.5,
        "words_per_minute": 26,
        "morpheme_scheme": "SALT",
    }
    assert some(of_file("1.slt", SALT_HEADER + body), expected) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("C The owl flew\nout and\nI hid.\nE Oh.", "The owl flew out and I hid."),
        ("C Se cayó|caer en el lago\ne iba|ir a nadar.", "Se cayó en el lago e iba a nadar."),
        ("C The owl flew\nE Did it?\nC Yes.", "The owl flew\nYes."),
        ("= a long\nremark\nC Yes.", "Yes."),
        (
            "+ Language: Spanish\nC Pón+te+lo, dijo+*le.\nC Luz/s, ratón/s y gato/ito/s.",
            "Póntelo, dijo.\nLuces, ratones y gatitos.",
        ),
    ],
)
def test_salt_entries_run_on_and_are_spelled_as_they_were_said(body, text):
    assert record_of("1.slt", SALT_HEADER + body).text == text


def test_salts_clock_times_only_an_utterance_that_stands_alone():
    body = "- :05\nC One.\n- 0:09 {rings}\nC Two.\nC Three.\n- 1:00\n"
    assert [(turn.start, turn.end) for turn in record_of("1.slt", SALT_HEADER + body).turns] == [
        (5, 9),
        (None, None),
        (None, None),
    ]


def test_salts_header_gives_the_age_and_the_examiners_name():
    record = record_of("1.slt", SALT_HEADER + "+ CA: 6;6;0\n+ Examiner: Ines Quill\nC Hi Ines.")
    assert (record.age, "Ines Quill" in record.names) == (6.5, True)


def test_a_plain_transcript_gets_what_can_be_had():
    row = measured("Um, the dogs jumped. He didn't see that she was running.")
    expected = {"utterances": 2, "mlu_words": 5, "mlu_morphemes": 7, "clauses_per_utterance": 1.5}
    assert some(row, expected) == expected
    assert (row["morpheme_scheme"], row["maze_words"]) == ("Estimated", "Needs the codes of CHAT or SALT")
    assert measured("the dogs jumped")["mlu_words"] == "No utterance boundaries are marked"
    by_machine = measured("The dogs jumped.", [Turn("A", True, 0, 2, coding={"unchecked": True})])
    assert (by_machine["mlu_words"], by_machine["total_words"], by_machine["words_per_minute"]) == (UNCHECKED, 3, 90)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "text"), [("es", "Eh, el niño corre. Ella canta."), ("pt", "Um menino corre. Ela canta.")]
)
def test_spanish_and_portuguese_get_mlu_in_words(language, text):
    row = measured(text, language=language)
    assert (row["mlu_words"], row["verbs_per_utterance"], row["morpheme_scheme"]) == (2.5, 1, "None")


def test_diversity_equals_a_direct_fit_to_the_hypergeometric_means():
    frequencies = np.bincount(np.random.default_rng(0).zipf(1.4, 300) % 200)
    frequencies, sizes = frequencies[frequencies > 0], np.arange(35, 51)
    direct = np.array([(1 - stats.hypergeom.pmf(0, 300, frequencies, size)).sum() / size for size in sizes])
    (d,), _ = optimize.curve_fit(lambda n, d: d / n * (np.sqrt(1 + 2 * n / d) - 1), sizes, direct, [30])
    ratios = vocabulary.expected_ratios(frequencies)
    assert (vocabulary.hdd(ratios), vocabulary.vocd(ratios)) == pytest.approx((direct[7], d), rel=1e-4)


@pytest.mark.corpus
def test_the_counts_are_clans(corpora):
    with (corpora / "child-language" / "clan.csv").open() as file:
        listed = list(csv.DictReader(file))
    agreeing = 0
    for clan in listed:
        path = corpora / "child-language" / clan.pop("file")
        row, clan = of_file(Path(path).name, path.read_bytes()), {name: int(count) for name, count in clan.items()}
        expected = {
            "mlu_morphemes": clan["morphemes"] / clan["mlu_m_utterances"],
            "mlu_words": clan["words"] / clan["mlu_w_utterances"],
            "total_words": clan["freq_tokens"],
            "different_words": clan["freq_types"],
        }
        agreeing += some(row, expected) == pytest.approx(expected, rel=0.01)
    assert agreeing >= 0.98 * len(listed) > 100


def test_an_edited_text_is_no_longer_counted_from_its_old_codes():
    record = record_of("1.cha", CHAT_HEADER + "*CHI:\ta dog .\n%mor:\tdet|a n|dog .\n*CHI:\tZeb .\n%mor:\tn|Zeb .\n")
    edited = "a dog.\nhe ran off."
    turns = without_stale_codes([vars(turn) for turn in record.turns], record.text, edited)
    row = measured(edited, [Turn(**turn) for turn in turns])
    assert (row["mlu_words"], row["morpheme_scheme"], "Zeb" in str(turns)) == (2.5, "Estimated", False)
