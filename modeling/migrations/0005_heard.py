from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("modeling", "0004_distinct_titles")]

    operations = [migrations.AddField("runparticipant", "heard", models.BooleanField(default=True))]
