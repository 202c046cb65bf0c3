"""A participant's own data, for them. Unlike any other export, it identifies them."""

from typing import Any

from django.db.models import Count

from accounts.audit import Actor
from studies.exports import log
from studies.models import Participant, Recording

KIND = "The participant's own copy"


def export(participant: Participant, by: Actor) -> dict[str, Any]:
    """It needs no consent: someone who has withdrawn may still ask what is held."""
    earlier = [{"what": export["kind"], "time": export["time"]} for export in log.history(participant)]
    log.record(participant.study, Participant.objects.filter(pk=participant.pk), by, KIND)
    recorded = set(Recording.objects.filter(sample__participant=participant).values_list("sample", flat=True))
    events = participant.consent_events.published().select_related("form").order_by("date", "pk")
    samples = participant.samples.published().select_related("story", "visit").annotate(spares=Count("spare_texts"))
    return {
        "study": participant.study.name,
        "site": participant.site.name,
        "code": participant.code,
        "id at the site": participant.local_id,
        "names and contact details": participant.known_names,
        "family": participant.family,
        "group": participant.group and participant.group.name,
        "gender": participant.gender,
        "age": participant.age,
        "other details": participant.covariates,
        "consent": [
            {
                "purpose": event.get_purpose_display(),
                "decision": event.action,
                "date": event.date,
                "expires": event.expires,
                "by proxy": event.by_proxy,
                "form": event.form and str(event.form),
                "legal basis": event.form and event.form.get_legal_basis_display(),
            }
            for event in events
        ],
        "visits": [
            {
                "visit": visit.label,
                "date": visit.date,
                "group": visit.group and visit.group.name,
                "details": visit.covariates,
            }
            for visit in participant.visits.published().select_related("group").order_by("date", "pk")
        ],
        "samples": [
            {
                "visit": sample.visit.label,
                "story": sample.story and sample.story.name,
                "date": sample.date,
                "language": sample.language,
                "details": sample.covariates,
                "text": sample.original,
                "text as analysed": sample.redacted,
                # Only counted, since a text is often replaced because it was someone else's.
                "other versions of the text that are held": sample.spares,
                "a recording is held": sample.pk in recorded,
            }
            for sample in samples.order_by("date", "pk")
        ],
        "features computed elsewhere": [
            {"table": table, "visit": visit, "story": story, "values": values}
            for table, visit, story, values in participant.feature_rows.order_by("pk").values_list(
                "table__name", "visit__label", "story__name", "values"
            )
        ],
        "exports": earlier,
    }
