from typing import Any

from django.db import migrations

from jobs.batches import batched
from studies.models.people import id_key


def key_ids(apps: Any, _: Any) -> None:
    people = apps.get_model("studies", "Participant").objects
    for numbers in batched(list(people.values_list("pk", flat=True))):
        batch = list(people.filter(pk__in=numbers).only("site", "local_id"))
        for person in batch:
            person.id_key = id_key(person.site_id, person.local_id)
        people.bulk_update(batch, ["id_key"])


def reopen_doubts(apps: Any, _: Any) -> None:
    """Release 0.1.0 left a text approved when one of its words turned out to be the participant's name."""
    approved = apps.get_model("studies", "Sample").objects.filter(review="approved")
    doubtful = [
        pk
        for pk, doubts in approved.values_list("pk", "doubts").iterator(500)
        if any(doubt["reason"] in ("spread", "known") for doubt in doubts)
    ]
    for numbers in batched(doubtful):
        approved.filter(pk__in=numbers).update(review="pending")


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_id_keys_and_export_fields")]
    operations = [
        migrations.RunPython(key_ids, migrations.RunPython.noop),
        migrations.RunPython(reopen_doubts, migrations.RunPython.noop),
    ]
