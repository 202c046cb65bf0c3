"""The steps of the import job before and after its rows are stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from accounts import audit
from jobs.attempt import Attempt
from studies.importing import completing, copies, ending, preview, staging
from studies.importing.options import Options
from studies.importing.store import STAND_IN
from studies.importing.survey import Survey
from studies.models import Covariate, Import, Recording, Sample


@contextmanager
def surveyed(attempt: Attempt, batch: Import) -> Iterator[Survey]:
    attempt.progress(0, 0, "Reading")
    with staging.reading(batch) as reading:
        site = batch.site.name if batch.site else ""
        yield Survey(batch.study, site, Options.load(batch.options), reading, tick=lambda: attempt.progress(0, 0))


def write_preview(attempt: Attempt, batch: Import) -> None:
    with surveyed(attempt, batch) as survey:
        attempt.progress(0, 0, "Checking")
        batch.report = preview.of(survey)
    with attempt.writing():
        batch.save(update_fields=["report"])
        attempt.finish()


def publish(attempt: Attempt, batch: Import) -> None:
    with attempt.writing():  # first, since a command stops its worker as soon as the job has ended
        batch.uploads.all().delete()
    batch.report["problems"] += map(asdict, copies.of_earlier_imports(batch))
    with attempt.writing():
        completing.apply(batch, batch.report.pop("completions"))
        _pass_recordings(batch)
        for pk, level in batch.changes["covariates"]:
            Covariate.objects.filter(pk=pk).update(level=level)
        batch.published, batch.personal = True, bool(batch.report["problems"])
        batch.save(update_fields=["published", "personal", "report", "changes"])
        ending.drop_files(batch)
        audit.record(batch.user, "import.publish", batch.study_id, batch, samples=batch.report["samples"])
        attempt.finish()


def _pass_recordings(batch: Import) -> None:
    """To the transcripts that came earlier without them."""
    stand_ins = Sample.objects.filter(batch=batch, fingerprint__startswith=STAND_IN)
    for pk, fingerprint in Recording.objects.filter(sample__in=stand_ins).values_list("pk", "sample__fingerprint"):
        if sample := Sample.objects.filter(pk=int(fingerprint.removeprefix(STAND_IN)), recording=None).first():
            Recording.objects.filter(pk=pk).update(sample=sample)
            batch.changes.setdefault("recordings", []).append(pk)
    stand_ins.delete()
