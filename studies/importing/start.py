"""What a user can do to an import: start it, preview it again, confirm it, drop it, undo it."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import IO

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from jobs import queue
from loquela.errors import UserError
from studies.formats.values.mapping import Mapping
from studies.importing import ending, staging
from studies.importing.options import Options
from studies.models import Import, Site, Study

Step = Import.Step


def start(
    study: Study,
    site: Site | None,
    files: Iterable[tuple[str, IO[bytes]]],
    options: Options,
    by: Actor,
    *,
    preview: bool = False,
) -> Import:
    """Encrypt the files into the store and queue their import, or only its preview."""
    if preview:
        options = replace(options, remembered=remembered(study, site))
    return send(announce(study, site, options, by), files, preview=preview)


def announce(study: Study, site: Site | None, options: Options, by: Actor) -> Import:
    """The first half of `start`. From now on, others can see that the study is in use."""
    return Import.objects.create(study=study, site=site, user=by, options=asdict(options))


def send(batch: Import, files: Iterable[tuple[str, IO[bytes]]], *, preview: bool = False) -> Import:
    try:
        staging.stage(batch, files)
        with transaction.atomic():
            _queue(batch, Step.PREVIEW if preview else Step.IMPORT)
            audit.record(batch.user, "import.start", batch.study_id, batch)
    except BaseException:
        batch.delete()
        raise
    return batch


def remembered(study: Study, site: Site | None) -> Mapping:
    """The mapping of the site's last import through the page."""
    if site is None and study.sites.count() > 1:  # the last one may have come from any of them
        return Mapping()
    last = study.imports.filter(site=site, published=True).exclude(user=None).order_by("pk").last()
    return Options.load(last.options).remembered if last else Mapping()


@transaction.atomic
def proceed(batch: Import, options: Options, site: Site | None, by: Actor, *, confirmed: bool) -> None:
    """From a preview to the import, or to another preview."""
    batch = _locked(batch)
    if not batch.awaits_confirmation:
        raise UserError("This upload is no longer waiting to be confirmed.")
    batch.options, batch.site, batch.report = asdict(options), site, {}
    batch.save(update_fields=["options", "site", "report"])
    _queue(batch, Step.IMPORT if confirmed else Step.PREVIEW)
    if confirmed:
        audit.record(by, "import.confirm", batch.study_id, batch)


@transaction.atomic
def cancel(batch: Import, by: Actor) -> None:
    batch = _locked(batch)
    assert batch.job
    if batch.awaits_confirmation:
        ending.abandon(batch)
    elif batch.step != Step.UNDO and not batch.published:
        queue.cancel(batch.job)
    audit.record(by, "import.cancel", batch.study_id, batch)


@transaction.atomic
def undo(batch: Import, by: Actor) -> None:
    batch = _locked(batch)
    if not batch.can_be_undone:
        raise UserError("Only a finished import can be undone.")
    _queue(batch, Step.UNDO)
    audit.record(by, "import.undo", batch.study_id, batch)


def _locked(batch: Import) -> Import:
    return Import.objects.select_for_update().get(pk=batch.pk)


def _queue(batch: Import, step: Step) -> None:
    # One import writes to a study at a time, so that two cannot both make the same participant.
    lock = "" if step == Step.PREVIEW else f"import:{batch.study_id}"
    batch.step, batch.job = step, queue.enqueue("import", batch.study_id, lock=lock, batch=batch.pk)
    batch.save(update_fields=["step", "job"])
