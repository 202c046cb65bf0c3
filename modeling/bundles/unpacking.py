import gzip
import zlib
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import IO, Any

from django.db import IntegrityError, transaction
from pydantic import ValidationError

from accounts import audit
from accounts.audit import Actor
from language.catalogue import code_of
from loquela.errors import UserError
from modeling.bundles.format import LARGEST, Bundle, SharedRun
from modeling.models import Run
from modeling.runs import lifecycle
from modeling.runs.requests import config_for
from studies import founding
from studies.models import ConsentEvent, Participant, Purpose, Sample, Study, Visit
from studies.storage import planner

DAY_ZERO = datetime(2000, 1, 1, 12, tzinfo=UTC)


def read(file: IO[bytes]) -> Bundle:
    try:
        content = gzip.GzipFile(fileobj=file).read(LARGEST + 1)
        if len(content) > LARGEST:
            raise UserError("The bundle unpacks to more than 1 GB.")
        return Bundle.model_validate_json(content)
    except (OSError, EOFError, zlib.error, ValidationError) as error:
        raise UserError("This is not a Loquela bundle, or it comes from a newer version.") from error


def unpack(bundle: Bundle, by: Actor) -> tuple[Study, list[Run]]:
    """A new study, in which the bundle's runs are started again. Its texts are not redacted a second time."""
    try:
        with transaction.atomic():
            study = founding.create_study(bundle.name, code_of(bundle.language), by, synthetic=bundle.synthetic)
            _fill(study, bundle, by)
            audit.record(by, "bundle.import", study.pk, study, participants=len(bundle.people))
            return study, [_repeat(study, shared, by) for shared in bundle.runs]
    except (KeyError, IntegrityError) as error:
        raise UserError("The bundle is damaged: it repeats a name, or uses one that it does not define.") from error


def agreement(run: Run) -> dict[str, Any] | None:
    """How a finished run compares with the one in a bundle that it repeats, if it repeats one."""
    if not (shared := run.job.params.get("bundle")):
        return None
    # A bundle of release 0.1.0 gives the unadjusted score, with an interval that was worked out otherwise.
    ours = [score["value"] for score in (run.headline, run.unadjusted) if score and score["value"] is not None]
    same = any(abs(value - shared["score"]["value"]) < 1e-9 for value in ours)
    others = [f"{name} {version}" for name, version in shared["versions"].items() if run.versions.get(name) != version]
    return {"same": same, "score": shared["score"], "other_versions": others}


def _repeat(study: Study, shared: SharedRun, by: Actor) -> Run:
    run = lifecycle.start(study, config_for(study, shared.question, study.sites.all()), by)
    run.job.params["bundle"] = shared.model_dump(include={"score", "versions"})
    run.job.save(update_fields=["params"])
    return run


def _fill(study: Study, bundle: Bundle, by: Actor) -> None:
    sites = {name: study.sites.create(name=name, language=code_of(code)) for name, code in bundle.sites.items()}
    groups: dict[str | None, Any] = {None: None} | {name: founding.add_group(study, name) for name in bundle.groups}
    stories: dict[str | None, Any] = {None: None}
    stories |= {name: study.stories.create(name=name, prompt=prompt) for name, prompt in bundle.stories.items()}
    study.stories.filter(name__in=bundle.word_lists).update(word_list=True)
    if bundle.controls is not None:
        study.groups.update(is_control=False)
        study.groups.filter(name__in=bundle.controls).update(is_control=True)
    for name, (numeric, level) in bundle.covariates.items():
        study.covariates.create(name=name, numeric=numeric, level=level)
    people, visits, samples = [], [], []
    for person in bundle.people:
        facts = person.model_dump(include={"code", "gender", "age", "split", "covariates"})
        people.append(
            participant := Participant(study=study, site=sites[person.site], group=groups[person.group], **facts)
        )
        participant.identify(person.code, person.family)
        for seen in person.visits:
            facts = seen.model_dump(include={"label", "assessed", "covariates"})
            date = None if seen.day is None else (DAY_ZERO + timedelta(seen.day)).date()
            visits.append(visit := Visit(participant=participant, date=date, group=groups[seen.group], **facts))
            for place, told in enumerate(seen.samples):
                sample = Sample(participant=participant, visit=visit, story=stories[told.story], order=told.order)
                # The time of day stayed behind, so the place in the list keeps one day's samples in order.
                sample.date = None if told.day is None else DAY_ZERO + timedelta(told.day, milliseconds=place)
                sample.language, sample.transcriber = code_of(told.language), told.transcriber
                sample.interviewer = told.interviewer
                sample.original, sample.turns = told.text, [asdict(turn) for turn in told.turns]
                sample.set_redacted(told.text)
                sample.review = Sample.Review.APPROVED
                samples.append(sample)
    Participant.objects.bulk_create(people, batch_size=500)
    Visit.objects.bulk_create(visits, batch_size=500)
    Sample.objects.bulk_create(samples, batch_size=500)
    # Consent to being shared is consent to being analysed here, and not to being passed on.
    given = {"purpose": Purpose.ANALYSIS, "action": ConsentEvent.Action.GIVEN, "recorded_by": by}
    ConsentEvent.objects.bulk_create((ConsentEvent(participant=each, **given) for each in people), batch_size=500)
    planner.recount(Participant, Visit, Sample, ConsentEvent)
