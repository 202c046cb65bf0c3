"""Apply a received model or protocol to this study's people."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts import audit
from accounts.audit import Actor
from features import cache, tasks
from features.tables import extractor as uploaded
from jobs import queue
from jobs.attempt import Attempt, Next
from loquela.errors import UserError
from modeling.bundles.model_files import needs, training
from modeling.bundles.model_files.format import ModelFile
from modeling.bundles.models import ReceivedProtocol, TrainingParticipant, Validation, ValidationParticipant
from modeling.bundles.sites import assignment as assignments
from modeling.bundles.sites import protocols, summaries
from modeling.bundles.sites import result as results
from modeling.bundles.sites.assignment import Assignment
from modeling.bundles.sites.format import Protocol
from modeling.bundles.sites.result import Result
from modeling.evaluation.engine import fitting
from modeling.evaluation.method import Plan
from modeling.fitting.cohort import Cohort
from modeling.measures import stories_told
from modeling.measures.sample_values import Unmeasured
from modeling.models import Run, RunParticipant
from modeling.records.config import RunConfig
from modeling.records.outputs import MEAN, Outputs
from modeling.representations.columns import Measures
from modeling.runs import cohorts, predictions, snapshot
from modeling.runs.config import plan_of
from modeling.runs.selection import Excluded, Selector
from studies import consent
from studies.access import Access, Right
from studies.exports import log
from studies.models import Participant, Purpose, Sample, Study
from studies.participants import sealing

SUMMARY_KIND = "Summary for a lead site"
TRAINED_ON = "The model learned from them or a relative"
DEPARTED = "Someone in this result has since withdrawn or been erased. Run it again, and send the new summary."


def visible_to(access: Access) -> QuerySet[Validation]:
    """Those on sites where the user is an analyst, the newest first."""
    others = access.study.sites.exclude(pk__in=access.sites(Right.ANALYSE))
    validations = Validation.objects.filter(protocol__study=access.study).exclude(sites__in=others)
    return validations.select_related("job", "protocol__study").defer("protocol__content").order_by("-pk")


@transaction.atomic
def start(received: ReceivedProtocol, assignment: Assignment, by: Actor) -> Validation:
    job = queue.enqueue("validate", received.study_id)
    validation = Validation.objects.create(protocol=received, user=by, job=job, assignment=asdict(assignment))
    validation.sites.set(assignment.sites)
    audit.record(by, "protocol.run", received.study_id, received)
    return validation


def run(attempt: Attempt) -> Next | None:
    validation = Validation.objects.get(job=attempt.job)
    study, protocol = validation.protocol.study, protocols.read(validation.protocol)
    assignment = Assignment(**validation.assignment)
    if following := _prepare(study, protocol, assignment):
        return following
    attempt.progress(0, 1, "Scoring and comparing")
    result, members = Result(), dict[int, ValidationParticipant]()
    try:
        if protocol.model:
            result, members = _score(study, protocol.model, assignment)
        measured = summaries.Measured(study, protocol, assignment)
        if measured.uneven_stories:
            result.warnings.append(stories_told.in_words(sorted(measured.uneven_stories)))
    except (snapshot.Changed, Unmeasured):
        return Next()
    _add_measured(members, study, protocol, measured)
    if not protocol.model:
        result.participants = len(members)
        result.sentence = f"The protocol's measures were compared in {len(members):,} people."
    try:
        result.summary = summaries.of(study, protocol, assignment, result, measured)
        result.summary.warnings = [each for each in result.warnings if each.startswith(needs.OTHER_VERSIONS)]
    except UserError as error:
        result.no_summary = str(error)
    with attempt.writing():
        for member in members.values():
            member.validation = validation
        ValidationParticipant.objects.bulk_create(members.values(), batch_size=500)
        if remaining(validation).count() < len(members):
            validation.members.all().delete()
            return Next()
        validation.result, validation.size = result.model_dump(mode="json"), len(members)
        validation.save(update_fields=["result", "size"])
        attempt.finish()
    return None


def result_of(validation: Validation) -> Result:
    if validation.result is None:
        raise UserError(validation.job.error or f"There is no result yet: its job is {validation.job.state}.")
    return Result.model_validate(validation.result)


def remaining(validation: Validation) -> QuerySet[ValidationParticipant]:
    """Those who still consent to what was read of them."""
    study, consenting = validation.protocol.study_id, Q(pk__in=[])
    for purposes in validation.members.values_list("purposes", flat=True).distinct():
        consenting |= Q(purposes=purposes, participant__in=consent.permitted(study, *purposes.split()))
    return validation.members.filter(consenting).exclude(participant__in=sealing.sealed(study))


def export_summary(validation: Validation, by: Actor) -> bytes:
    """The file, with a record of who took it and whom it stems from."""
    result = result_of(validation)
    if result.summary is None:
        raise UserError(result.no_summary)
    if remaining(validation).count() < validation.size:
        raise UserError(DEPARTED)
    people = Participant.objects.filter(pk__in=validation.members.values("participant"))
    log.record(validation.protocol.study, people, by, SUMMARY_KIND, _purposes(validation))
    return result.summary.written()


def export_scores(validation: Validation, by: Actor, *, ids: bool = False) -> Iterator[list[Any]]:
    result_of(validation)
    protocol, study = protocols.read(validation.protocol), validation.protocol.study
    scored = remaining(validation).exclude(outputs=None)
    names = [] if protocol.predicts_score else protocol.classes
    kind = "Scores from a model file"
    return predictions.table(study, scored, names, by, kind, _purposes(validation), ids=ids)


def _purposes(validation: Validation) -> list[str]:
    return sorted(set(" ".join(validation.members.values_list("purposes", flat=True).distinct()).split()))


def _prepare(study: Study, protocol: Protocol, assignment: Assignment) -> Next | None:
    if protocol.model:
        config = assignments.config_for(study, protocol.model, assignment)
        samples = Sample.objects.filter(participant__site__in=config.sites)
        if config.languages:
            samples = samples.filter(language__in=config.languages)
        if following := needs.prepare(study.pk, samples, plan_of(config)):
            return following
    for measures in assignments.measure_sets(study, protocol).values():
        if following := tasks.prepare_set(study.pk, summaries.samples_for(study, assignment, measures), measures):
            return following
    return None


def _score(study: Study, file: ModelFile, assignment: Assignment) -> tuple[Result, dict[int, ValidationParticipant]]:
    config = assignments.config_for(study, file, assignment)
    plan = plan_of(config)
    people, exclusions = _select(study, file, config)
    cohorts.link(people)
    cohort = snapshot.with_features(Run(study=study, config=config), plan, people)
    for key, column in cohort.samples.columns.items():
        if key.startswith(uploaded.PREFIX) and isinstance(column, Measures):
            needs.require_columns(file, plan, column.names)
    with fitting("Scoring"):
        samples = cohort.samples.blind()
        scores, unlike = file.model.score(plan, samples, explain=True), training.unlike(plan, file, samples)
        idle = training.idle_parts(plan, file, samples)
    is_tested = bool(assignment.groups or config.target)
    for number, person in enumerate(people):
        scores[number].label, scores[number].unlike = person.label if is_tested else None, unlike[number]
        if file.card.score:
            scores[number].shortcuts[MEAN] = [file.card.score.mean]
    result = results.of(plan, file.card, cohort, scores)
    result.exclusions = dict(exclusions)
    if idle:
        result.warnings.append(
            f"Nobody here has data for these parts of the model, so they add nothing: {', '.join(idle)}."
        )
    result.warnings += [*needs.differences(file, plan, cohort.people.language), *_mismatches(file, config, cohort)]
    return result, {person.participant_id: _member(person, plan, scores[n]) for n, person in enumerate(people)}


def _member(person: RunParticipant, plan: Plan, outputs: Outputs) -> ValidationParticipant:
    has_recording = any(row.recording for row in cohorts.sample_rows([person]))
    purposes = " ".join(cache.purposes(plan.extractors) if has_recording else [Purpose.ANALYSIS])
    return ValidationParticipant(participant_id=person.participant_id, purposes=purposes, outputs=outputs)


def _select(study: Study, file: ModelFile, config: RunConfig) -> tuple[list[RunParticipant], Counter[str]]:
    """In the study that wrote the model, those whom it learned from would make the test look better than it is."""
    learned = TrainingParticipant.objects.filter(model__run__study=study, model__digest=file.digest)
    known = dict(learned.values_list("participant", "participant__family_hash"))
    families = set(known.values()) - {""}
    selector = Selector(study, config, Participant.objects.published().filter(study=study, site__in=config.sites))
    people, exclusions = [], Counter[str]()
    for person in selector.people:
        try:
            if person.pk in known or person.family_hash in families:
                raise Excluded(TRAINED_ON)
            label, details = selector.describe(person, labelled=False, may_go_unheard=selector.plan.voice_is_optional)
            people.append(RunParticipant(participant_id=person.pk, label=label, details=details))
        except Excluded as reason:
            exclusions[str(reason)] += 1
    if not people:
        counted = "; ".join(f"{reason[0].lower()}{reason[1:]}: {count:,}" for reason, count in exclusions.items())
        raise UserError(f"Nobody can be scored ({counted or 'these sites have no participants'}).")
    return people, exclusions


def _mismatches(file: ModelFile, config: RunConfig, cohort: Cohort) -> Iterator[str]:
    if lacking := sorted(set(file.settings.covariates) - set(config.covariates)):
        yield f"The model allows for {', '.join(lacking)}, which this study lacks. Everyone counts as average in it."
    told = {story.casefold() for story in cohort.samples.story}
    if file.card.stories and told.isdisjoint(story.casefold() for story in file.card.stories):
        stories = ", ".join(file.card.stories[:10])
        yield f"The model was trained on these tasks, and none here has the same name: {stories}."


def _add_measured(
    members: dict[int, ValidationParticipant], study: Study, protocol: Protocol, measured: summaries.Measured
) -> None:
    numbers = dict(study.participants.values_list("code", "pk"))
    for key, measures in assignments.measure_sets(study, protocol).items():
        for pk in (numbers[code] for code in measured.codes[key] if code in numbers):
            member = members.setdefault(pk, ValidationParticipant(participant_id=pk))
            member.purposes = " ".join(sorted({*member.purposes.split(), *cache.purposes(measures.extractors)}))
