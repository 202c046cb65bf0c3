"""The audit trail: who did what to which record, and when."""

from typing import Final, TypeAlias

from django.db import models, transaction

from accounts.cipher import keyed_hash
from accounts.models import AuditEvent, AuditHead, User

# Whoever runs a command. They pass over roles, but never over consent.
OPERATOR: Final = None
Actor: TypeAlias = User | None


@transaction.atomic
def record(
    by: Actor, action: str, study_id: int | None = None, subject: models.Model | None = None, **detail: object
) -> None:
    """`detail` holds counts, record numbers and the product's own words, never what a user typed."""
    head, _ = AuditHead.objects.select_for_update().get_or_create(pk=1)
    event = AuditEvent(user=by, action=action, study_id=study_id, detail=detail)
    if subject is not None:
        event.record_type, event.record_id = subject._meta.model_name or "", subject.pk
    head.seal = event.seal = seal(event, head.seal)
    event.save()
    head.save()


def actor_name(by: Actor) -> str:
    return by.email if by else "the server's operator"


def seal(event: AuditEvent, previous: str) -> str:
    subject = (event.study_id, event.record_type, event.record_id)
    return keyed_hash("audit", previous, event.time.timestamp(), event.user_id, event.action, subject, event.detail)
