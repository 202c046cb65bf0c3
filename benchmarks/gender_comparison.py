"""Huang et al.'s comparison on the worry corpus: patterns and the three baselines, on the same folds.

python -m benchmarks.gender_comparison [--repeats 1]
"""

import argparse
import json
from pathlib import Path

from benchmarks import harness

REPRESENTATIONS = "gendered,pooled,ngrams,lexicon,encoder"


def table(separate: dict, mixed: dict) -> str:
    """Women and men under models of their own, then everyone under one model."""
    lines = ["| Model | Women, F1 | precision | Men, F1 | precision | Mixed, F1 | precision | AUC |", "|---" * 8 + "|"]
    for own, shared in zip(*(summary["evidence"]["by_gender"]["rows"] for summary in (separate, mixed)), strict=True):
        cells = [*own["cells"][:2], shared["cells"][-1]]
        rates = [f"{cell[name]['value']:.2f}" for cell in cells for name in ("f1", "precision")]
        auc = "{value:.2f} ({low:.2f} to {high:.2f})".format(**cells[-1]["auc"])
        lines.append(f"| {' | '.join([own['title'], *rates, auc])} |")
    return "\n".join(lines)


def main(repeats: int) -> None:
    rows = harness.read_table(harness.CORPORA / "worry" / "samples.csv")
    rows = [row for row in rows if row["group"] != "middle" and float(row["age"] or 0) <= 125]  # one age is mistyped
    with harness.installation() as loquela:
        samples = harness.write_table(Path(loquela.home) / "worry.csv", rows)
        loquela("ingest", "worry", samples, "--language", "en", "--consent", "analysis")
        command = "analyze worry --method patterns --case high --control low --json --set classifiers=all"
        settings = [f"representations={REPRESENTATIONS}", f"repeats={repeats}"]
        runs = (loquela(*command.split(), *settings, f"separate={each}") for each in ("gender", "none"))
        print(table(*(json.loads(run.output) for run in runs)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    main(parser.parse_args().repeats)
