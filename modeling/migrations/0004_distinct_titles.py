from typing import Any

from django.db import migrations


def say_what_sets_each_run_apart(apps: Any, _: Any) -> None:
    from modeling.runs import titles  # every backup loads the migrations, and this would load scikit-learn

    for run in apps.get_model("modeling", "Run").objects.only("config", "study"):
        run.title = titles.titled(run.config, titles.cohort_terms(run.study, run.config))
        run.save(update_fields=["title"])


class Migration(migrations.Migration):
    dependencies = [("modeling", "0003_names_and_archive")]

    operations = [migrations.RunPython(say_what_sets_each_run_apart, migrations.RunPython.noop)]
