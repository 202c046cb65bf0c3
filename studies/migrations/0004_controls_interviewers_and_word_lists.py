from typing import Any

from django.db import migrations, models

import accounts.fields
from studies.formats.values import names_controls


def mark_controls(apps: Any, _: Any) -> None:
    groups = apps.get_model("studies", "Group").objects
    groups.filter(pk__in=[group.pk for group in groups.all() if names_controls(group.name)]).update(is_control=True)


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0003_key_ids_and_reopen_doubts"),
    ]

    operations = [
        migrations.AddField(
            model_name="group",
            name="is_control",
            field=models.BooleanField(default=False, verbose_name="These are controls"),
        ),
        migrations.AddField(
            model_name="recording",
            name="fault",
            field=models.CharField(blank=True, max_length=20),
        ),
        migrations.AddField(
            model_name="sample",
            name="interviewer",
            field=accounts.fields.EncryptedField(default=""),
        ),
        migrations.AddField(
            model_name="story",
            name="word_list",
            field=models.BooleanField(
                default=False, help_text="Such as naming animals for a minute.", verbose_name="A word list"
            ),
        ),
        migrations.RunPython(mark_controls, migrations.RunPython.noop),
    ]
