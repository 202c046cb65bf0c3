"""Who took whose data."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.audit import Actor
from studies.models import Export, Participant, Study


@transaction.atomic
def record(study: Study, people: QuerySet[Participant], by: Actor, kind: str, purposes: Iterable[str] = ()) -> Export:
    """Call before the first byte leaves. `kind` says what it is, in the product's words: "Measures (pos)"."""
    ids = list(people.values_list("pk", flat=True))
    export = Export.objects.create(study=study, user=by, kind=kind, purposes=list(map(str, purposes)), size=len(ids))
    link = Export.participants.through
    link.objects.bulk_create((link(export=export, participant_id=pk) for pk in ids), batch_size=5000)
    audit.record(by, "export", study.pk, export, kind=kind, participants=len(ids))
    return export


def history(participant: Participant) -> list[dict[str, Any]]:
    exports = participant.exports.order_by("pk").values_list("user", "kind", "time")
    return [{"user": user, "kind": kind, "time": time.isoformat()} for user, kind, time in exports]
