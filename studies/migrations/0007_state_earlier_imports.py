"""Turn what release 0.1.0 noted for undoing an import into statements.

The rows that an import made need none: `studies.corrections.history` takes their values for its own.
"""

from collections import defaultdict
from typing import Any

from django.db import migrations

from jobs.batches import batched


def state(apps: Any, _: Any) -> None:
    imports, statements = (apps.get_model("studies", name) for name in ("Import", "Statement"))
    imports.objects.filter(published=False).exclude(uploads=None).update(stored=False)  # so it is stored anew
    for batch in imports.objects.filter(published=True).order_by("pk"):
        for label, pk in batch.changes.get("added", []):
            apps.get_model(label).objects.filter(pk=pk).update(from_upload=True)
        said = _said(apps, batch).items()
        statements.objects.bulk_create(
            (statements(participant_id=pk, batch=batch, content=content) for pk, content in said), batch_size=500
        )


def _said(apps: Any, batch: Any) -> dict[int, dict[str, Any]]:
    """About the people whom it named and did not make."""
    people, visits = (apps.get_model("studies", name).objects for name in ("Participant", "Visit"))
    said: dict[int, dict[str, Any]] = defaultdict(
        lambda: {"person": {}, "visits": {}, "samples": {}, "overrides": False, "exceptions": [], "inherited": []}
    )
    for part in batched(batch.changes.get("people", [])):
        for person in people.filter(pk__in=part).exclude(batch=batch).select_related("site"):
            said[person.pk]["person"] = {"site": person.site.name, "id": person.local_id}
    for part in batched(batch.changes.get("visits", [])):
        for person, label in visits.filter(pk__in=part).exclude(batch=batch).values_list("participant", "label"):
            said[person]["visits"][label] = {}
    for person, label, pk, fields, covariates in batch.changes.get("filled", []):
        if row := apps.get_model(label).objects.filter(pk=pk).first():
            own = said[person]["visits"].setdefault(row.label, {}) if hasattr(row, "label") else said[person]["person"]
            for name in fields.keys() - {"assessed"}:
                if (value := getattr(row, name)) not in (None, ""):
                    own[name] = value.name if name == "group" else str(value) if name == "date" else value
            own |= {f"covariate:{name}": row.covariates[name] for name in covariates if name in row.covariates}
    return said


class Migration(migrations.Migration):
    dependencies = [("studies", "0006_statements_and_other_ids")]
    operations = [migrations.RunPython(state, migrations.RunPython.noop)]
