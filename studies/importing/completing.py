"""A later import fills in what was unknown about a person or a visit, and changes nothing that was known."""

from typing import Any

from django.apps import apps

from accounts.cipher import keyed_hash
from studies.formats.records import Problem, quoted
from studies.formats.values import fold
from studies.importing.covariates import Level, same
from studies.importing.people import Occasion, Person
from studies.importing.survey import Survey
from studies.models import Import, Participant, Visit
from studies.review import redacting

Facts = dict[str, Any]  # a row's fields, with the group by its name
Plan = dict[int, list[tuple[str, int, Facts]]]  # participant: the model, row and new facts of each completion
_UNKNOWN = (None, "")


def of_person(person: Person, survey: Survey) -> Facts:
    stored = person.visits
    raw = {
        name: value
        for occasion in reversed(person.timeline)
        for name, value in occasion.covariates.items()
        if survey.covariates[name].level == Level.PARTICIPANT or not any(occasion is each for each in stored)
    }
    fields = {name: getattr(person, name) for name in ("group", "gender", "age", "split", "family")}
    return fields | {"covariates": survey.covariates.typed(raw), "known_names": list(person.names)}


def of_visit(occasion: Occasion, person: Person, survey: Survey) -> Facts:
    levels = (Level.PARTICIPANT, Level.VISIT) if occasion.label else (Level.VISIT,)
    raw = {
        name: value
        for name, value in occasion.covariates.items()
        if (level := survey.covariates[name].level) in levels
        or (level == Level.SAMPLE and name in (occasion.described or ()))
    }
    usual = person.existing.group.name if person.existing and person.existing.group else person.group
    return {
        "date": occasion.day.isoformat() if occasion.day and occasion.label else None,
        "group": occasion.group if fold(occasion.group) != fold(usual) else "",
        "assessed": bool(occasion.group),
        "covariates": survey.covariates.typed(raw),
    }


def planned(survey: Survey) -> Plan:
    """Also gives notice of the values that the study holds differently."""
    plan: Plan = {}
    for person in (person for person in survey.accepted if person.existing):
        rows: list[tuple[Any, Facts]] = [(person.existing, of_person(person, survey))]
        rows += [(each.existing, of_visit(each, person, survey)) for each in person.visits if each.existing]
        for row, facts in rows:
            if news := _unknown_to(row, facts):
                plan.setdefault(person.pk, []).append((row._meta.label, row.pk, news))
            for name, value in facts["covariates"].items():
                if not same(row.covariates.get(name, value), value):
                    message = (
                        f"the study has another value of {quoted(name)} for this participant, and keeps it. "
                        "Change it on their page, or give the new one a visit."
                    )
                    survey.outcome.note(Problem(person.file, person.line, message, notice=True))
        if any(not each.existing and not each.sampled for each in person.visits):
            plan.setdefault(person.pk, [])
    return plan


def apply(batch: Import, plan: Plan) -> None:
    """Notes what it filled in by keyed hash, so that undoing can tell whether it has been edited since."""
    groups = {fold(group.name): group for group in batch.study.groups.all()}
    for person, completions in plan.items():
        for label, pk, facts in completions:
            if not (row := apps.get_model(label).objects.select_for_update().filter(pk=pk).first()):
                continue
            news = _unknown_to(row, facts)
            row.covariates = row.covariates | (covariates := news.pop("covariates", {}))
            names = news.pop("known_names", [])
            for name, value in news.items():
                setattr(row, name, groups.get(fold(value)) if name == "group" else value)
            _save(row)
            marks = [{n: _mark(getattr(row, n)) for n in news}, {n: _mark(value) for n, value in covariates.items()}]
            batch.changes.setdefault("filled", []).append([person, label, pk, *marks])
            if names:
                learn_names(row, names)


def revert(label: str, pk: int, fields: dict[str, str], covariates: dict[str, str]) -> None:
    if row := apps.get_model(label).objects.select_for_update().filter(pk=pk).first():
        for name in (name for name, mark in fields.items() if _mark(getattr(row, name)) == mark):
            field = row._meta.get_field(name)
            setattr(row, name, None if field.null else field.get_default())
        row.covariates = {name: value for name, value in row.covariates.items() if covariates.get(name) != _mark(value)}
        _save(row)


def learn_names(participant: Participant, names: list[str]) -> None:
    """And replace them in the texts that the study already has."""
    participant.known_names = list(dict.fromkeys([*participant.known_names, *names]))
    participant.save(update_fields=["known_names"])
    redacting.refresh([participant.pk])


def _unknown_to(row: Participant | Visit, facts: Facts) -> Facts:
    news = {}
    for name, value in facts.items():
        held = getattr(row, name)
        if name == "covariates":
            value = {key: each for key, each in value.items() if held.get(key) in _UNKNOWN}
        elif name == "known_names":
            value = [each for each in value if each not in held]
        elif held not in _UNKNOWN and held is not False:
            continue
        if value or (name == "age" and value == 0):
            news[name] = value
    return news


def _mark(value: object) -> str:
    return keyed_hash("filled", str(value))[:16]


def _save(row: Participant | Visit) -> None:
    if isinstance(row, Participant):
        row.identify(row.local_id, row.family)
    row.save()
