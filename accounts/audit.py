"""The audit trail: who did what to which record, and when. Each event is sealed to the one before it."""

from dataclasses import dataclass
from typing import Final, TypeAlias

from django.db import models, transaction

from accounts.cipher import keyed_hash
from accounts.models import AuditEvent, AuditHead, User
from loquela.errors import UserError

# Whoever runs a command. They pass over roles, but never over consent.
OPERATOR: Final = None
Actor: TypeAlias = User | None
REFUSED = "sign-in.refused"  # by nobody known


@dataclass(frozen=True)
class Verdict:
    events: int  # how many were found intact
    newest: str  # the last intact seal
    fault: str = ""


@transaction.atomic
def record(
    by: Actor, action: str, study_id: int | None = None, subject: models.Model | None = None, **detail: object
) -> None:
    """`detail` holds counts, record numbers and the product's own words, and never a participant's values."""
    head, _ = AuditHead.objects.select_for_update().get_or_create(pk=1)
    event = AuditEvent(user=by, action=action, study_id=study_id, detail=detail)
    if subject is not None:
        event.record_type, event.record_id = subject._meta.model_name or "", subject.pk
        event.site_id = getattr(getattr(subject, "participant", subject), "site_id", None)
        if participant := getattr(subject, "participant_id", None):  # the sample or visit may be deleted later
            event.detail = detail | {"participant": participant}
    event.seal = _seal(event, head.link)
    head.link = _link(event.seal)
    event.save()
    head.save()


def verify(noted: str = "") -> Verdict:
    """Walk the whole chain. A seal `noted` earlier, elsewhere, also exposes a database put back to an older state."""
    head = AuditHead.objects.values_list("link", flat=True).first() or ""
    link, count, newest = "", 0, ""
    reached_head, reached_noted = False, not noted
    for event in AuditEvent.objects.order_by("pk").iterator(5000):
        if event.seal != _seal(event, link):
            return Verdict(count, newest, f"Event {event.pk} was changed, or events just before it were removed.")
        link, count, newest = _link(event.seal), count + 1, event.seal
        reached_head, reached_noted = reached_head or link == head, reached_noted or event.seal == noted
    if not reached_head and (head or count):
        return Verdict(count, newest, "The newest events were removed.")
    return Verdict(count, newest, "" if reached_noted else "No event has the noted seal: the trail was cut back.")


def require_own_keys() -> None:
    """Under another installation's keys, a command would store what nobody can read. One sound seal proves them."""
    link = ""
    events = list(AuditEvent.objects.order_by("pk")[:20])
    for event in events:
        if event.seal == _seal(event, link):
            return
        link = _link(event.seal)
    if len(events) > 1:
        raise UserError(
            "The keys in LOQUELA_HOME/keys are not this database's, so its data cannot be decrypted. Check "
            "LOQUELA_HOME. On a worker's machine, set LOQUELA_WORKER_KEY. If the keys are lost, restore a backup."
        )


def actor_name(by: Actor) -> str:
    return by.email if by else "the server's operator"


def _seal(event: AuditEvent, link: str) -> str:
    subject = (event.study_id, event.site_id, event.record_type, event.record_id)
    return keyed_hash("audit", link, event.time.timestamp(), event.user_id, event.action, subject, event.detail)


def _link(seal: str) -> str:
    """The head holds this and not the seal, so whoever cuts off the newest events cannot mend it without the key."""
    return keyed_hash("audit link", seal)
