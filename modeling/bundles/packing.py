import gzip
from collections import defaultdict
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from accounts.audit import Actor
from jobs.refusal import EXPLAINED, Refusal
from modeling import cohorts, encoders, selection, snapshot
from modeling.asking import question_of
from modeling.bundles.format import Bundle, SharedPerson, SharedRun, SharedSample, SharedVisit
from modeling.models import Run, Score
from modeling.recipe import Recipe, person_level
from studies import exporting, sealing
from studies.formats.records import Turn
from studies.models import Participant, Sample, Study, Visit


def people_of(study: Study) -> QuerySet[Participant]:
    sharing = study.participants.filter(pk__in=selection.shareable(study).values("participant"))
    return sharing.exclude(pk__in=sealing.sealed(study))


def pack(study: Study, by: Actor) -> bytes:
    people = people_of(study)
    samples = selection.shareable(study).filter(participant__in=people)
    if not people.exists():
        raise Refusal("Nobody has both consent to sharing and a text whose redaction is approved.")
    exporting.record(study, people, by, "Study bundle", selection.SHARING)
    covariates: list[Any] = person_level(study.covariates)
    bundle = Bundle(
        format=1,
        name=study.name,
        language=study.language,
        synthetic=study.synthetic,
        sites={site.name: site.language for site in study.sites.all()},
        groups=[group.name for group in study.groups.all()],
        stories={story.name: story.prompt for story in study.stories.all()},
        covariates={each.name: (each.numeric, each.level) for each in covariates},
        people=_people(people, samples, [each.name for each in covariates]),
        runs=_runs(study, set(samples.values_list("pk", flat=True))),
    )
    return gzip.compress(bundle.model_dump_json().encode(), 6)


def folds_of(run: Run) -> list[list[str]]:
    folds = defaultdict(list)
    scores = Score.objects.filter(fold__run=run).order_by("fold__number", "member__number")
    for number, code in scores.values_list("fold__number", "member__participant__code"):
        folds[number].append(code)
    return list(folds.values())


def _people(people: QuerySet[Participant], samples: QuerySet[Sample], names: list[str]) -> list[SharedPerson]:
    def values(row: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name in names if (value := row.get(f"{name} (covariate)", row.get(name))) is not None}

    told, transcribers = defaultdict(list), {"": ""}
    days, texts = {row["sample"]: row["day"] for row in exporting.samples(samples)}, dict(exporting.texts(samples))
    for sample in samples.select_related("story").defer("original", "spans").order_by("date", "order", "pk"):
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
    visits = defaultdict(list)
    stored = Visit.objects.published().filter(participant__in=people).order_by("participant__code", "date", "pk")
    for visit, row in zip(stored, exporting.visits(people, names), strict=True):
        facts = {"label": row["visit"], "day": row["day"], "group": row["group"], "assessed": visit.assessed}
        visits[visit.participant_id].append(SharedVisit(**facts, covariates=values(row), samples=told[visit.pk]))
    described = {row["participant"]: row for row in exporting.participants(people, covariates=names)}
    return [
        SharedPerson(
            **{name: described[code][name] for name in ("site", "group", "gender", "split")},
            code=code,
            age=None if age is None else min(age, exporting.OLDEST),  # children's months matter to a rerun
            family=str(described[code]["family"] or ""),
            covariates=values(described[code]),
            visits=visits[pk],
        )
        for pk, code, age in people.order_by("pk").values_list("pk", "code", "age")
    ]


def _runs(study: Study, shared: set[int]) -> list[SharedRun]:
    """Those that would read the same samples today, all of them in the bundle, and that need no uploaded file."""
    found = []
    for run in study.runs.filter(auc__isnull=False).defer("summary").order_by("pk"):
        recipe = Recipe.load(run.recipe)
        files = [option for option in recipe.plan().method.all_options() if option.parse_file]
        rows = cohorts.sample_rows(list(snapshot.members_of(run)))
        if recipe.seal or any(recipe.options[each.name] for each in files) or not {row.id for row in rows} <= shared:
            continue
        try:
            today = cohorts.sample_rows(selection.included(selection.select(study, recipe)))
        except EXPLAINED:
            continue
        if today == rows and not snapshot.departed(run):
            settings = encoders.without_unused(recipe.options) | {"cohort": "all"}
            question = replace(question_of(study, recipe), settings=settings)
            found.append(SharedRun(question=question, folds=folds_of(run), score=run.auc, versions=run.versions))
    return found
