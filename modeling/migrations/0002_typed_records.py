from django.db import migrations

import modeling.fields


class Migration(migrations.Migration):
    dependencies = [("modeling", "0001_initial")]
    operations = [
        migrations.RenameModel("Member", "RunParticipant"),
        migrations.RenameField("RunParticipant", "unit", "cv_group"),
        migrations.RenameField("Run", "recipe", "config"),
        migrations.RenameField("Score", "notes", "outputs"),
        migrations.RenameField("PredictedScore", "notes", "outputs"),
        # The columns stay as they are. These fields read what any release has written.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("Run", "config", modeling.fields.ConfigField()),
                migrations.AlterField("Run", "summary", modeling.fields.SummaryField(null=True)),
                migrations.AlterField("Prediction", "summary", modeling.fields.PredictionSummaryField(null=True)),
                migrations.AlterField("Score", "outputs", modeling.fields.OutputsField()),
                migrations.AlterField("PredictedScore", "outputs", modeling.fields.OutputsField()),
            ]
        ),
    ]
