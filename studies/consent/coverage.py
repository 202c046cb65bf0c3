"""Whose consent is held, missing or about to expire, site by site."""

import datetime
from collections import Counter
from typing import Any, NamedTuple

from django.db import models
from django.db.models import QuerySet
from django.utils import timezone

from studies import consent
from studies.models import Participant, Purpose, Recording, Site
from studies.storage.page_cache import cached_until_write

SOON = datetime.timedelta(days=60)


class State(models.TextChoices):
    HELD = "held"
    EXPIRING = "expiring", "Expires soon"
    EXPIRED = "expired"
    MISSING = "missing", "Not recorded"
    REFUSED = "refused"
    WITHDRAWN = "withdrawn"


class Standing(NamedTuple):
    code: str
    site: int
    purpose: Purpose
    state: State
    expires: datetime.date | None
    pressing: bool  # someone should ask: it lapses, or the study has data that it may not use without it


@cached_until_write(8)
def standings(people: QuerySet[Participant]) -> list[Standing]:
    """One for each person and purpose."""
    events = consent.standing().filter(participant__in=people)
    rows = events.values_list("participant", "purpose", "action", "expires")
    by_key = {(pk, purpose): (action, expires) for pk, purpose, action, expires in rows}
    heard = Recording.objects.filter(sample__participant__in=people).values_list("sample__participant", flat=True)
    recorded, today, made = set(heard), timezone.localdate(), []
    for pk, code, site in people.order_by("code").values_list("pk", "code", "site"):
        for purpose in Purpose:
            action, expires = by_key.get((pk, purpose), (State.MISSING, None))
            state = _given(expires, today) if action == consent.Action.GIVEN else State(action)
            needed = purpose == Purpose.ANALYSIS or (purpose == Purpose.VOICE and pk in recorded)
            pressing = state in (State.EXPIRING, State.EXPIRED) or (state == State.MISSING and needed)
            made.append(Standing(code, site, purpose, state, expires, pressing))
    return made


@cached_until_write(8)
def listed(people: QuerySet[Participant], **wanted: str) -> list[Standing]:
    """Those with this site, purpose or state. If none is asked for, those to follow up, the most urgent first."""
    if wanted:
        return [s for s in standings(people) if all(str(getattr(s, name)) == value for name, value in wanted.items())]
    return sorted((each for each in standings(people) if each.pressing), key=lambda each: str(each.expires or ""))


@cached_until_write(8)
def by_site(people: QuerySet[Participant], sites: list[Site]) -> list[dict[str, Any]]:
    counts = Counter((each.site, each.purpose, each.state) for each in standings(people))
    sizes = Counter(each.site for each in standings(people) if each.purpose == Purpose.ANALYSIS)

    def cell(site: int, purpose: Purpose) -> dict[str, Any]:
        held = counts[site, purpose, State.HELD] + counts[site, purpose, State.EXPIRING]
        others = [(state, n) for state in State if state != State.HELD and (n := counts[site, purpose, state])]
        return {"purpose": purpose, "held": held, "share": held / max(sizes[site], 1), "others": others}

    return [{"site": site, "size": sizes[site.pk], "cells": [cell(site.pk, p) for p in Purpose]} for site in sites]


def _given(expires: datetime.date | None, today: datetime.date) -> State:
    if expires is None or expires > today + SOON:
        return State.HELD
    return State.EXPIRED if expires < today else State.EXPIRING
