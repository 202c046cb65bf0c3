"""Withdrawals and erasures, kept beside the keys, so that a restore cannot undo them.

One JSON object a line, only ever appended. It names people by their code and by keyed hashes of their id.
An entry is on disk before the database changes, and every start applies what a crash left undone.
The database has a copy, which goes into backups, and is all that a worker on another machine has.
"""

import json
import os
import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, date
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from filelock import FileLock

from accounts import keyring
from loquela.errors import UserError
from studies.models import ConsentEvent, Erasure, Participant, Study
from studies.models.consent import LedgerEntry
from studies.models.people import Alias, id_hash, id_key
from studies.participants import identity

FILE = "ledger.jsonl"
ERASED = "erased"


@dataclass(frozen=True)
class Entry:
    id: str
    study: str
    site: int
    code: str
    id_hash: str
    action: str  # ERASED, or what became of consent
    id_key: str = ""  # release 0.1.0 did not write it
    other_ids: list[dict[str, Any]] = field(default_factory=list)  # as of a record that was merged into theirs
    other_id: bool = False  # whether this entry stands for one of those
    # Of a withdrawal or a refusal:
    purposes: list[str] = field(default_factory=list)
    date: str = ""
    by_proxy: bool = False
    # Of an erasure:
    time: str = ""
    user: int | None = None
    exports: list[dict[str, Any]] = field(default_factory=list)

    @property
    def line(self) -> str:
        return json.dumps(asdict(self))


def add_withdrawal(participant: Participant, action: str, purposes: list[str], day: date, by_proxy: bool) -> str:
    """A refusal too. Returns the entry's id."""
    facts = {"action": str(action), "purposes": purposes, "date": day.isoformat(), "by_proxy": by_proxy}
    return _append(participant, participant.aliases.all(), **facts)


def add_erasure(participant: Participant, erasure: Erasure, blocks: Iterable[Erasure] = ()) -> None:
    facts = {"time": erasure.time.isoformat(), "user": erasure.user_id, "exports": erasure.exports}
    _append(participant, blocks, action=ERASED, **facts)


def entries() -> dict[Study, list[Entry]]:
    """Those of the studies that the database has."""
    written = (_in_file() | _in_database()).values()
    studies = {_name_of(study): study for study in Study.objects.all()} if written else {}
    by_study: dict[Study, list[Entry]] = defaultdict(list)
    for entry in written:
        if entry.study in studies:
            by_study[studies[entry.study]] += [
                entry,
                *(replace(entry, other_id=True, **ids) for ids in entry.other_ids),
            ]
    return by_study


def reconcile() -> None:
    """Give the file and the database each what only the other has."""
    if keyring.WORKER_KEY:
        return
    copied, filed = _in_database(), _in_file()  # in this order, since a new entry reaches the file first
    _add_to_file([entry for entry in copied.values() if entry.id not in filed])
    if uncopied := [entry for entry in filed.values() if entry.id not in copied]:
        studies = set(map(_name_of, Study.objects.all()))
        _add_to_database([entry for entry in uncopied if entry.study in studies])


def file_lacks_entries() -> bool:
    return bool(_in_database().keys() - _in_file().keys())


class LostWithdrawals:
    """The withdrawals and refusals that the database lacks, as after a crash or the restore of an older backup."""

    def __init__(self, study: Study, written: Iterable[Entry]) -> None:
        events = ConsentEvent.objects.filter(participant__study=study).exclude(ledger_entry="")
        known = set(events.values_list("ledger_entry", flat=True))
        erased = set(study.erasures.values_list("code", flat=True))
        self.entries = [e for e in written if e.action != ERASED and e.id not in known and e.code not in erased]

    @classmethod
    def of(cls, study: Study) -> "LostWithdrawals":
        return cls(study, entries()[study])

    def about(self, site: int, local_id: str, code: str = "") -> list[Entry]:
        if not self.entries:
            return []
        key, hashes = id_key(site, local_id), {id_hash(site, local_id)}
        if not all(entry.id_key for entry in self.entries):
            hashes = identity.possible_hashes(site, local_id)
        return [e for e in self.entries if e.code == code or e.id_key == key or e.id_hash in hashes]


@transaction.atomic
def repeat_withdrawals(study: Study, people: Iterable[Participant]) -> int:
    """Record the lost withdrawals of these people. Returns how many there were."""
    lost = LostWithdrawals.of(study)
    pairs = [(person, entry) for person in people for entry in lost.about(person.site_id, person.local_id, person.code)]
    ConsentEvent.objects.bulk_create(
        ConsentEvent(
            participant=person,
            purpose=purpose,
            action=entry.action,
            date=entry.date,
            by_proxy=entry.by_proxy,
            ledger_entry=entry.id,
        )
        for person, entry in pairs
        for purpose in entry.purposes
    )
    return len(pairs)


def _path() -> Path:
    return settings.KEYS / FILE


def _name_of(study: Study) -> str:
    """After a restore, a study's number may be given to another study."""
    return f"{study.pk}/{study.created.astimezone(UTC).isoformat(timespec='milliseconds')}"


def _append(participant: Participant, others: Iterable[Alias | Erasure], **facts: Any) -> str:
    entry = Entry(
        id=uuid.uuid4().hex,
        study=_name_of(participant.study),
        site=participant.site_id,
        code=participant.code,
        id_hash=participant.local_id_hash,
        id_key=participant.id_key,
        other_ids=[{"site": o.site_id, "code": o.code, "id_hash": o.local_id_hash, "id_key": o.id_key} for o in others],
        **facts,
    )
    if not keyring.WORKER_KEY:
        _add_to_file([entry])
    _add_to_database([entry])
    return entry.id


def _in_file() -> dict[str, Entry]:
    *lines, _unfinished = (_path().read_bytes() if _path().exists() else b"").split(b"\n")
    try:
        return _by_id(lines)
    except (ValueError, TypeError):
        raise UserError(f"{_path()} is damaged. Move it away, and it is written again from the database.") from None


def _in_database() -> dict[str, Entry]:
    return _by_id(LedgerEntry.objects.values_list("line", flat=True))


def _by_id(lines: Iterable[str | bytes]) -> dict[str, Entry]:
    parsed = (Entry(**json.loads(line)) for line in lines)
    return {entry.id: entry for entry in parsed}


def _add_to_file(new: list[Entry]) -> None:
    if not new:
        return
    with FileLock(settings.KEYS / "ledger.lock"), _path().open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        if file.read() not in (b"", b"\n"):  # a crash cut the last entry short, so it never took effect
            file.truncate(_path().read_bytes().rfind(b"\n") + 1)
        file.writelines(f"{entry.line}\n".encode() for entry in new)
        file.flush()
        os.fsync(file.fileno())


def _add_to_database(new: list[Entry]) -> None:
    rows = [LedgerEntry(id=entry.id, line=entry.line) for entry in new]
    LedgerEntry.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)
