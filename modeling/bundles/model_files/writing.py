"""Write a locked run's model file, from those of its participants who consent to sharing."""

import io
from collections import Counter

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from features import cache
from features.tables import lookup
from jobs import queue
from jobs.attempt import Attempt, Next
from jobs.models import Job
from loquela.errors import UserError
from modeling.bundles.model_files import needs, reduction, training
from modeling.bundles.model_files.format import Card, ModelFile, Settings
from modeling.bundles.model_files.linear import LinearModel, Norm
from modeling.bundles.models import TrainingParticipant, WrittenModel
from modeling.evaluation.method import Plan
from modeling.fitting.cohort import Cohort
from modeling.models import Run
from modeling.runs import encoders, predictions, snapshot
from modeling.runs.config import plan_of
from studies import consent
from studies.access import Access
from studies.exports import log
from studies.exports.fields import Allowed
from studies.exports.masking import SMALLEST_SHOWN
from studies.models import Audience, Participant, Purpose

KIND = "Model file"
USUAL_USE = "For research: to test on other cohorts whether this result holds. It gives no diagnosis."
LONGEST_USE = 2000
CHANGED = "This run's data have changed since it ran. Repeat the run, and write the new one's model."


def runs_for(access: Access) -> QuerySet[Run]:
    """For an administrator, who need not be an analyst: an analyst's lock offers them a run."""
    visible = Run.objects.visible_to(access).values("pk")
    return Run.objects.finished().filter(Q(pk__in=visible) | Q(locked__isnull=False), study=access.study)


def sharing(run: Run) -> QuerySet[Participant]:
    """Those of the run's participants whom a model file may learn from."""
    return consent.permitted(run.study_id, Purpose.SHARING).filter(pk__in=snapshot.remaining(run).values("participant"))


def offer(run: Run) -> str:
    """If the run's own classifiers cannot leave, why, and which would be written in their place."""
    plan = plan_of(run.config)
    if not (keeping := reduction.keeping_rows(plan)):
        return ""
    linear = " or ".join(dict.fromkeys(each.classifier.title for each in reduction.linear_plan(plan).candidates))
    return (
        f"This run's model ({', '.join(keeping).lower()}) has to keep its participants' own values, so it cannot "
        f"leave. A linear model of the same features can ({linear.lower()}), and its card would give its own score."
    )


@transaction.atomic
def start(run: Run, by: Actor, intended_use: str = "", *, linear: bool = False) -> WrittenModel:
    """Locks the run. With `linear`, a linear model takes the place of one that cannot leave."""
    if not run.headline:
        raise UserError("Only a finished run can be written as a model file.")
    if obstacle := reduction.obstacle(plan_of(run.config)):
        raise UserError(obstacle)
    if not linear and (offered := offer(run)):
        raise UserError(f"{offered} Ask for the linear model (--linear) to write that.")
    if not sharing(run).exists():
        raise UserError("Nobody in this run consents to sharing, and a model file learns only from those who do.")
    if len(intended_use) > LONGEST_USE:
        raise UserError(f"Say the intended use in up to {LONGEST_USE:,} characters.")
    if not run.locked:
        predictions.lock(run, by)
    use = "".join(filter(str.isprintable, " ".join(intended_use.split()))) or USUAL_USE
    written = WrittenModel.objects.create(run=run, user=by, job=queue.enqueue("model", run.study_id), intended_use=use)
    audit.record(by, "model.write", run.study_id, run)
    return written


def write(attempt: Attempt) -> Next | None:
    written = WrittenModel.objects.get(job=attempt.job)
    run = written.run
    plan = reduction.linear_plan(plan_of(run.config))
    if lookup.changed_since(run.study_id, plan.extractors, run.job.finished):
        raise UserError(CHANGED)
    if following := needs.prepare(run.study_id, snapshot.samples_of(run).filter(participant__in=sharing(run)), plan):
        return following
    members = list(snapshot.members_of(run).filter(participant__in=sharing(run)))
    if not members:
        raise UserError("Nobody in this run consents to sharing any longer.")
    try:
        cohort = snapshot.with_features(run, plan, members)
    except snapshot.Changed:
        raise UserError(CHANGED) from None
    plan = plan.on(cohort)
    trained = training.train(plan, cohort, lambda done, total: attempt.progress(done, total, "Fitting and testing"))
    file = _file(written, plan, trained)
    people = {member.participant_id for member in members}
    with attempt.writing():
        if not people <= set(sharing(run).values_list("pk", flat=True)):
            return Next()
        TrainingParticipant.objects.bulk_create(TrainingParticipant(model=written, participant_id=pk) for pk in people)
        written.content, written.digest, written.size = file.written(), file.digest, len(people)
        written.save(update_fields=["content", "digest", "size"])
        attempt.finish()
    return None


