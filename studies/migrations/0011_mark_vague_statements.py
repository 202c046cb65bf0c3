"""Release 0.1.0 noted whom an import named and how many samples it repeated, but not what it said of them.

So that undoing an earlier import loses nothing, such an import is taken to have said all that it may have said.
"""

from typing import Any

from django.db import migrations


def mark(apps: Any, _: Any) -> None:
    imports, statements, samples = (apps.get_model("studies", n).objects for n in ("Import", "Statement", "Sample"))
    for batch in imports.filter(published=True):
        if "visits" not in batch.changes:  # only that release noted them
            continue
        for statement in list(statements.filter(batch=batch)):
            statement.content["vague"] = True
            if batch.report.get("repeats"):
                theirs = samples.filter(participant=statement.participant_id, batch__lte=batch.pk)
                rows = list(theirs.values_list("pk", "batch", "visit", "story", "date", "order"))
                corrected = {row[2:] for row in rows if row[1] == batch.pk and row[3]}
                earlier = (row[0] for row in rows if row[1] != batch.pk and row[2:] not in corrected)
                statement.content["samples"] |= {pk: {} for pk in earlier}
            statement.save(update_fields=["content"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0010_drop_fingerprints")]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
