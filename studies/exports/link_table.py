"""The table that links participants' codes to their sites' own ids."""

from typing import Any

from django.db.models import QuerySet

from accounts.audit import Actor
from studies.exports import log
from studies.models import Participant, Study

KIND = "Codes with the sites' own ids"


def export(study: Study, people: QuerySet[Participant], by: Actor) -> list[list[Any]]:
    """`people` are those whose identifiers the taker may see."""
    log.record(study, people, by, KIND)
    rows = people.order_by("site__name", "code").values_list("code", "site__name", "local_id")
    return [["participant", "site", "site_id"], *map(list, rows)]
