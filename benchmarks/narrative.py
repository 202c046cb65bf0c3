"""The whole narrative study, from table to result, beside a plain script on the same folds and grids.

python -m benchmarks.narrative [--alone] [--before FOLDER] [--only NAME] [--people N]
"""

import argparse
import json
import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import CORPORA, installation, read_table, timed, write_table
from language.fetch import locate

WHOLE = ("--set", "representations=all", "classifiers=all")
DUMP_TASK = """
import json, numpy as np
from modeling.fitting.splitting import stratified
from modeling.models import Run
from modeling.runs import snapshot
from studies.models import Sample
loaded = snapshot.load(Run.objects.get())
cohort, texts, folds = loaded.cohort, dict(Sample.objects.values_list("pk", "original")), []
place = {pk: number for number, pk in enumerate(cohort.samples.sample.tolist())}
for number, fold in enumerate(loaded.folds):
    sides = [[[place[pk] for pk in t.sample[t.person == p].tolist()] for p in np.unique(t.person)]
             for t in fold.tables(cohort.samples)]
    rng = np.random.default_rng(loaded.plan.setup(number).seed)
    inner = stratified(cohort.y[fold.training], cohort.people.cv_group[fold.training], 3, rng)
    folds.append(dict(a=sides[0], b=sides[1], inner=inner.tolist(),
                      training=fold.training.tolist(), held_out=fold.held_out.tolist()))
print(json.dumps(dict(texts=[texts[pk] for pk in place], y=cohort.y.tolist(), folds=folds)))
"""


def people(rows: list[dict], sizes: dict[str, int]) -> list[dict]:
    rng, chosen = random.Random(0), set()
    for group, size in sizes.items():
        chosen |= set(rng.sample(sorted({row["participant"] for row in rows if row["group"] == group}), size))
    return [row for row in rows if row["participant"] in chosen]


def earlier(checkout: Path, ingest: tuple[object, ...], analyze: tuple[str, ...]) -> str:
    with tempfile.TemporaryDirectory() as home:
        run = partial(timed, sys.executable, checkout / "manage.py", LOQUELA_HOME=home, PYTHONPATH=str(checkout))
        run("migrate")
        steps = run(*ingest), run(*analyze)
    return f"{sum(step.wall for step in steps):.1f} s, {sum(step.cpu for step in steps):.1f} CPU s"


def measure(title: str, rows: list[dict], language: str, *arguments: str, peer: bool, before: Path | None) -> None:
    with installation() as loquela:
        table = write_table(Path(loquela.home) / "table.csv", rows)
        importing = ("ingest", "study", table, "--language", language, "--consent", "analysis")
        analysing = ("analyze", "study", "--method", "pos", "--json", *arguments)
        ingest, analyze = loquela(*importing), loquela(*analysing)
        ours = json.loads(analyze.output)["metrics"]["auc"]["value"]
        line = f"{title}: ingest {ingest.wall:.1f} s + analyze {analyze.wall:.1f} s"
        line += f", {ingest.cpu + analyze.cpu:.1f} CPU s, AUC {ours:.2f}"
        if before:
            line += f"; before {earlier(before, importing, analysing)}"
        if peer:
            task = table.with_name("task.json")
            task.write_text(json.dumps(json.loads(loquela.python(DUMP_TASK)) | {"pipeline": str(locate(language))}))
            script = timed(sys.executable, "-m", "benchmarks.narrative_script", task)
            ratio = script.wall / (ingest.wall + analyze.wall)
            line += f"; script {script.wall:.1f} s, AUC {float(script.output):.2f}; {ratio:.1f}× as fast"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alone", action="store_true", help="without the script")
    parser.add_argument("--before", type=Path, help="a checkout of an earlier version, to be timed too")
    parser.add_argument("--only", choices=("default", "cinderella", "worry", "stories"))
    parser.add_argument("--people", type=int, default=200, help="from the worry corpus")
    chosen = parser.parse_args()
    cinderella, worry = (read_table(CORPORA / name / "samples.csv") for name in ("cinderella", "worry"))
    anxiety = ("--case", "high", "--control", "low")
    paper_sized = [row for row in people(worry, {"high": 13, "low": 50}) if row["story"] != "short-2021"]
    subset, title = people(worry, dict.fromkeys(("high", "low"), chosen.people // 2)), f"worry, {chosen.people} people"
    studies = {
        "default": ("default run, 63 people and 189 texts", paper_sized, "en", *anxiety),
        "cinderella": ("cinderella", cinderella, "pt", "--case", "AD", "--control", "control", *WHOLE),
        "worry": (title, subset, "en", *anxiety, *WHOLE),
        "stories": (f"{title}, stories", subset, "en", *anxiety, *WHOLE, "--design", "stories"),
    }
    for name, study in studies.items():
        if chosen.only in (None, name):
            measure(*study, peer=name != "default" and not chosen.alone, before=chosen.before)


if __name__ == "__main__":
    main()
