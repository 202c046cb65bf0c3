from typing import Any

from django.db import migrations

from jobs.batches import batched
from studies.formats.records import Turn, hides_another_voice


def mark_shared_recordings(apps: Any, _: Any) -> None:
    """Release 0.1.0 measured both voices where a transcript had another speaker and no times."""
    recordings = apps.get_model("studies", "Recording").objects.filter(fault="")
    shared = [
        pk
        for pk, turns in recordings.values_list("pk", "sample__turns").iterator(200)
        if hides_another_voice([Turn(turn["speaker"], turn["own"], turn["start"], turn["end"]) for turn in turns])
    ]
    for numbers in batched(shared):
        recordings.filter(pk__in=numbers).update(fault="shared")


class Migration(migrations.Migration):
    dependencies = [("studies", "0008_transcriptions")]
    operations = [migrations.RunPython(mark_shared_recordings, migrations.RunPython.noop)]
