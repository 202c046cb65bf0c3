"""Whom an id names. Uploads, consent tables, forms, search and the block on erased ids all ask here."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet

from jobs.batches import batched
from studies.formats.values import ids
from studies.models import Erasure, Participant, Site, Study
from studies.models.people import Alias, id_hash, id_key

SiteId = tuple[int, str]  # a site's number, and the id that it gave


@dataclass(frozen=True)
class Match:
    participants: list[Participant] = field(default_factory=list)
    erasures: list[Erasure] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.participants) + len(self.erasures)


def match(wanted: Iterable[SiteId], people: QuerySet[Participant]) -> dict[SiteId, Match]:
    """For each id that names anyone, those of `people` and the erased whom it names.

    A record with exactly this spelling is the only match. Otherwise every other spelling of the id matches.
    """
    matches = {}
    for batch in batched(wanted):
        keys = {site_id: id_key(*site_id) for site_id in batch}
        candidates: dict[str, Match] = defaultdict(Match)
        for participant in people.filter(id_key__in=keys.values()):
            candidates[participant.id_key].participants.append(participant)
        aliases = list(Alias.objects.filter(id_key__in=keys.values()))
        merged = people.in_bulk([alias.participant_id for alias in aliases]) if aliases else {}
        aliases = [alias for alias in aliases if alias.participant_id in merged]
        owners = {alias.local_id_hash: alias.participant_id for alias in aliases}
        for alias in aliases:
            if merged[alias.participant_id] not in candidates[alias.id_key].participants:
                candidates[alias.id_key].participants.append(merged[alias.participant_id])
        for erasure in Erasure.objects.filter(id_key__in=keys.values()):
            candidates[erasure.id_key].erasures.append(erasure)
        keyless = Erasure.objects.filter(id_key="", site__in={site for site, _ in batch})
        by_hash = {erasure.local_id_hash: erasure for erasure in keyless}
        for site_id, key in keys.items():
            loose = candidates[key]
            if by_hash and not _exact(site_id, loose, owners):
                erased = [by_hash[each] for each in possible_hashes(*site_id) & by_hash.keys()]
                loose = Match(loose.participants, loose.erasures + erased)
            if loose:
                matches[site_id] = _exact(site_id, loose, owners) or loose
    return matches


def find(who: str, sites: Iterable[Site], people: QuerySet[Participant]) -> Match:
    """By a participant's code, or by the id that one of these sites gave them."""
    sites, code = list(sites), who.strip().upper()
    coded = people.filter(Q(code=code) | Q(pk__in=Alias.objects.filter(code=code).values("participant")))
    by_code = Match(list(coded), list(Erasure.objects.filter(code=code, site__in=sites)))
    at_sites = match([(site.pk, who) for site in sites], people).values()
    return by_code or Match(
        list(dict.fromkeys(participant for each in at_sites for participant in each.participants)),
        [erasure for each in at_sites for erasure in each.erasures],
    )


def possible_hashes(site: int, local_id: str) -> set[str]:
    """For the erasures and ledger entries of release 0.1.0, which know only the hash of one spelling."""
    return {id_hash(site, spelling) for spelling in {local_id, *ids.spellings(local_id)}}


def _exact(site_id: SiteId, candidates: Match, alias_owners: dict[str, int]) -> Match:
    spelled = id_hash(*site_id)
    return Match(
        [
            each
            for each in candidates.participants
            if each.local_id_hash == spelled or each.pk == alias_owners.get(spelled)
        ],
        [each for each in candidates.erasures if each.local_id_hash == spelled],
    )


def is_known(study: Study, sites: Collection[int] | None, local_id: str) -> bool:
    """Whether anyone has this id at one of these sites, or at any if none are given."""
    wanted = [(site.pk, local_id) for site in study.sites.all() if sites is None or site.pk in sites]
    return any(each.participants for each in match(wanted, study.participants.published()).values())
