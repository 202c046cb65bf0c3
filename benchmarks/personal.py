"""The four variants of personal phrases, and early detection, on a public corpus as it is published.

python -m benchmarks.personal risk-timelines early=writings repeats=2
"""

import sys

from benchmarks.early import corpus
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.methods.personal import PERSONAL
from modeling.results import early_detection


def spelled(estimate: dict) -> str:
    return "{value:.2f} ({low:.2f} to {high:.2f})".format(**estimate)


def main(name: str, *settings: str) -> None:
    summary = evaluate(Plan.of(PERSONAL, **dict(setting.split("=") for setting in settings)), corpus(name)[0])
    print(name, *settings)
    for each in (
        *(candidate.flat() for candidate in summary.candidates),
        {"representation": "The run", "chosen": 1} | summary.metrics,
    ):
        figures = f"AUC {spelled(each['auc'])}, F1 {spelled(each['f1'])}"
        print(f"  {each['representation']}: {figures}, chosen in {each['chosen']:.0%}")
    print(*early_detection.lines(summary), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
