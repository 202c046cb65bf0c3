"""A participant's values follow from what each upload said about them, and from what was changed by hand.

Every upload leaves a statement for each person in it, even where it agrees with the study or its change is left out.
Read in order, the first statement of a field gives its value, and a later one changes it only if it was applied.
To undo an upload is therefore to read the statements without its own.

Forms write no statements. Whatever the rows hold that no statement explains is noted before the next one is added or
taken away, so a change by hand, wherever it is made, takes its turn like any other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from studies.corrections.dossiers import Dossier
from studies.corrections.facts import COVARIATE, DESCRIBED, Facts, Values, completed
from studies.corrections.names import Names
from studies.models.people import Statement

Subject = str | int | None  # a visit's label, a sample's number, or None for the person
Inheritance = tuple[int | None, str, Values]  # what a visit takes over, for as long as the upload of that number stands
_NAMED = ("site", "group", "story", "visit", "gender")


def content(
    facts: Facts,
    *,
    overrides: bool,
    exceptions: Iterable[tuple[Subject, str]] = (),
    inherited: Iterable[Inheritance] = (),
) -> dict[str, Any]:
    """Of a statement. Its fields replace earlier values if it `overrides`, and the `exceptions` do the opposite."""
    return {
        "person": facts.person,
        "visits": facts.visits,
        "samples": facts.samples,
        "overrides": overrides,
        "exceptions": list(exceptions),
        "inherited": list(inherited),
    }


def outcome(dossier: Dossier, statements: Sequence[Statement], samples: Iterable[int], names: Names) -> Facts:
    """What these statements make of the person and these of their samples."""
    stated = _read(statements, names)
    stated.samples = {pk: stated.samples.get(pk, {}) for pk in samples}
    for name in ("site", "id"):
        stated.person.setdefault(name, dossier.facts.person[name])
    return completed(stated, names.visit_order, names.language_at(stated.person["site"]))


def catch_up(dossier: Dossier, names: Names) -> list[Statement]:
    """Add statements, as yet unsaved, for whatever the rows hold that none explains. Returns them.

    Where the upload that made a row left no statement, as in release 0.1.0, the row's values are taken for its own.
    """
    stated = _read(dossier.statements, names)
    stated.samples = {pk: stated.samples.get(pk, {}) for pk in dossier.facts.samples}
    expected = completed(stated, names.visit_order, names.language_at(dossier.facts.person["site"]))
    named = {(each.batch_id, subject) for each in dossier.statements for subject in subjects(each, names)}
    unexplained: dict[int | None, Facts] = defaultdict(Facts)

    def note(subject: Subject, maker: int | None, differences: Values) -> None:
        unspoken = maker is not None and (maker, subject) not in named
        if differences or unspoken:
            _values(unexplained[maker if unspoken else None], subject).update(differences)

    note(None, dossier.participant.batch_id, _differences(expected.person, dossier.facts.person))
    for label, visit in dossier.visits.items():
        differences = _differences(expected.visits.get(label, {}), dossier.facts.visits[label])
        if label not in expected.visits:
            differences = _differences(stated.visits.get(label, {}), dossier.facts.visits[label]) | {DESCRIBED: True}
        note(label, visit.batch_id, differences)
    for label in expected.visits.keys() - dossier.visits.keys():
        note(label, None, {DESCRIBED: None} if label else {})
    for sample in dossier.samples:
        if expected.samples[sample.pk] != sample.values or (sample.batch, sample.pk) not in named:
            note(sample.pk, sample.batch, _differences(expected.samples[sample.pk], sample.values))
    added = [
        Statement(participant=dossier.participant, batch_id=batch, content=content(facts, overrides=True))
        for batch, facts in unexplained.items()
    ]
    added += _spelled_out(dossier, names)
    dossier.statements += added
    return added


def subjects(statement: Statement, names: Names) -> list[Subject]:
    """What it speaks of."""
    labels = [names.spelled("visit", label) for label in statement.content["visits"]]
    return [None, *labels, *statement.content["samples"]]


def _spelled_out(dossier: Dossier, names: Names) -> Iterator[Statement]:
    """A vague statement, from release 0.1.0, is taken to agree with whatever the rows hold when it is first read."""
    counts, held = Counter(statement.batch_id for statement in dossier.statements), dossier.facts
    for statement in dossier.statements:
        if statement.content.get("vague") and counts[statement.batch_id] == 1:
            named = set(subjects(statement, names))
            visits = {label: values for label, values in held.visits.items() if label in named}
            samples = {pk: values for pk, values in held.samples.items() if pk in named}
            said = content(Facts(held.person, visits, samples), overrides=False)
            yield Statement(participant=dossier.participant, batch_id=statement.batch_id, content=said)


def _read(statements: Sequence[Statement], names: Names) -> Facts:
    facts, standing = Facts(), {None, *(statement.batch_id for statement in statements)}
    for statement in statements:
        said = statement.content
        overrides, exceptions = said["overrides"], defaultdict(set)
        for subject, name in said["exceptions"]:
            exceptions[subject].add(name)
        for owner, label, values in said["inherited"]:
            if owner in standing:
                _lay(_values(facts, names.spelled("visit", label)), values, False, set(), names)
        _lay(facts.person, said["person"], overrides, exceptions[None], names)
        for label, values in said["visits"].items():
            _lay(_values(facts, names.spelled("visit", label)), values, overrides, exceptions[label], names)
        for pk, values in said["samples"].items():
            if pk not in facts.samples and statement.batch_id and not names.former and None not in values.values():
                facts.samples[pk] = values.copy()
            elif facts.samples.get(pk) != values or names.former:
                _lay(_values(facts, pk), values, overrides, exceptions.get(pk, set()), names)
    return facts


def _lay(held: Values, said: Values, overrides: bool, exceptions: set[str], names: Names) -> None:
    for name, value in said.items():
        replaces = overrides != (name in exceptions)
        if name.startswith(COVARIATE):
            name = COVARIATE + names.spelled("covariate", name.removeprefix(COVARIATE))
        if name in held and not replaces:
            continue
        if value is None:
            held.pop(name, None)
        else:
            held[name] = names.spelled(name, value) if name in _NAMED else value


def _values(facts: Facts, subject: Subject) -> Values:
    if subject is None:
        return facts.person
    if isinstance(subject, str):
        return facts.visits.setdefault(subject, {})
    return facts.samples.setdefault(subject, {})


def _differences(expected: Values, actual: Values) -> Values:
    """With None for what is no longer there."""
    return {name: actual.get(name) for name in expected | actual if expected.get(name) != actual.get(name)}
