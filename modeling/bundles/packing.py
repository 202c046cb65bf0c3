import gzip
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from django.db.models import F, QuerySet

from accounts.audit import Actor
from jobs.refusal import EXPLAINED, Refusal
from modeling import cohorts, encoders, selection, snapshot
from modeling.asking import Question, question_of, recipe_for
from modeling.bundles.facts import SHARING, Facts, capped, people_of, shareable
from modeling.bundles.format import Bundle, SharedPerson, SharedRun, SharedSample, SharedVisit
from modeling.models import Member, Run, Score
from modeling.recipe import Recipe
from studies import exporting, visits
from studies.formats.records import Turn
from studies.formats.values import fold
from studies.models import Sample, Study, Visit


def pack(study: Study, by: Actor) -> bytes:
    people = people_of(study)
    if not people.exists():
        raise Refusal("Nobody has both consent to sharing and a text whose redaction is approved.")
    exporting.record(study, people, by, "Study bundle", SHARING)
    facts = Facts(study)
    bundle = Bundle(
        format=1,
        name=study.name,
        language=study.language,
        synthetic=study.synthetic,
        sites={site.name: site.language for site in study.sites.all()},
        groups=[group.name for group in study.groups.all()],
        stories={story.name: story.prompt for story in study.stories.all()},
        covariates={each.name: (each.numeric, each.level) for each in facts.covariates},
        people=_people(facts, shareable(study).filter(participant__in=people)),
        runs=[
            SharedRun(question=_question(run, "all"), folds=folds_of(run), score=run.headline, versions=run.versions)
            for run, obstacle in runs_of(study, facts)
            if not obstacle
        ],
    )
    return gzip.compress(bundle.model_dump_json().encode(), 6)


def runs_of(study: Study, facts: Facts | None = None) -> Iterator[tuple[Run, str]]:
    """Each finished run, and why the bundle could not reproduce it: "" for those that it holds."""
    facts = facts or Facts(study)
    labels, reordered = {fold(row["visit"]) for row in facts.visits.values()}, _reordered(facts)
    for run in study.runs.filter(headline__isnull=False).defer("summary").order_by("pk"):
        others = snapshot.members_of(run).exclude(participant__in=facts.people).exists()
        yield run, "It includes people whom the bundle lacks." if others else _obstacle(run, labels, reordered)


def folds_of(run: Run) -> list[list[str]]:
    folds = defaultdict(list)
    scores = Score.objects.filter(fold__run=run).order_by("fold__number", "member__number")
    for number, code in scores.values_list("fold__number", "member__participant__code"):
        folds[number].append(code)
    return list(folds.values())


def _people(facts: Facts, samples: QuerySet[Sample]) -> list[SharedPerson]:
    told, transcribers = defaultdict(list), {"": ""}
    days, texts = {row["sample"]: row["day"] for row in exporting.samples(samples)}, dict(exporting.texts(samples))
    in_time = samples.order_by(F("date").asc(nulls_last=True), F("order").asc(nulls_last=True), "pk")
    for sample in in_time.select_related("story").defer("original", "spans"):
        told[sample.visit_id].append(
            SharedSample(
                story=sample.story.name if sample.story else None,
                day=days[sample.pk],
                order=sample.order,
                language=sample.language,
                transcriber=transcribers.setdefault(sample.transcriber, str(len(transcribers))),
                text=texts[sample.pk],
                turns=[replace(Turn(**turn), speaker="") for turn in sample.turns],
            )
        )
    seen = defaultdict(list)
    for visit, row in facts.visits.items():
        known = {"label": row["visit"], "day": row["day"], "group": row["group"], "assessed": visit.assessed}
        seen[visit.participant_id].append(SharedVisit(**known, covariates=facts.values(row), samples=told[visit.pk]))
    return [
        SharedPerson(
            **{name: facts.described[code][name] for name in ("site", "group", "gender", "split")},
            code=code,
            age=capped(age),
            family=str(facts.described[code]["family"] or ""),
            covariates=facts.values(facts.described[code]),
            visits=seen[pk],
        )
        for pk, code, age in facts.people.order_by("pk").values_list("pk", "code", "age")
    ]


def _question(run: Run, cohort: str) -> Question:
    recipe = Recipe.load(run.recipe)
    settings = encoders.without_unused(recipe.options) | {"cohort": cohort}
    return replace(question_of(run.study, recipe), settings=settings)


def _obstacle(run: Run, labels: set[str], reordered: set[int]) -> str:
    recipe, stored = Recipe.load(run.recipe), list(snapshot.members_of(run))
    if run.headline["value"] is None:
        return "It has no score."
    if recipe.seal:
        return "It opened a sealed holdout."
    if any(option.parse_file and recipe.options[option.name] for option in recipe.plan().method.all_options()):
        return "It needs an uploaded file."
    renamed = any(label and fold(label) not in labels for label in (recipe.visit, recipe.outcome_visit))
    if renamed or any(member.participant_id in reordered for member in stored):
        return "It depends on visits that the bundle lacks, or that it renames because their names hold dates."
    try:
        asked = recipe_for(run.study, _question(run, "bundle"), run.study.sites.all())
        today = selection.included(selection.select(run.study, asked))
    except EXPLAINED as refusal:
        return str(refusal)
    if len(stored) == run.size and list(map(_given, stored)) == list(map(_given, today)):
        return ""
    if recipe.options.get("cohort") == "bundle":
        return "Its people or their data have changed since."
    return "It was made on other texts or details than the bundle holds."


def _given(member: Member) -> Any:
    """All that the engine is told about a person."""
    return member.participant_id, member.label, member.details | {"samples": cohorts.sample_rows([member])}


def _reordered(facts: Facts) -> set[int]:
    """Those whose visits would stand in another order under the bundle's labels."""
    ours, theirs = defaultdict(list), defaultdict(list)
    for number, (visit, row) in enumerate(facts.visits.items()):
        day = None if row["day"] is None else date.min + timedelta(row["day"])
        ours[visit.participant_id].append(visit)
        theirs[visit.participant_id].append(Visit(pk=number, label=row["visit"], date=day))
    stored = list(facts.visits)
    return {
        person
        for person in ours
        if visits.in_order(ours[person]) != [stored[visit.pk] for visit in visits.in_order(theirs[person])]
    }
