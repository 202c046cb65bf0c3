"""Evidence: first-person and absolutist words by class, and tense by gender, each tested across participants."""

from collections.abc import Mapping
from typing import Any

from features.extractor import Extractor
from features.text import lexicon
from features.text.sequence import SEQUENCE
from features.text.tenses import TENSES
from language.catalogue import NAMES
from modeling.arrays import Floats, Integers
from modeling.evaluation.method import Evidence, Findings
from modeling.evaluation.options import Option
from modeling.evidence.by_gender import in_totals, shown_genders
from modeling.representations.categories import shares
from modeling.representations.columns import Counts
from modeling.representations.table import Table
from modeling.statistics.means import Mean, holm, welch

MARKERS, TENSE_NAMES = ["first_singular", "first_plural", "absolutist"], ["past", "present", "future"]
TENSE = Option(
    "tense",
    "Tense from",
    "words",
    "The parser reads every verb in any language, and takes far longer.",
    {"words": "Auxiliaries and common verbs", "parser": "The parser"},
)


def _needs(options: Mapping[str, Any]) -> tuple[Extractor, ...]:
    return (SEQUENCE, TENSES) if options[TENSE.name] == "parser" else (SEQUENCE,)


def _summarise(findings: Findings) -> dict[str, Any]:
    people = findings.cohort.samples.only(_needs(findings.plan.options)).by_person()
    sections = []
    for code in sorted(set(people.language)):
        here = people.language == code
        sections.append(_in_language(people.take(here), findings.cohort.y[here], code))
    return {"languages": sections, "parsed": TENSES.key in people.columns}


def _in_language(people: Table, y: Integers, code: str) -> dict[str, Any]:
    genders = shown_genders(people.gender, y)
    markers: list[dict[str, Any]] = []
    tenses: list[dict[str, Any]] = []
    verbs = people.columns.get(TENSES.key)

    def compared(name: str, values: Floats, first: Any, second: Any, **about: Any) -> dict[str, Any]:
        one, other = (Mean(values[who], people.cv_group[who]) for who in (first, second))
        ratio = one.value / other.value if one.known and other.known and other.value else None
        t, p = welch(one, other) or (None, None)
        means = [one.interval(), other.interval()]
        return {"name": lexicon.CATEGORIES[name], "means": means, "ratio": ratio, "t": t, "p": p, **about}

    if dictionary := lexicon.built_in().get(code):
        words = people[SEQUENCE]
        counts = Counts.of(dictionary.count(words.corpus.words(words.samples(row))) for row in range(len(people)))
        verbs = verbs or counts
        for name, rates in zip(MARKERS, 100 * shares(counts, MARKERS).T, strict=True):
            for gender in ["", *genders] if len(genders) > 1 else [""]:
                who = people.gender == gender if gender else in_totals(people.gender, y)
                markers.append(compared(name, rates, who & (y == 1), who & (y == 0), gender=gender))
    largest = sorted(sorted(genders, key=lambda name: -(people.gender == name).sum())[:2])
    if isinstance(verbs, Counts) and len(largest) == 2:
        for label in (1, 0):
            for name, rates in zip(TENSE_NAMES, 100 * shares(verbs, TENSE_NAMES, TENSE_NAMES).T, strict=True):
                first, second = ((y == label) & (people.gender == gender) for gender in largest)
                tenses.append(compared(name, rates, first, second, label=label))
    for family in (markers, tenses):
        tested = [entry for entry in family if entry["p"] is not None]
        for entry, adjusted in zip(tested, holm([entry["p"] for entry in tested]), strict=True):
            entry["adjusted"] = adjusted
    return {"name": NAMES[code], "markers": markers, "tenses": tenses, "genders": largest, "listed": bool(dictionary)}


WORD_USE = Evidence("follow_up", _summarise, needs=_needs)
