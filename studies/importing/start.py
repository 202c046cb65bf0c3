from collections.abc import Iterable
from dataclasses import asdict
from typing import IO

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from jobs import queue
from studies.importing.options import Options
from studies.models import Import, Site, Study, Upload


def start(
    study: Study, site: Site | None, files: Iterable[tuple[str, IO[bytes]]], options: Options, by: Actor
) -> Import:
    """Encrypt the files into the store and queue their import."""
    batch = Import.objects.create(study=study, site=site, user=by, options=asdict(options))
    try:
        for name, file in files:
            upload = Upload.objects.create(batch=batch, name=name)
            upload.write(file)
            upload.save(update_fields=["size"])
        with transaction.atomic():
            # One import at a time in a study, so that two cannot both make the same participant.
            batch.job = queue.enqueue("import", study.pk, lock=f"import:{study.pk}", batch=batch.pk)
            batch.save(update_fields=["job"])
            audit.record(by, "import.start", study.pk, batch)
    except BaseException:
        batch.delete()
        raise
    return batch
