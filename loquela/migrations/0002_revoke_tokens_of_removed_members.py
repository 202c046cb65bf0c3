from typing import Any

from django.db import migrations


def revoke(apps: Any, _: Any) -> None:
    """Release 0.1.0 kept these tokens, which would have worked again if their owners were added back."""
    memberships = apps.get_model("studies", "Membership").objects
    for event in apps.get_model("accounts", "AuditEvent").objects.filter(action="member.remove"):
        if not memberships.filter(study=event.study_id, user=event.record_id).exists():
            apps.get_model("loquela", "ApiToken").objects.filter(user=event.record_id, created__lt=event.time).delete()


class Migration(migrations.Migration):
    dependencies = [("loquela", "0001_initial"), ("studies", "0001_initial")]
    operations = [migrations.RunPython(revoke, migrations.RunPython.noop)]
