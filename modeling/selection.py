"""Who a recipe includes today, and why it leaves out the rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db.models import F, Q, QuerySet

from features import cache
from features.extractor import Extractor, Source
from jobs.refusal import Refusal
from modeling.evaluation import splitting
from modeling.evaluation.balance import matched
from modeling.evaluation.plan import Cohort
from modeling.models import Member
from modeling.recipe import Recipe
from modeling.representations.columns import objects
from modeling.representations.table import Table
from studies import consent
from studies.models import Participant, Sample, Study, Visit


class SampleRow(NamedTuple):
    """A sample as a snapshot keeps it."""

    id: int
    language: str
    text: str  # a digest
    recording: str | None  # a digest
    story_id: int | None
    story: str | None
    transcriber: str
    order: int | None
    date: float | None
    words: int


def select(study: Study, recipe: Recipe) -> list[Member]:
    """Unsaved, for everyone at the recipe's sites."""
    extractors = recipe.plan().extractors
    people = Participant.objects.published().filter(study=study, site__in=recipe.sites)
    consenting = {p: set(consent.permitted(study, p).values_list("pk", flat=True)) for p in cache.purposes(extractors)}
    labels = {group: label for label, each in enumerate(recipe.classes) for group in each["groups"]}
    visits = _first_visits(people)
    samples = _samples(people, recipe, extractors)
    numeric = dict(study.covariates.values_list("name", "numeric"))
    members = []
    for person in people.select_related("site", "group").defer("local_id", "known_names", "family").order_by("pk"):
        visit = visits.get(person.pk)
        group = (visit and visit.group) or person.group
        facts = person.covariates | (visit.covariates if visit else {}) | {"age": person.age}
        rows = samples.get(visit.pk, []) if visit else []
        reasons = [
            *((person.pk not in allowed, f"No consent for {purpose}") for purpose, allowed in consenting.items()),
            (not group, "Group unknown"),
            (group and group.pk not in labels, "In another group"),
            (recipe.genders and person.gender not in recipe.genders, "Filtered out by gender"),
            *((not each.holds(facts.get(each.name)), f"Filtered out by {each.name}") for each in recipe.conditions),
            (recipe.design == "holdout" and not person.split, "In neither the training nor the test set"),
            (not rows, "No sample that this analysis can use"),
        ]
        member = Member(participant_id=person.pk, exclusion=next((why for applies, why in reasons if applies), ""))
        if group and not member.exclusion:
            member.label = labels[group.pk]
            member.details = {
                "group": group.name,
                "gender": person.gender,
                "site": person.site.name,
                "age": person.age,
                "split": person.split,
                "family": person.family_hash,
                "covariates": {name: facts.get(name, None if numeric.get(name) else "") for name in recipe.covariates},
                "samples": rows,
            }
        members.append(member)
    _number(members, recipe)
    return members


def included(members: Iterable[Member]) -> list[Member]:
    return [member for member in members if not member.exclusion]


def link(members: Sequence[Member], pairs: Iterable[tuple[int, int]] = ()) -> None:
    """Give one unit to each family, and to the people in each further pair."""
    heads: dict[str, int] = {}
    families = [(heads.setdefault(m.details["family"], n), n) for n, m in enumerate(members) if m.details["family"]]
    for member, unit in zip(members, splitting.units(len(members), [*families, *pairs]).tolist(), strict=True):
        member.unit = unit


def sample_rows(members: Sequence[Member]) -> list[SampleRow]:
    return [SampleRow(*row) for member in members for row in member.details["samples"]]


def cohort_of(members: Sequence[Member], recipe: Recipe) -> Cohort:
    """Of included members, in order, and without features."""
    details, rows = [member.details for member in members], sample_rows(members)
    person = np.repeat(np.arange(len(members)), [len(each["samples"]) for each in details])

    def spread(each: list[Any]) -> Any:
        textual = any(isinstance(value, str) for value in each)
        return np.array(each, dtype=object if textual else float)[person]

    samples = Table.of(
        person,
        unit=np.array([member.unit for member in members])[person],
        sample=[row.id for row in rows],
        story=[row.story or "" for row in rows],
        covariates={name: spread([each["covariates"][name] for each in details]) for name in recipe.covariates},
        **{name: spread([each[name] for each in details]) for name in ("group", "gender", "site", "age")},
        **{
            name: [getattr(row, name) for row in rows] for name in ("language", "transcriber", "order", "date", "words")
        },
    )
    splits = objects(each["split"] for each in details)
    return Cohort(samples, np.array([member.label for member in members], dtype=np.intp), recipe.names, splits)


def _number(members: list[Member], recipe: Recipe) -> None:
    _require_every_class(members, recipe)
    link(chosen := included(members))
    if recipe.match:
        cohort = cohort_of(chosen, recipe)
        for member, kept in zip(chosen, matched(cohort.people, cohort.y), strict=True):
            if not kept:
                member.exclusion, member.label, member.unit, member.details = "No match found", None, None, None
        _require_every_class(members, recipe)
        link(chosen := included(members))
    for number, member in enumerate(chosen):
        member.number = number


def _require_every_class(members: list[Member], recipe: Recipe) -> None:
    present = {member.label for member in members}
    if empty := next((name for label, name in enumerate(recipe.names) if label not in present), None):
        reasons = [member.exclusion for member in members if member.exclusion not in ("", "In another group")]
        counted = "; ".join(
            f"{reason[0].lower()}{reason[1:]}: {reasons.count(reason):,}" for reason in dict.fromkeys(reasons)
        )
        raise Refusal(f'Nobody in "{empty}" can be analysed' + (f" ({counted})." if counted else "."))


def _first_visits(people: QuerySet[Participant]) -> dict[int, Visit]:
    visits = Visit.objects.published().filter(participant__in=people).select_related("group")
    return {visit.participant_id: visit for visit in visits.order_by(F("date").desc(nulls_first=True), "-pk")}


def _samples(people: QuerySet[Participant], recipe: Recipe, extractors: list[Extractor]) -> dict[int, list[SampleRow]]:
    """By visit, in time order."""
    sources = {extractor.source for extractor in extractors}
    usable = Q(recording__isnull=False) if Source.RECORDING in sources else Q(pk__in=[])
    if sources - {Source.RECORDING}:
        usable |= ~Q(digest="") | Q(redacted__isnull=True)
    samples = Sample.objects.published().filter(usable, participant__in=people)
    samples = samples.filter(story__in=recipe.stories) if recipe.stories else samples
    fields = ("pk", "language", "digest", "recording__digest", "story", "story__name", "transcriber", "order")
    found = defaultdict(list)
    in_time = samples.order_by(F("date").asc(nulls_last=True), F("order").asc(nulls_last=True), "pk")
    for visit, date, words, *row in in_time.values_list("visit", "date", "words", *fields).iterator(5000):
        found[visit].append(SampleRow._make([*row, date and date.timestamp(), words]))
    return found
