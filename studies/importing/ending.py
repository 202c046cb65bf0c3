"""However an import ends, its files go, and with them whatever it knew of people."""

from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta

from django.apps import apps
from django.db import transaction
from django.db.models import ProtectedError, Q, RestrictedError
from django.utils import timezone

from jobs.batches import batched
from studies.importing.options import Options
from studies.models import ConsentEvent, Import, Participant, Recording, Sample, Visit

PREVIEW_HOURS = 12
PROBLEM_DAYS = 30  # problems name files and quote values


def drop_files(batch: Import) -> None:
    batch.uploads.all().delete()
    batch.options = asdict(Options.load(batch.options).impersonal())
    batch.save(update_fields=["options"])


def abandon(batch: Import) -> None:
    """End an import that is not published."""
    remove_rows(batch)
    drop_files(batch)
    Import.objects.filter(pk=batch.pk).update(personal=False)


def remove_rows(batch: Import) -> None:
    for part in batched(batch.changes.get("recordings", [])):
        Recording.objects.filter(pk__in=part).delete()
    for model in (Sample, ConsentEvent, Visit, Participant):
        for part in batched(list(model.objects.filter(batch=batch).values_list("pk", flat=True))):
            model.objects.filter(pk__in=part).only("pk").delete()
    for label, pk in batch.changes.get("added", []):
        with suppress(RestrictedError, ProtectedError):  # someone has put it to use since
            apps.get_model(label).objects.filter(pk=pk).delete()
    batch.report, batch.changes = {}, {}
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
        report = batch.report | {"problems": [], "files": []}
        listing.filter(pk=batch.pk).update(report=report, personal=False)
