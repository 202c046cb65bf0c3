"""How people are described in anything that leaves, and the record of who took whose data.

Exports carry codes, days counted from each person's first date, and capped ages. They never carry a site's id,
a calendar date, a file name, a transcriber, unapproved text or a recording. Every export takes these steps:

    people = access.participants(right).filter(consent.holding(*purposes))
    exporting.rare_combinations(people)                      shown to the administrator first
    exporting.record(study, people, by, kind, purposes)
    exporting.participants(people), .visits(people), .samples(samples), .texts(samples)
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from studies import memo
from studies.masking import SMALLEST_SHOWN
from studies.models import Export, Participant, Sample, Study, Visit
from studies.models.people import AGE_AT_VISIT

Row = dict[str, Any]
OLDEST = 90  # stands for 90 or more
PERSON = ("participant", "site", "group", "gender", "age")
SAMPLE = ("sample", *PERSON, "visit", "story", "day", "order", "language")
_DATE = re.compile(r"\d{1,4}[/.-]\d{1,2}[/.-]\d{2,4}|(?<!\d)(19|20)\d\d([01]\d[0-3]\d)?(?!\d)")


class Combination(NamedTuple):
    site: str
    gender: str
    age: int | None
    people: int


def capped_age(age: float | None, band: int = 1) -> int | None:
    """Whole years, rounded down to a multiple of `band`."""
    return None if age is None else OLDEST if age >= OLDEST else int(age // band * band)


@memo.remembered(16)
def rare_combinations(people: QuerySet[Participant], age_band: int = 1) -> list[Combination]:
    """Site, gender and age as they would leave, where fewer than five people share them. Rarest first."""
    described = people.values_list("site__name", "gender", "age")
    counts = Counter((site, gender, capped_age(age, age_band)) for site, gender, age in described)
    rare = [Combination(*key, count) for key, count in counts.items() if count < SMALLEST_SHOWN]
    return sorted(rare, key=lambda each: (each.people, each.site, each.gender, each.age or 0))


def rarity_notice(people: QuerySet[Participant], age_band: int = 1, listed: int = 5) -> str:
    """The same in a sentence, for commands. Empty if nobody stands out."""
    rare = rare_combinations(people, age_band)
    named = "; ".join(
        f"{each.site}, {each.gender or 'gender unknown'}, age {'unknown' if each.age is None else each.age}"
        f" ({each.people})"
        for each in rare[:listed]
    )
    more = f"; and {len(rare) - listed:,} more" if len(rare) > listed else ""
    total = sum(each.people for each in rare)
    start = f"For {total:,} of these people, fewer than five share their site, gender and age"
    return f"{start}, which could single them out: {named}{more}." if rare else ""


def participants(people: QuerySet[Participant], age_band: int = 1, covariates: Sequence[str] = ()) -> Iterator[Row]:
    """`PERSON`, a number for the family, the split, and the covariates that were asked for."""
    rows = list(people.order_by("code").values_list("pk", "family_hash", "split", "covariates"))
    described, families = _people(people, age_band), dict[str, int]()
    shown = _shown(((pk, values) for pk, _, _, values in rows), covariates)
    for (pk, family, split, _), values in zip(rows, shown, strict=True):
        number = families.setdefault(family, len(families) + 1) if family else None
        yield _with(described[pk] | {"family": number, "split": split}, values)


def visits(people: QuerySet[Participant], covariates: Sequence[str] = ()) -> Iterator[Row]:
    first, labels = _first_days(people), _visit_labels(people)
    chosen = Visit.objects.published().filter(participant__in=people).order_by("participant__code", "date", "pk")
    rows = list(chosen.values_list("pk", "participant", "participant__code", "date", "group__name", "covariates"))
    shown = _shown(((row[1], row[5]) for row in rows), covariates)
    for (pk, person, code, day, group, _), values in zip(rows, shown, strict=True):
        yield _with(
            {"participant": code, "visit": labels[pk], "day": _since(first, person, day), "group": group}, values
        )


def samples(chosen: QuerySet[Sample], age_band: int = 1) -> Iterator[Row]:
    """`SAMPLE`, in order of the samples' numbers."""
    people = Participant.objects.filter(pk__in=chosen.values("participant"))
    described, first, labels = _people(people, age_band), _first_days(people), _visit_labels(people)
    rows = chosen.order_by("pk").values_list("pk", "participant", "visit", "story__name", "date", "order", "language")
    for pk, person, visit, story, time, order, language in rows.iterator(5000):
        if person in described and visit in labels:  # else it was published while this was being written
            place = {"visit": labels[visit], "story": story, "day": _since(first, person, time), "order": order}
            yield {"sample": pk, **described[person], **place, "language": language}


