"""What needs attention about a study's people, samples and names."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils.http import urlencode

from accounts.cipher import keyed_hash
from studies import consent
from studies.access import Access, Right
from studies.attention import Doubts, Item, undismissed
from studies.corrections import merging
from studies.corrections.typos import is_typo
from studies.formats.records import RECORDING_FAULTS
from studies.formats.values import ids
from studies.models import ConsentEvent, Import, Participant, Purpose, Sample, Visit
from studies.participants import visits
from studies.storage import page_cache
from studies.storage.page_cache import cached_until_write

LONG_TEXT = 20  # words; two people do not say as much alike by chance
REPEATED_TEXT = 8  # words; nor does one person, twice
_MOST_NAMES = 300  # compared in pairs


def of_study(access: Access) -> Iterator[Doubts]:
    people, samples = access.participants(Right.CONTRIBUTE), access.samples(Right.CONTRIBUTE)
    yield _left_out_changes(access)
    yield _doubled_people(access, people, samples)
    yield _doubled_samples(access, samples)
    if access.everywhere(Right.MANAGE):
        yield _near_misses(access)
    ended = consent.standing().filter(participant=OuterRef("pk")).exclude(action=ConsentEvent.Action.GIVEN)
    staying = people.exclude(Exists(ended.filter(purpose=Purpose.ANALYSIS)))
    if access.study.groups.exists():
        advice = "They are left out of every comparison. Give their group on their page, or upload a table of groups."
        yield _about_people(access, "Participants without a group", advice, staying.filter(group=None), "no group")
    yield _regrouped(access, people)
    own = Sample.objects.published().filter(participant=OuterRef("pk"))
    advice = "Nothing of theirs can be analysed. If their samples came under another id, merge the two."
    yield _about_people(access, "Participants without a sample", advice, staying.exclude(Exists(own)), "no sample")
    advice = "These cannot be measured as they are. Upload a good copy under the same name, and apply the change."
    failed = samples.filter(recording__fault__gt="").exclude(recording__fault="shared")
    yield _recordings(access, failed, "Recordings that failed", advice)
    advice = (
        "They get no acoustic measures, since the interviewer's voice would be measured too. Upload a transcript "
        "with times, or align the transcript with its recording on the sample's page."
    )
    yield _recordings(access, samples.filter(recording__fault="shared"), "Recordings with another voice", advice)
    advice = "None is recorded, or it has expired, so they are not analysed. An administrator can record it."
    yield _about_people(access, "No consent to analysis", advice, staying.exclude(consent.holding(Purpose.ANALYSIS)))
    voiced = staying.filter(Exists(own.filter(recording__isnull=False)))
    voiced = voiced.exclude(Exists(ended.filter(purpose=Purpose.VOICE))).exclude(consent.holding(Purpose.VOICE))
    advice = "Their recordings are not measured or played until an administrator records this consent."
    yield _about_people(access, "No consent to the use of their voice", advice, voiced)


def covers(access: Access, batch: Import, right: Right) -> bool:
    """Whether the right holds wherever this import was allowed to write."""
    sites = batch.options["sites"]
    return access.everywhere(right) or (sites is not None and all(access.may(right, site) for site in sites))


def choice(kind: str, name: str) -> str:
    """Stands for a name in an address, where a visit's label might hold a date."""
    return keyed_hash("choice", kind, name)[:12]


def _who(pk: int) -> tuple[str, str]:
    """Their id with their code, and their code alone."""
    local_id, code = Participant.objects.values_list("local_id", "code").get(pk=pk)
    return f"{local_id} ({code})", code


def _about_people(access: Access, title: str, advice: str, people: QuerySet[Participant], key: str = "") -> Doubts:
    """Without a `key`, these cannot be dismissed."""

    def item(pk: int) -> Item:
        name, code = _who(pk)
        return Item(name, reverse("participant", args=[access.study.slug, code]))

    keyed = [(key and f"{key} {pk}", pk) for pk in page_cache.ids(people.order_by("pk"))]
    return undismissed(access, title, advice, keyed, item)


def _regrouped(access: Access, people: QuerySet[Participant]) -> Doubts:
    """Release 0.1.0 let a first visit have another group than its participant."""

    def item(visit: Visit) -> Item:
        name, code = _who(visit.participant_id)
        return Item(f"{name} at {visit.label}", reverse("edit_visit", args=[access.study.slug, code, visit.pk]))

    everyone, timelines = Visit.objects.published().defer("covariates"), defaultdict(list)
    changed = everyone.filter(participant__in=people, group__isnull=False).exclude(group=F("participant__group"))
    for visit in everyone.filter(participant__in=changed.values("participant")):
        if visit.assessed or visit.group_id or not visit.label:
            timelines[visit.participant_id].append(visit)
    differing = set(changed.values_list("pk", flat=True))
    keyed = [("", first) for own in timelines.values() if (first := visits.in_order(own)[0]).pk in differing]
    advice = "The overview counts them in one group and analyses in another. Save the visit with the right group."
    return undismissed(access, "Participants in another group at their first visit", advice, keyed, item)


