"""Erase a participant, keep them out afterwards, and certify it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import connection, transaction

from accounts import audit
from accounts.audit import Actor
from accounts.models import User
from jobs.batches import batched
from jobs.refusal import Refusal
from studies import exporting, ledger, purging
from studies.models import Erasure, Participant

PLAINER = {"members": "places in runs", "cached values": "cached measures", "listed terms": "redaction list entries"}


def erased(id_hashes: Iterable[str]) -> set[str]:
    """Those of these `id_hash` values that belong to erased participants, who may not be added again."""
    found = set[str]()
    for part in batched(id_hashes):
        found.update(Erasure.objects.filter(local_id_hash__in=part).values_list("local_id_hash", flat=True))
    return found


def erase(participant: Participant, by: Actor) -> Erasure:
    with transaction.atomic():
        if not Participant.objects.select_for_update().filter(pk=participant.pk):
            raise Refusal("This participant has already been erased.")
        erasure = Erasure(
            study=participant.study,
            site=participant.site,
            code=participant.code,
            local_id_hash=participant.local_id_hash,
            user=by,
            exports=exporting.history(participant),
        )
        erasure.removed = purging.purge(participant)
        erasure.save()
        ledger.add_erasure(participant, erasure)
        audit.record(by, "participant.erase", participant.study_id, participant, certificate=erasure.pk)
    erasure.compacted = purging.compact()
    return erasure


def certificate(erasure: Erasure) -> dict[str, Any]:
    """What the page and the command both say."""
    users = User.objects.in_bulk({export["user"] for export in erasure.exports} - {None})
    exports = [
        {
            "by": audit.actor_name(users.get(export["user"])),
            "kind": export["kind"],
            "time": datetime.fromisoformat(export["time"]),
        }
        for export in erasure.exports
    ]
    if erasure.compacted:
        storage = "The database's file was rewritten and its log emptied."
    elif connection.vendor == "sqlite":
        storage = "The database was busy, so encrypted remnants may lie in its file until `loquela compact` is run."
    else:
        storage = "Encrypted remnants lie in PostgreSQL's old pages and logs until it reuses them."
    return {
        "erasure": erasure,
        "by": audit.actor_name(erasure.user),
        "removed": sorted((PLAINER.get(kind, kind), count) for kind, count in erasure.removed.items()),
        "exports": exports,
        "storage": storage,
    }
