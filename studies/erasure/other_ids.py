"""An older file may have an erased person under the id of a merged record, or at another site."""

from accounts.audit import Actor
from studies.corrections.names import Names
from studies.models import Erasure, Participant
from studies.models.people import id_hash, id_key, new_code
from studies.participants import identity


def blocks(participant: Participant, by: Actor) -> list[Erasure]:
    """Unsaved: one for each further id of theirs that names nobody else."""
    names = Names(participant.study)
    codes = {(alias.site_id, alias.local_id): alias.code for alias in participant.aliases.all()}
    for content in participant.statements.values_list("content", flat=True):
        if site := names.find("site", content["person"].get("site", "")):
            site_id = site.pk, content["person"].get("id", participant.local_id)
            if id_key(*site_id) != participant.id_key:
                codes.setdefault(site_id, new_code())
    taken = identity.match(codes, Participant.objects.exclude(pk=participant.pk))
    by_hash = {id_hash(*site_id): (site_id, code) for site_id, code in codes.items() if site_id not in taken}
    return [
        Erasure(
            study=participant.study,
            site_id=site_id[0],
            code=code,
            local_id_hash=spelled,
            id_key=id_key(*site_id),
            user=by,
            other_id=True,
        )
        for spelled, (site_id, code) in by_hash.items()
    ]
