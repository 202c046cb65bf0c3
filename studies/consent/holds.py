"""After a restore that may have missed withdrawals, a study is not used until an administrator has confirmed them."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from loquela.errors import UserError
from studies.models import Study
from studies.models.consent import RestoreHold


class OnHold(UserError):
    def __init__(self, hold: RestoreHold) -> None:
        self.hold = hold
        super().__init__(
            f"This study was restored from a backup of {day(hold.since)}, and cannot be analysed or exported yet. "
            "An administrator must record every withdrawal and erasure since then, and confirm this on the study's "
            f"page or with `loquela confirm_withdrawals {hold.study.slug}`."
        )


def day(moment: datetime) -> str:
    local = timezone.localtime(moment)
    return f"{local.day} {local:%B %Y}"


def place(since: datetime) -> None:
    """On every study. An earlier hold stands."""
    for study in Study.objects.all():
        RestoreHold.objects.get_or_create(study=study, defaults={"since": since})


def require_none(study: Study | int) -> None:
    if hold := RestoreHold.objects.filter(study=study).first():
        raise OnHold(hold)


@transaction.atomic
def release(study: Study, by: Actor) -> bool:
    """Says whether there was a hold."""
    hold = RestoreHold.objects.select_for_update().filter(study=study).first()
    if hold is None:
        return False
    hold.delete()
    audit.record(by, "restore.confirm", study.pk, since=day(hold.since))
    return True
