"""The counts on a study's first page."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from studies import consent
from studies.access import Access, Right
from studies.exports import crosstab
from studies.exports.crosstab import ALL
from studies.exports.fields import OLDEST
from studies.models import Group, Participant, Purpose, Site
from studies.palette import colour
from studies.storage import page_cache


@dataclass(frozen=True)
class Line:
    label: Any
    cells: list[Any]


def overview(access: Access) -> dict[str, Any]:
    sites = list(access.sites(Right.VIEW))
    masked = not all(access.may(Right.ROWS, site.pk) for site in sites)
    people, samples = access.participants(Right.VIEW), access.samples(Right.VIEW)
    counts = crosstab.with_totals(page_cache.tally(people, "site", "group", "gender"), masked=masked)
    groups: list[Group | None] = [group for group in access.study.groups.all() if (ALL, group.pk, ALL) in counts]
    if (ALL, None, ALL) in counts:
        groups.append(None)
    genders = sorted({str(key[2]) for key in counts} - {ALL}, key=lambda gender: (not gender, gender))
    tellers = page_cache.tally(samples, "story", "participant__group", counted="participant")
    stories = [(story.pk, story.name) for story in access.study.stories.all()] + [(None, "No story")]

    def site_line(site: Site | None) -> Line:
        pk = site.pk if site else ALL
        cells = [counts.get((pk, group and group.pk, gender), 0) for group in groups for gender in genders]
        return Line(site or "All sites", [*cells, counts.get((pk, ALL, ALL), 0)])

    def coverage(story: int | None, group: Group | None) -> dict[str, Any]:
        key = group and group.pk
        count, size = tellers.get((story, key), 0), counts[ALL, key, ALL]
        if size is None or (
            masked and crosstab.with_totals({(0,): count, (1,): size - count}, masked=True)[0,] is None
        ):
            return {"count": None}
        return {"count": count, "size": size, "share": count / size, "colour": colour(group.position if group else -1)}

    consenting = people.filter(consent.holding(Purpose.ANALYSIS))
    return {
        "any": bool(counts),
        "masked": masked,
        "participants": counts.get((ALL, ALL, ALL), 0),
        "samples": page_cache.count(samples),
        "consenting": None if masked else page_cache.count(consenting),
        "sites": sites,
        "groups": groups,
        "genders": genders,
        "by_site": [site_line(site) for site in sites],
        "all_sites": site_line(None) if len(sites) > 1 else None,
        "ages": _ages_by_group(people, groups, masked=masked),
        "by_story": [
            Line(name, [coverage(story, group) for group in groups])
            for story, name in stories
            if story or any(key[0] is None for key in tellers)
        ],
    }


@dataclass(frozen=True)
class Ages:
    """One group's. The ends of its bar are shares of the way from the study's youngest to its oldest."""

    group: Group | None
    people: int
    mean: float
    sd: float | None
    span: tuple[float, float] | None  # the youngest and the oldest, for those who may see single people
    bar: tuple[float, float]  # its start and its length
    colour: str


@page_cache.cached_until_write(64)
def _ages_by_group(people: QuerySet[Participant], groups: list[Group | None], *, masked: bool) -> list[Ages]:
    known = list(people.filter(age__isnull=False).values_list("group", "age"))
    ages = {group: np.array([age for pk, age in known if pk == (group and group.pk)]) for group in groups}
    shown = crosstab.with_totals({(group,): len(own) for group, own in ages.items()}, masked=masked)
    ages = {group: np.minimum(own, OLDEST) for group, own in ages.items() if shown[group,]}
    # Without the right to see single people, the bar spans a standard deviation on each side.
    ends = {
        group: (own.mean() - own.std(), own.mean() + own.std()) if masked else (own.min(), own.max())
        for group, own in ages.items()
    }
    first = min((low for low, _ in ends.values()), default=0)
    whole = max((high for _, high in ends.values()), default=0) - first or 1
    return [
        Ages(
            group,
            len(own),
            float(own.mean()),
            float(own.std(ddof=1)) if len(own) > 1 else None,
            None if masked else ends[group],
            ((ends[group][0] - first) / whole, (ends[group][1] - ends[group][0]) / whole),
            colour(group.position if group else -1),
        )
        for group, own in ages.items()
    ]
