import gzip
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, cast

from django.db.models import F, QuerySet

from accounts import audit
from accounts.audit import Actor
from features.text.discourse import measures as discourse
from features.text.language_sample import measures as language_sample
from features.timing import measures as timing
from loquela.errors import UserError
from modeling.bundles.format import Bundle, SharedPerson, SharedRun, SharedSample, SharedVisit
from modeling.models import Run, RunParticipant, Score
from modeling.representations.base import needed
from modeling.runs import cohorts, encoders, selection, snapshot
from modeling.runs.config import plan_of
from modeling.runs.requests import RunRequest, config_for, request_of
from modeling.runs.shared_facts import OTHER_SITES, SHARING, Facts, shareable
from studies.exports import log
from studies.formats.records import Turn
from studies.formats.values import fold
from studies.models import Sample, Study, Visit
from studies.participants import visits

READ_CODING = {
    extractor
    for measures in (discourse.MEASURES, discourse.UNIFORM, language_sample.MEASURES, timing.MEASURES)
    for extractor in measures.extractors
}


def pack(study: Study, by: Actor, *, coarsen: bool = True) -> bytes:
    facts = Facts(study, coarsen=coarsen)
    if not facts.people:
        raise UserError("Nobody has both consent to sharing and a text whose redaction is approved.")
    export = log.record(
        study, facts.participants, by, "Study bundle" if coarsen else "Study bundle, not coarsened", SHARING
    )
    if not coarsen:
        audit.record(by, "export.override", study.pk, export)
    people = _people(facts, shareable(study).filter(participant__in=facts.participants))
    languages = {facts.sites.get(site.name): site.language for site in study.sites.all()}
    sites = {person.site for person in people}
    covariates: Any = study.covariates.filter(name__in=facts.allowed.covariates)
    bundle = Bundle(
        format=1,
        name=study.name,
        language=study.language,
        synthetic=study.synthetic,
        sites={name: languages.get(name, study.language) for name in [*languages, OTHER_SITES] if name in sites},
        groups=[facts.groups[group.name] for group in study.groups.all() if group.name in facts.groups],
        stories={
            facts.stories[story.name]: story.prompt if facts.stories[story.name] == story.name else ""
            for story in study.stories.all()
            if story.name in facts.stories
        },
        covariates={each.name: (each.numeric, each.level) for each in covariates},
        age_step=facts.age_step,
        word_lists=[facts.stories[each.name] for each in study.stories.filter(word_list=True, name__in=facts.stories)],
        controls=[facts.groups[each.name] for each in study.groups.filter(is_control=True, name__in=facts.groups)],
        people=people,
        runs=[
            SharedRun(
                question=_shared_question(run, facts),
                folds=folds_of(run),
                score=cast("Any", run.headline),
                versions=run.versions,
            )
            for run, obstacle in runs_of(study, facts)
            if not obstacle
        ],
    )
    return gzip.compress(bundle.model_dump_json().encode(), 6)


def runs_of(study: Study, facts: Facts) -> Iterator[tuple[Run, str]]:
    """Each finished run, and why the bundle could not reproduce it: "" for those that it holds."""
    labels, reordered = {fold(visit.label) for visit in facts.visits.values()}, _reordered(facts)
    for run in study.runs.finished().defer("summary").order_by("pk"):
        others = snapshot.members_of(run).exclude(participant__in=facts.participants).exists()
        yield run, "It includes people whom the bundle lacks." if others else _obstacle(run, facts, labels, reordered)


def folds_of(run: Run) -> list[list[str]]:
    folds = defaultdict(list)
    scores = Score.objects.filter(fold__run=run).order_by("fold__number", "member__number")
    for number, code in scores.values_list("fold__number", "member__participant__code"):
        folds[number].append(code)
    return list(folds.values())


def _people(facts: Facts, samples: QuerySet[Sample]) -> list[SharedPerson]:
    told, transcribers, interviewers = defaultdict(list), {"": ""}, {"": ""}
    described = {sample.number: sample for sample in facts.samples(samples)}
    in_time = samples.order_by(F("date").asc(nulls_last=True), F("order").asc(nulls_last=True), "pk")
    fields = ("pk", "transcriber", "interviewer", "redacted", "turns")
    for pk, transcriber, interviewer, text, turns in in_time.values_list(*fields).iterator(500):
        sample = described[pk]
        told[sample.visit].append(
            SharedSample(
                story=sample.story,
                day=sample.day,
                order=sample.order,
                language=sample.language,
                transcriber=transcribers.setdefault(transcriber, str(len(transcribers))),
                interviewer=interviewers.setdefault(interviewer, str(len(interviewers))),
                text=text or "",
                turns=[replace(Turn(**turn), speaker="", coding=None) for turn in turns],
            )
        )
    assessed = set(Visit.objects.filter(participant__in=facts.participants, assessed=True).values_list("pk", flat=True))
    seen = defaultdict(list)
    for pk, visit in facts.visits.items():
        seen[visit.participant].append(
            SharedVisit(
                label=visit.label,
                day=visit.day,
                group=visit.group,
                assessed=pk in assessed,
                covariates=visit.covariates,
                samples=told[pk],
            )
        )
    return [
        SharedPerson(
            code=person.code,
            site=person.site or OTHER_SITES,
            group=person.group,
            gender=person.gender,
            age=person.age,
            family=str(person.family or ""),
            split=cast(Any, person.split),
            covariates=person.covariates,
            visits=seen[pk],
        )
        for pk, person in sorted(facts.people.items())
    ]