def _left_out_changes(access: Access) -> Doubts:
    applied, keyed = set[str](), []
    for batch in access.imports().filter(published=True, personal=True).select_related("study").order_by("-pk")[:50]:
        changes = batch.report.get("changes", [])
        left = {change["key"] for change in changes if not change["applied"]} - applied
        applied |= {change["key"] for change in changes}  # or asked about again
        if left and covers(access, batch, Right.CONTRIBUTE):
            text = f"{batch.title} differs from the study in {len(left):,} value{'s' if len(left) > 1 else ''}"
            keyed.append((f"upload {batch.pk}", Item(text, batch.get_absolute_url())))
    advice = "The study kept its own values. If the file is right, upload it again and apply its changes."
    return undismissed(access, "Changes that were left out", advice, keyed, lambda item: item)


def _doubled_people(access: Access, people: QuerySet[Participant], samples: QuerySet[Sample]) -> Doubts:
    def item(doubt: tuple[int, int, str]) -> Item:
        (one, code), (other, other_code) = _who(doubt[0]), _who(doubt[1])
        url = reverse("merge_participant", args=[access.study.slug, code])
        return Item(f"{one} and {other} have {doubt[2]}", f"{url}?{urlencode({'with': other_code})}")

    keyed = [(f"people {one} {other}", (one, other, why)) for (one, other), why in _alike(people, samples).items()]
    advice = "One person under two codes counts twice, and can stand on both sides of a test. Compare and merge them."
    return undismissed(access, "Participants who may be one person", advice, keyed, item)


@cached_until_write(8)
def _alike(people: QuerySet[Participant], samples: QuerySet[Sample]) -> dict[tuple[int, int], str]:
    reasons = {}
    groups = defaultdict(list)
    for pk, site, local_id, *details in people.order_by("pk").values_list("pk", "site", "local_id", "age", "gender"):
        groups[ids.canonical(local_id)].append((pk, site, details))
    for namesakes in groups.values():
        for (one, site, details), (other, other_site, other_details) in combinations(namesakes, 2):
            if site == other_site:
                reasons[one, other] = "two spellings of one id"
            elif details == other_details and details[0] is not None:
                reasons[one, other] = "the same id, age and gender, at two sites"
    texts = samples.filter(words__gte=LONG_TEXT).values("digest")
    ends = texts.annotate(one=Min("participant"), other=Max("participant")).filter(one__lt=F("other"))
    return reasons | dict.fromkeys(sorted(set(ends.values_list("one", "other"))), "the same text")


def _doubled_samples(access: Access, samples: QuerySet[Sample]) -> Doubts:
    def item(doubt: tuple[int, int, int, str]) -> Item:
        person, first, last, why = doubt
        text = f"Samples {first} and {last} of {_who(person)[0]} have {why}"
        return Item(text, reverse("sample", args=[access.study.slug, last]))

    keyed = [(f"samples {doubt[1]} {doubt[2]}", doubt) for doubt in _doubles(samples)]
    advice = "Both are analysed. If one repeats or corrects the other, delete the wrong one on its page."
    return undismissed(access, "Samples that may be stored twice", advice, keyed, item)


@cached_until_write(8)
def _doubles(samples: QuerySet[Sample]) -> list[tuple[int, int, int, str]]:
    counted = {"first": Min("pk"), "last": Max("pk"), "size": Count("pk"), "uploads": Count("batch", distinct=True)}
    texts: Any = samples.exclude(digest="")
    told = {"length": Max("words"), "days": Count("date"), "stories": Count("story")}
    same_text = texts.values("participant", "digest").annotate(**counted, **told)
    # Posts do repeat themselves, within one upload or on another day.
    unlikely = Q(length__gte=REPEATED_TEXT, stories__gt=0) | (~Q(uploads=1) & Q(days__lt=2))
    same_place = texts.values("participant", "visit", "story", "date", "order").annotate(**counted)
    kinds = {
        "the same visit, story and date, and came in different uploads": same_place.filter(uploads__gt=1, size__lt=4),
        "the same text": same_text.filter(unlikely, size__gt=1),
    }
    reasons = {row: why for why, rows in kinds.items() for row in rows.values_list("participant", "first", "last")}
    return sorted((person, first, last, why) for (person, first, last), why in reasons.items())


def _near_misses(access: Access) -> Doubts:
    keyed = []
    for kind in merging.KINDS:
        held = merging.spellings(access.study, kind)[:_MOST_NAMES]
        usual = [name for name in ("female", "male") if kind == "gender"]
        for new, old in combinations(dict.fromkeys([*usual, *held]), 2):
            if old in held and (is_typo(old, new) or (kind == "visit" and visits.key(old) == visits.key(new))):
                query = urlencode({"old": choice(kind, old), "new": choice(kind, new)})
                url = f"{reverse('merge_names', args=[access.study.slug, kind])}?{query}"
                key = " ".join(sorted((choice(kind, old), choice(kind, new))))
                keyed.append((key, Item(f"The {kind} “{old}” beside “{new}”", url)))
    advice = "Each spelling is counted and analysed apart. If two mean the same, merge them."
    return undismissed(access, "Names that are nearly the same", advice, keyed, lambda item: item)


def _recordings(access: Access, samples: QuerySet[Sample], title: str, advice: str) -> Doubts:
    def item(doubt: tuple[int, int, str]) -> Item:
        pk, person, fault = doubt
        text = f"Sample {pk} of {_who(person)[0]}: {RECORDING_FAULTS.get(fault, fault)}"
        return Item(text, reverse("sample", args=[access.study.slug, pk]))

    rows = samples.order_by("pk").values_list("recording", "pk", "participant", "recording__fault")
    return undismissed(access, title, advice, [(f"recording {r[0]}", r[1:]) for r in rows], item)
