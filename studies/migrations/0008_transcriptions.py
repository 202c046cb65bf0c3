import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import accounts.fields


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
        ("studies", "0007_state_earlier_imports"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Transcription",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("working", "Being transcribed"),
                            ("stopped", "Stopped"),
                            ("empty", "No speech"),
                            ("waiting", "Who is the participant?"),
                            ("unchecked", "Machine-made"),
                            ("checked", "Checked"),
                            ("aligned", "Aligned"),
                        ],
                        default="working",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("model", models.CharField(max_length=300)),
                ("language", models.CharField(max_length=3)),
                ("language_is_settled", models.BooleanField(default=False)),
                ("speakers", models.PositiveSmallIntegerField(null=True)),
                ("aligning", models.BooleanField(default=False)),
                ("tracks", models.JSONField(null=True)),
                ("speaker_files", models.JSONField(default=list)),
                ("seconds", models.FloatField(default=0)),
                ("damaged", models.BooleanField(default=False)),
                ("distinct", models.BooleanField(default=True)),
                ("outline", accounts.fields.EncryptedField(default=b"")),
                ("lines", accounts.fields.EncryptedField(default=list)),
                ("participant", models.PositiveSmallIntegerField(null=True)),
                ("confirmed", models.BooleanField(default=False)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("edited", models.DateTimeField(null=True)),
                ("text_hash", models.CharField(max_length=64)),
                (
                    "editor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("files", models.ManyToManyField(related_name="track_of", to="studies.recording")),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
                (
                    "recording",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="transcription",
                        to="studies.recording",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TranscriptionPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content", accounts.fields.EncryptedField()),
                (
                    "transcription",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="studies.transcription"
                    ),
                ),
            ],
        ),
    ]
