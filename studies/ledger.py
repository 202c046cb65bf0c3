"""Withdrawals and erasures, kept beside the keys and outside backups, so that a restore cannot undo them.

One JSON object a line, only ever appended. It names people by their code and their id's keyed hash.
An entry is on disk before the database changes: after a crash, the ledger errs towards the participant.
"""

import json
import os
import uuid
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from filelock import FileLock

from accounts import audit
from accounts.models import User
from jobs.refusal import Refusal
from studies import purging
from studies.models import ConsentEvent, Erasure, Participant, Study

Entry = dict[str, Any]
ERASED = "erased"


def add_withdrawal(participant: Participant, action: str, purposes: list[str], day: date, by_proxy: bool) -> str:
    """A refusal too. Returns the entry's id."""
    return _append(participant, action=str(action), purposes=purposes, date=day.isoformat(), by_proxy=by_proxy)


def add_erasure(participant: Participant, erasure: Erasure) -> None:
    _append(participant, action=ERASED, time=erasure.time.isoformat(), user=erasure.user_id, exports=erasure.exports)


def replay() -> int:
    """Apply whatever the database lacks. Returns the number of entries applied; a second call applies none."""
    applied = 0
    for study in Study.objects.all():
        applied += sum(_erase(study, entry) for entry in _entries(study) if entry["action"] == ERASED)
        applied += repeat_withdrawals(study, study.participants.all())
    if applied:
        audit.record(audit.OPERATOR, "ledger.replay", entries=applied)
    if Erasure.objects.filter(compacted=False).exists():
        purging.compact()
    return applied


@transaction.atomic
def repeat_withdrawals(study: Study, people: QuerySet[Participant]) -> int:
    entries = [entry for entry in _entries(study) if entry["action"] != ERASED]
    if not entries:
        return 0
    by_code, by_hash = dict(people.values_list("code", "pk")), dict(people.values_list("local_id_hash", "pk"))
    events = ConsentEvent.objects.filter(participant__study=study).exclude(ledger_entry="")
    known = set(events.values_list("ledger_entry", flat=True))
    lacking = [
        (pk, entry)
        for entry in entries
        if entry["id"] not in known and (pk := by_code.get(entry["code"]) or by_hash.get(entry["id_hash"]))
    ]
    ConsentEvent.objects.bulk_create(
        ConsentEvent(
            participant_id=pk,
            purpose=purpose,
            action=entry["action"],
            date=entry["date"],
            by_proxy=entry["by_proxy"],
            ledger_entry=entry["id"],
        )
        for pk, entry in lacking
        for purpose in entry["purposes"]
    )
    return len(lacking)


@transaction.atomic
def _erase(study: Study, entry: Entry) -> bool:
    # Their id may have been corrected after the backup was made, or they may have been given another code.
    found = list(study.participants.filter(Q(code=entry["code"]) | Q(local_id_hash=entry["id_hash"])))
    site = study.sites.filter(pk=entry["site"]).first() or (found[0].site if found else None)
    if site is None:
        return False
    certificate = {
        "study": study,
        "site": site,
        "code": entry["code"],
        "time": datetime.fromisoformat(entry["time"]),
        "user": User.objects.filter(pk=entry["user"] or 0).first(),
        "exports": entry["exports"],
    }
    erasure, new = Erasure.objects.get_or_create(local_id_hash=entry["id_hash"], defaults=certificate)
    for participant in found:
        erasure.removed, erasure.compacted = purging.purge(participant), False
        erasure.save()
    return new or bool(found)


def _path() -> Path:
    return settings.KEYS / "ledger.jsonl"


def _identity(study: Study) -> str:
    """After a restore, a study's number may be given to another study."""
    return f"{study.pk}/{study.created.astimezone(UTC).isoformat(timespec='milliseconds')}"


def _append(participant: Participant, **facts: Any) -> str:
    entry = {
        "id": uuid.uuid4().hex,
        "study": _identity(participant.study),
        "site": participant.site_id,
        "code": participant.code,
        "id_hash": participant.local_id_hash,
        **facts,
    }
    with FileLock(settings.KEYS / "ledger.lock"), _path().open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        if file.read() not in (b"", b"\n"):  # a crash cut the last entry short, so it never took effect
            file.truncate(_path().read_bytes().rfind(b"\n") + 1)
        file.write(json.dumps(entry).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
    return entry["id"]


def _entries(study: Study) -> list[Entry]:
    *lines, _unfinished = (_path().read_bytes() if _path().exists() else b"").split(b"\n")
    try:
        entries = [json.loads(line) for line in lines]
    except ValueError:
        raise Refusal(f"{_path()} is damaged. Restore it from your copy of the keys.") from None
    identity = _identity(study)
    return [entry for entry in entries if entry["study"] == identity]
