"""Erase a participant, keep them out afterwards, and certify it."""

from datetime import datetime
from typing import Any

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from accounts import audit
from accounts.audit import Actor
from accounts.models import User
from jobs.batches import batched
from studies.consent import ledger
from studies.erasure import other_ids
from studies.exports import log
from studies.maintenance.compaction import compact
from studies.models import Erasure, Participant, Site, Study
from studies.models.people import Alias
from studies.trail import events

PLAINER = {
    "members": "places in runs",
    "run participants": "places in runs",
    "cached values": "cached measures",
    "listed terms": "redaction list entries",
}


def erase(participant: Participant, by: Actor) -> Erasure:
    erasure = Erasure(
        study=participant.study,
        site=participant.site,
        code=participant.code,
        local_id_hash=participant.local_id_hash,
        id_key=participant.id_key,
        user=by,
        exports=log.history(participant),
    )
    blocks = other_ids.blocks(participant, by)
    ledger.add_erasure(participant, erasure, blocks)
    erasure = _carry_out(erasure, participant)
    for block in blocks:
        _carry_out(block)
    erasure.compacted = compact()
    return erasure


def replay_ledger() -> int:
    """Apply the erasures and withdrawals that the database lacks. Returns their number; a second call finds none."""
    ledger.reconcile()
    applied = 0
    for study, entries in ledger.entries().items():
        done = set(study.erasures.values_list("local_id_hash", flat=True))
        applied += sum(_finish(study, e) for e in entries if e.action == ledger.ERASED and e.id_hash not in done)
        for lost in batched(ledger.LostWithdrawals(study, entries).entries):
            applied += ledger.repeat_withdrawals(study, list(_named_by(study, lost)))
    if applied:
        audit.record(audit.OPERATOR, "ledger.replay", entries=applied)
    if Erasure.objects.filter(compacted=False).exists():
        compact()
    return applied


def _named_by(study: Study, entries: list[ledger.Entry]) -> QuerySet[Participant]:
    """Their id may have been corrected after the backup was made, or they may have been given another code."""
    codes, hashes = [entry.code for entry in entries], [entry.id_hash for entry in entries]
    named = Q(code__in=codes) | Q(local_id_hash__in=hashes)
    return study.participants.filter(named | Q(pk__in=Alias.objects.filter(named).values("participant")))


def _finish(study: Study, entry: ledger.Entry) -> bool:
    people = list(_named_by(study, [entry]))
    site = study.sites.filter(pk=entry.site).first() or (people[0].site if people else None)
    if site is None:
        return False
    erasure = Erasure(
        study=study,
        site=site,
        code=entry.code,
        local_id_hash=entry.id_hash,
        id_key=entry.id_key,
        time=datetime.fromisoformat(entry.time),
        user=User.objects.filter(pk=entry.user or 0).first(),
        exports=entry.exports,
        other_id=entry.other_id and not people,
    )
    _carry_out(erasure, *people)
    return True


def _carry_out(erasure: Erasure, *people: Participant) -> Erasure:
    """Whoever comes second, as a start does that meets an erasure under way, gets the first one's certificate."""
    from studies.erasure import purging  # loads every file reader, and each command imports this module

    uploads = [batch for person in people for batch in purging.uploads_holding(person)]  # slow, so before the lock
    with transaction.atomic():
        Site.objects.select_for_update(no_key=True).get(pk=erasure.site_id)
        if earlier := Erasure.objects.filter(local_id_hash=erasure.local_id_hash).first():
            return earlier
        erasure.save()
        for person in people:
            audit.record(erasure.user, "participant.erase", person.study_id, person, certificate=erasure.pk)
            erasure.events += events.about(person).values_list("pk", flat=True)
            erasure.removed = purging.purge(person, uploads)
        erasure.save()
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
