"""The combined method with its defaults beside word TF-IDF with logistic regression, paired on the same folds."""

import json
import sys

from benchmarks.harness import CORPORA, installation, read_table, write_table

COHORTS = {
    "cinderella": ("pt", "MCI", "control"),
    "risk-timelines": ("en", "risk", "no-risk"),
    "worry": ("en", "high", "low"),
}
COMPARE = """
import json
from modeling import runs
from modeling.models import Run
print(json.dumps(runs.compare(*Run.objects.order_by("pk"))))
"""


def main(names: list[str]) -> None:
    for name in names:
        language, case, control = COHORTS[name]
        rows = [row for row in read_table(CORPORA / name / "samples.csv") if row["group"] in (case, control)]
        with installation() as loquela:
            table = write_table(loquela.folder / "table.csv", rows)
            loquela("ingest", name, table, "--language", language, "--consent", "analysis")
            analyze = ("analyze", name, "--case", case, "--control", control, "--method")
            seconds = loquela(*analyze, "combined").wall
            loquela(*analyze, "tfidf", "--set", "representations=tfidf")
            ours, baseline, gap = json.loads(loquela.python(COMPARE)).values()
        print(
            f"| {name} | {baseline['value']:.3f} | {ours['value']:.3f} | "
            f"{gap['value']:+.3f} ({gap['low']:+.3f} to {gap['high']:+.3f}) | "
            f"{gap['value'] / (1 - baseline['value']):.0%} | {seconds:.0f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:] or list(COHORTS))
