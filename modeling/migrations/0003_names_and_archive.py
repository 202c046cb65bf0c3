import django.db.models.deletion
from django.db import migrations, models

import accounts.fields


class Migration(migrations.Migration):
    dependencies = [("modeling", "0002_typed_records"), ("studies", "0004_controls_interviewers_and_word_lists")]

    operations = [
        migrations.AddField("run", "archived", models.BooleanField(default=False)),
        migrations.AddField("run", "held_equal", models.JSONField(default=list)),
        migrations.AddField("run", "unadjusted", models.JSONField(null=True)),
        migrations.CreateModel(
            name="RunName",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", accounts.fields.EncryptedField()),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="name", to="modeling.run"
                    ),
                ),
            ],
            options={"abstract": False},
        ),
    ]
