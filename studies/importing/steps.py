"""The steps of the import job before and after its rows are stored."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from accounts import audit
from jobs.attempt import Attempt
from jobs.batches import batched
from studies.corrections import dossiers, history, names, writing
from studies.corrections.names import Names
from studies.importing import ending, preview, staging
from studies.importing.options import Options
from studies.importing.surveying import copies
from studies.importing.surveying.outcome import listed
from studies.importing.surveying.survey import Survey
from studies.models import Import
from studies.models.people import Statement
from studies.models.samples import SpareRecording, SpareText
from studies.participants import visits
from studies.transcription import starting

PEOPLE_AT_ONCE = 100


@contextmanager
def surveyed(attempt: Attempt, batch: Import) -> Iterator[Survey]:
    attempt.progress(0, 0, "Reading")
    with staging.reading(batch) as reading, _seldom_collecting():
        site = batch.site.name if batch.site else ""
        yield Survey(batch.study, site, Options.load(batch.options), reading, tick=lambda: attempt.progress(0, 0))


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Each post makes a few containers and no cycle, and Python would search all of them for cycles again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def write_preview(attempt: Attempt, batch: Import) -> None:
    with surveyed(attempt, batch) as survey:
        attempt.progress(0, 0, "Checking")
        batch.report = preview.of(survey)
        batch.changes = {"people": [person.pk for person in survey.people.values() if person.existing]}
    with attempt.writing():
        batch.save(update_fields=["report", "changes"])
        attempt.finish()


def publish(attempt: Attempt, batch: Import) -> None:
    """Its new rows appear, and its changes take effect, all at once."""
    with attempt.writing():  # first, since a command stops its worker as soon as the job has ended
        batch.uploads.all().delete()
    notices = [listed(problem) for problem in copies.of_earlier_imports(batch)]
    with attempt.writing():
        batch.refresh_from_db(fields=["report"])  # an erasure may have emptied it
        batch.report["problems"] += notices
        batch.changes["covariates"] = _add_covariates(batch)
        altered, known = batch.changes["altered"], Names(batch.study, batch.options["language"])
        for part in batched(altered, PEOPLE_AT_ONCE):
            by_hand = [each for dossier in dossiers.load(part, known) for each in history.catch_up(dossier, known)]
            Statement.objects.bulk_create(by_hand)
        batch.published, batch.personal = True, bool(batch.report["problems"] or batch.report["changes"])
        batch.save(update_fields=["published", "personal", "report", "changes"])
        for model in (SpareText, SpareRecording):
            model.objects.filter(batch=batch).update(batch=None)
        known = Names(batch.study, batch.options["language"])
        for part in batched(altered, PEOPLE_AT_ONCE):
            for dossier in dossiers.load(part, known):
                writing.write(
                    dossier, history.outcome(dossier, dossier.statements, dossier.facts.samples, known), known
                )
        ending.drop_files(batch)
        names.prune(batch.study)
        visits.arrange(batch.study)
        counts = {"samples": batch.report["samples"], "changes": batch.report["applied"]}
        audit.record(batch.user, "import.publish", batch.study_id, batch, **counts)


def transcribe(attempt: Attempt, batch: Import) -> None:
    """Also the recordings that it sent again. Their jobs are noted, so that a command can wait for them."""
    with attempt.writing():
        said = Statement.objects.filter(batch=batch).values_list("content", flat=True)
        named = [pk for each in said for pk, values in each["samples"].items() if "recording" in values]
        batch.changes["jobs"] = [job.pk for job in starting.for_import(batch, named)]
        batch.save(update_fields=["changes"])
        attempt.finish()


def _add_covariates(batch: Import) -> list[tuple[int, str]]:
    """Returns the number and the level of each."""
    known, used = Names(batch.study), []
    for name, numeric, level in batch.changes.pop("columns"):
        covariate = known.find("covariate", name)
        if not covariate:
            covariate = batch.study.covariates.create(name=name, numeric=numeric, level=level, from_upload=True)
        batch.study.covariates.filter(pk=covariate.pk).update(level=level)
        used.append((covariate.pk, level))
    return used
