"""The counts on a study's first page."""

from dataclasses import dataclass
from typing import Any

from studies import consent
from studies.access import Access, Right
from studies.exports import crosstab
from studies.exports.crosstab import ALL
from studies.models import Group, Purpose, Site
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
        "by_story": [
            Line(name, [coverage(story, group) for group in groups])
            for story, name in stories
            if story or any(key[0] is None for key in tellers)
        ],
    }