def texts(chosen: QuerySet[Sample]) -> Iterator[tuple[int, str]]:
    """Each approved sample's number and redacted text."""
    approved: Any = chosen.filter(review=Sample.Review.APPROVED).exclude(digest="").order_by("pk")
    return approved.values_list("pk", "redacted").iterator(500)


@transaction.atomic
def record(study: Study, people: QuerySet[Participant], by: Actor, kind: str, purposes: Iterable[str] = ()) -> Export:
    """Call before the first byte leaves. `kind` says what it is, in the product's words: "Measures (pos)"."""
    ids = list(people.values_list("pk", flat=True))
    export = Export.objects.create(study=study, user=by, kind=kind, purposes=list(map(str, purposes)), size=len(ids))
    link = Export.participants.through
    link.objects.bulk_create((link(export=export, participant_id=pk) for pk in ids), batch_size=5000)
    audit.record(by, "export", study.pk, export, kind=kind, participants=len(ids))
    return export


def history(participant: Participant) -> list[Row]:
    exports = participant.exports.order_by("pk").values_list("user", "kind", "time")
    return [{"user": user, "kind": kind, "time": time.isoformat()} for user, kind, time in exports]


def _people(people: QuerySet[Participant], age_band: int) -> dict[int, Row]:
    rows = people.values_list("pk", "code", "site__name", "group__name", "gender", "age")
    return {pk: dict(zip(PERSON, (*facts, capped_age(age, age_band)), strict=True)) for pk, *facts, age in rows}


def _day(when: date) -> date:
    return timezone.localdate(when) if isinstance(when, datetime) else when


def _first_days(people: QuerySet[Participant]) -> dict[int, date]:
    first: dict[int, date] = {}
    for model in (Visit, Sample):
        dated = model.objects.published().filter(participant__in=people, date__isnull=False)
        for person, when in dated.values_list("participant").annotate(first=Min("date")):
            first[person] = min(_day(when), first.get(person, date.max))
    return first


def _since(first: dict[int, date], person: int, when: date | None) -> int | None:
    return (_day(when) - first[person]).days if when and person in first else None


def undated(label: str, number: int) -> str:
    """Some sites name a visit by its date. That leaves as "visit 2"."""
    return f"visit {number}" if _DATE.search(label) else label


def with_age_capped(covariates: Row) -> Row:
    age = covariates.get(AGE_AT_VISIT)
    return covariates | {AGE_AT_VISIT: float(OLDEST)} if isinstance(age, float) and age > OLDEST else covariates


def _visit_labels(people: QuerySet[Participant]) -> dict[int, str]:
    seen: Counter[int] = Counter()
    labels = {}
    chosen = Visit.objects.published().filter(participant__in=people).order_by("date", "pk")
    for pk, person, label in chosen.values_list("pk", "participant", "label"):
        seen[person] += 1
        labels[pk] = undated(label, seen[person])
    return labels


def _shown(held: Iterable[tuple[int, Any]], names: Sequence[str]) -> list[Row]:
    """Numbers leave as they are. Text leaves only if five or more people have it, and it is no date."""
    rows = [(person, with_age_capped({name: values.get(name) for name in names})) for person, values in held]
    having = defaultdict(set)
    for person, values in rows:
        for pair in values.items():
            having[pair].add(person)

    def safe(name: str, value: Any) -> bool:
        return not isinstance(value, str) or (len(having[name, value]) >= SMALLEST_SHOWN and not _DATE.search(value))

    return [{name: value if safe(name, value) else None for name, value in values.items()} for _, values in rows]


def _with(row: Row, covariates: Row) -> Row:
    """A covariate that is named like a standard column must not replace it."""
    return row | {f"{name} (covariate)" if name in row else name: value for name, value in covariates.items()}
