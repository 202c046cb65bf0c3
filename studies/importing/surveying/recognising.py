"""Find an import's people in the study, also where the files give no site or a corrected one."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Count

from jobs.batches import batched
from studies import consent
from studies.consent import ledger
from studies.corrections.names import Names
from studies.formats.values import fold, ids
from studies.importing.surveying.arrivals import Arrivals
from studies.importing.surveying.people import Person
from studies.models import Participant, Sample, Site, Visit
from studies.participants import identity, visits

ERASED = "this participant was erased from the study, and cannot be added again. Remove their data from your files."
SPELLED_TWICE = (
    "two ids differ only in their leading zeros or punctuation. Write them alike if they are one person, "
    "or else give one of them another id."
)
FEWEST_WORDS = 5  # two people at two sites may well have given the same shorter text


def recognise(people: list[Person], names: Names, sites: list[Site], arrivals: Arrivals) -> None:
    """`sites` are those where the uploader may write."""
    if sites:
        _place_by_id([person for person in people if not person.site], sites)
        known = _by_id(people, names, sites)
        known += _at_other_sites([person for person in people if person.site], known, sites, arrivals)
        for pairs in batched(known):
            _load(pairs, names, arrivals)
    _reject_double_spellings(people)


def _match(wanted: Iterable[identity.SiteId]) -> dict[identity.SiteId, identity.Match]:
    return identity.match(wanted, Participant.objects.published().select_related("group"))


def _place_by_id(people: list[Person], sites: list[Site]) -> None:
    """Files without sites need none if each of their ids names exactly one person in the study."""
    matches = _match((site.pk, person.local_id) for person in people for site in sites)
    homes = [[site for site in sites if (site.pk, person.local_id) in matches] for person in people]
    if all(len(each) == 1 for each in homes):
        for person, (site,) in zip(people, homes, strict=True):
            person.site = site.name


def _by_id(people: list[Person], names: Names, sites: list[Site]) -> list[tuple[Person, Participant]]:
    asked = [((site.pk, p.local_id), p) for p in people if p.site and (site := names.find("site", p.site))]
    matches, lost, known = _match(site_id for site_id, _ in asked), ledger.LostWithdrawals.of(names.study), []
    for site_id, person in asked:
        match = matches.get(site_id, identity.Match())
        if match.erasures:
            person.conflict, person.erased = ERASED, True
        elif len(match) > 1:
            person.conflict = "the study has several spellings of this id. Write it exactly as there, or merge them."
        elif match and match.participants[0].site_id not in [site.pk for site in sites]:
            person.conflict = "this participant was merged with one at a site that you cannot upload for."
        elif match:
            known.append((person, match.participants[0]))
        else:
            person.ended = {purpose for entry in lost.about(*site_id) for purpose in entry.purposes}
    return known


def _at_other_sites(
    people: list[Person], known: list[tuple[Person, Participant]], sites: list[Site], arrivals: Arrivals
) -> list[tuple[Person, Participant]]:
    """The same id at two sites is two people, unless more than the id is the same.

    That is a text, or else the age and the gender in a sheet that lists the old site but no longer has the id there.
    """
    taken, listed = {participant.pk for _, participant in known}, {participant.site_id for _, participant in known}
    placed = {person.number for person, _ in known}
    strangers = [person for person in people if person.number not in placed and not person.conflict]
    moved = []
    for part in batched(strangers):
        wanted = [(p, (site.pk, p.local_id)) for p in part for site in sites if site.name != p.site]
        matches = _match(site_id for _, site_id in wanted)
        candidates = [
            (person, other)
            for person, site_id in wanted
            for other in matches.get(site_id, identity.Match()).participants
            if other.pk not in taken
        ]
        texts = defaultdict(set)
        stored = Sample.objects.published().filter(participant__in=[other for _, other in candidates])
        for pk, text in stored.values_list("participant", "original").iterator():
            texts[pk].add(hash(text))
        for person, other in candidates:
            shared = [a.text for a in arrivals.of(person.number) if a.text and hash(a.text) in texts[other.pk]]
            alike = person.age is not None and (person.age, person.gender) == (other.age, other.gender)
            proven = any(len(text.split()) >= FEWEST_WORDS for text in shared)
            likely = other.site_id in listed and (shared or alike)
            if (proven or likely) and other.pk not in taken and not person.has_moved:
                person.has_moved = True
                taken.add(other.pk)
                moved.append((person, other))
    return moved


def _load(pairs: list[tuple[Person, Participant]], names: Names, arrivals: Arrivals) -> None:
    numbers = [participant.pk for _, participant in pairs]
    counted = Sample.objects.filter(participant__in=numbers).values_list("visit").annotate(Count("pk"))
    samples, stored = dict(counted), defaultdict(list)
    for visit in Visit.objects.published().filter(participant__in=numbers):
        if visit.pk in samples or (visit.assessed and visit.label):
            stored[visit.participant_id].append(visit)
    ended = consent.ended(numbers)
    unnamed = {}  # first visits whose label the files do not use
    for person, participant in pairs:
        own = {names.spelled("visit", visit.label): visit for visit in visits.in_order(stored[participant.pk])}
        person.recognise(participant, own, sum(samples.get(visit.pk, 0) for visit in own.values()))
        person.ended = ended[participant.pk]
        if own and next(iter(own)) not in person.occasions and person.occasions.keys() - own.keys() - {""}:
            unnamed[next(iter(own.values())).pk] = person
    texts = defaultdict(set)
    for number, text in Sample.objects.filter(visit__in=unnamed).values_list("visit", "original").iterator():
        texts[number].add(hash(text))
    for number, person in unnamed.items():
        again = (each for each in arrivals.of(person.number) if each.text and hash(each.text) in texts[number])
        person.opening = next((each.values.get("visit") for each in again), None)


def _reject_double_spellings(people: list[Person]) -> None:
    """Unless the study already holds them as different people."""
    alike: dict[tuple[str, str], list[Person]] = defaultdict(list)
    for person in people:
        alike[fold(person.site), ids.canonical(person.local_id)].append(person)
    for namesakes in (each for each in alike.values() if len(each) > 1):
        if len({person.pk for person in namesakes} - {0}) < len(namesakes):
            for person in namesakes:
                person.conflict = person.conflict or SPELLED_TWICE
