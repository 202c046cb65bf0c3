"""However an import ends, its files go, and with them whatever it knew of people."""

from dataclasses import asdict
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from jobs.batches import batched
from studies.corrections import names
from studies.importing.options import Options
from studies.models import ConsentEvent, Import, Participant, Sample, Visit
from studies.models.people import Statement
from studies.models.samples import SpareRecording, SpareText

PREVIEW_HOURS = 12
PROBLEM_DAYS = 30  # problems name files and quote values
_OF_MANY_PEOPLE = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sav", ".dta", ".jsonl", ".zip", " more")


def drop_files(batch: Import) -> None:
    batch.uploads.all().delete()
    batch.options = asdict(Options.load(batch.options).impersonal())
    batch.save(update_fields=["options"])


def abandon(batch: Import, keep: tuple[str, ...] = ()) -> None:
    """End an import that is not published. `keep` names the notes that its job still needs."""
    remove_rows(batch, keep)
    drop_files(batch)
    # Its people can no longer be erased, so no name of theirs may stay.
    impersonal = [name for name in batch.file_names if name.lower().endswith(_OF_MANY_PEOPLE)]
    Import.objects.filter(pk=batch.pk).update(personal=False, file_names=impersonal)
    if batch.step != Import.Step.PREVIEW:
        names.prune(batch.study)


def remove_rows(batch: Import, keep: tuple[str, ...] = ()) -> None:
    for model in (SpareRecording, SpareText, Statement, Sample, ConsentEvent, Visit, Participant):
        for part in batched(list(model.objects.filter(batch=batch).values_list("pk", flat=True))):
            rows = model.objects.filter(pk__in=part)
            (rows if model is SpareRecording else rows.only("pk")).delete()
    batch.report, batch.changes = {}, {name: batch.changes[name] for name in keep if name in batch.changes}
    batch.save(update_fields=["report", "changes"])


def expire() -> None:
    """Drop previews that nobody confirmed, uploads that were cut off, and old lists of problems."""
    now = timezone.now()
    stale = Import.objects.filter(created__lt=now - timedelta(hours=PREVIEW_HOURS), personal=True)
    for pk in stale.filter(Q(job=None) | Q(step=Import.Step.PREVIEW)).values_list("pk", flat=True):
        with transaction.atomic():
            batch = Import.objects.select_for_update().get(pk=pk)
            if not batch.job or (batch.step == Import.Step.PREVIEW and not batch.job.active):
                abandon(batch)
    listing = Import.objects.filter(personal=True, published=True)
    for batch in listing.filter(created__lt=now - timedelta(days=PROBLEM_DAYS)):
        report = batch.report | {"problems": [], "files": [], "changes": []}
        listing.filter(pk=batch.pk).update(report=report, personal=False)