def read(written: WrittenModel) -> ModelFile:
    return ModelFile.read(io.BytesIO(written.content or b""))


def obstacle(written: WrittenModel) -> str:
    """Why the file cannot be taken; "" if it can."""
    if written.job.state != Job.State.DONE:
        return written.job.error or f"The model file is not written: its job is {written.job.state}."
    if written.content is None or written.members.filter(participant__in=sharing(written.run)).count() < written.size:
        return "Someone whom this model learned from has since withdrawn or been erased. Write the file again."
    return ""


def export(written: WrittenModel, by: Actor) -> bytes:
    """The file, with a record of who took it and whom it learned from."""
    if reason := obstacle(written):
        raise UserError(reason)
    run = written.run
    people = Participant.objects.filter(pk__in=written.members.values("participant"))
    purposes = [*cache.purposes(snapshot.extractors_of(run)), Purpose.SHARING]
    log.record(run.study, people, by, f"{KIND} (run {run.pk})", purposes)
    assert written.content
    return written.content


def _file(written: WrittenModel, plan: Plan, trained: training.Trained) -> ModelFile:
    study, cohort = written.run.study, trained.cohort
    fields = set(Allowed(study, Audience.OUTSIDE).standard)
    names = list(cohort.classes)
    own = ["representations", "classifiers", *(each.name for each in plan.method.options if not each.parse_file)]
    card = Card(
        title=f"{plan.method.title}: {' against '.join(names[::-1]) if len(names) == 2 else ', '.join(names)}"[:500],
        intended_use=written.intended_use,
        study=study.name,
        synthetic=study.synthetic,
        written=timezone.localdate(),
        outcome="classes" if cohort.target is None else "score",
        classes=training.classes_of(cohort, fields),
        score=None if cohort.target is None else training.spread(cohort.target),
        sites=len(set(cohort.people.site)),
        stories=_common_stories(cohort),
        held_out=trained.held_out,
        cautions=_cautions(written.run, trained),
    )
    return ModelFile(
        card=card,
        settings=Settings(
            method=plan.method.key,
            options=encoders.without_unused({name: plan.options[name] for name in own}),
            covariates=[name for name in plan.covariates if name in _facts(trained.model)],
        ),
        needs=needs.of(plan, cohort.people.language),
        usual=training.usual(plan, trained.model, cohort, fields),
        model=trained.model,
    )


def _common_stories(cohort: Cohort) -> list[str]:
    tellers = Counter(story for story, _ in set(zip(cohort.samples.story, cohort.samples.cv_group, strict=True)))
    return sorted(story for story, count in tellers.items() if story and count >= SMALLEST_SHOWN)


def _facts(model: LinearModel) -> set[str]:
    steps = [step for part in model.parts for step in part.steps]
    return {step.fact for step in steps if isinstance(step, Norm)}


def _cautions(run: Run, trained: training.Trained) -> list[str]:
    config, result = run.config, trained.held_out
    cautions = []
    if result.held_equal and not result.adjusted:
        cautions.append(f"The training data cannot separate language from {' and '.join(result.held_equal)}.")
    if config.genders:
        cautions.append("It was trained on people of chosen genders only.")
    if config.conditions:
        cautions.append(f"The training cohort was chosen by {' and '.join(each.name for each in config.conditions)}.")
    if config.match:
        cautions.append("The training classes were matched on age and gender.")
    if config.outcome_visit:
        cautions.append("It was trained to predict the outcome at a later visit.")
    if days := config.options.get("window"):
        cautions.append(f"It was trained on the {days:,} days before each person's index date.")
    return cautions
