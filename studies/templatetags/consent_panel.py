from typing import Any

from django import template

from studies.access import Right
from studies.consent import coverage
from studies.models import Participant

register = template.Library()


@register.inclusion_tag("privacy/panel.html", takes_context=True)
def consent_panel(context: Any, participant: Participant) -> dict[str, Any]:
    access = context["access"]
    events = participant.consent_events.published().select_related("form").order_by("attested", "-date", "-pk")
    standings = coverage.standings(Participant.objects.filter(pk=participant.pk))
    return {
        "slug": access.study.slug,
        "code": participant.code,
        "standings": standings,
        "any_held": any(each.state in (coverage.State.HELD, coverage.State.EXPIRING) for each in standings),
        "identified": access.may(Right.CONTRIBUTE, participant.site_id),
        "managed": access.may(Right.MANAGE, participant.site_id),
        "events": events,
    }