def _shared_question(run: Run, facts: Facts) -> RunRequest:
    """With the sites as the bundle names them."""
    sites = {facts.people[pk].site or OTHER_SITES for pk in _at_sites_of(run, facts)}
    return replace(_question(run, "all"), sites=sorted(sites))


def _at_sites_of(run: Run, facts: Facts) -> set[int]:
    return set(facts.participants.filter(site__in=run.config.sites).values_list("pk", flat=True))


def _names_are_kept(run: Run, facts: Facts) -> bool:
    """Whether the sites, groups and stories that the run selects can be selected in the bundle too."""
    question, theirs = _shared_question(run, facts), _at_sites_of(run, facts)
    same_sites = {pk for pk, person in facts.people.items() if (person.site or OTHER_SITES) in question.sites} == theirs
    groups = [*question.among, *(name for names in question.classes.values() for name in names)]
    return (
        same_sites
        and all(facts.groups.get(name) == name for name in groups)
        and all(facts.stories.get(name) == name for name in question.stories)
    )


def _question(run: Run, cohort: str) -> RunRequest:
    config = run.config
    settings = encoders.without_unused(config.options) | {"cohort": cohort}
    return replace(request_of(run.study, config), settings=settings)


def _obstacle(run: Run, facts: Facts, labels: set[str], reordered: set[int]) -> str:
    config, stored = run.config, list(snapshot.members_of(run))
    if run.headline["value"] is None:
        return "It has no score."
    if config.seal:
        return "It opened a sealed holdout."
    if any(option.parse_file and config.options[option.name] for option in plan_of(config).method.all_options()):
        return "It needs an uploaded file."
    if _reads_coding(run, stored):
        return "It reads what transcribers coded, such as morphemes. That is not redacted, so a bundle lacks it."
    renamed = any(label and fold(label) not in labels for label in (config.visit, config.outcome_visit))
    if renamed or any(member.participant_id in reordered for member in stored):
        return (
            "It depends on visits that the bundle lacks, or that it renames because their names are rare or hold dates."
        )
    if not _names_are_kept(run, facts):
        return "It selects a site, group or story that the bundle does not name."
    try:
        asked = config_for(run.study, _question(run, "bundle"), run.study.sites.all())
        today = selection.included(selection.select(run.study, asked, facts))
    except UserError as error:
        return str(error)
    if len(stored) == run.size and list(map(_given, stored)) == list(map(_given, today)):
        return ""
    if config.options.get("cohort") == "bundle":
        return "Its people, their data or the fields that may leave have changed since."
    return "It was made on other texts or details than the bundle holds."


def _reads_coding(run: Run, members: list[RunParticipant]) -> bool:
    plan = plan_of(run.config)
    read = {extractor for each in plan.candidates for extractor in needed(each.representation.needs, plan.options)}
    if not read & READ_CODING:
        return False
    used = {row.id for row in cohorts.sample_rows(members)}
    samples = snapshot.samples_of(run).values_list("pk", "turns").iterator(500)
    return any(turn.get("coding") for pk, turns in samples if pk in used for turn in turns)


def _given(member: RunParticipant) -> Any:
    """All that the engine is told about a person."""
    return member.participant_id, member.label, member.details | {"samples": cohorts.sample_rows([member])}


def _reordered(facts: Facts) -> set[int]:
    """Those whose visits would stand in another order under the bundle's labels."""
    ours, theirs = defaultdict(list), defaultdict(list)
    for visit in Visit.objects.published().filter(participant__in=facts.participants).defer("covariates"):
        ours[visit.participant_id].append(visit)
    numbers = list(facts.visits)
    for place, shared in enumerate(facts.visits.values()):
        day = None if shared.day is None else date.min + timedelta(shared.day)
        theirs[shared.participant].append(Visit(pk=place, label=shared.label, date=day))
    return {
        person
        for person in ours
        if [visit.pk for visit in visits.in_order(ours[person])]
        != [numbers[visit.pk] for visit in visits.in_order(theirs[person])]
    }
