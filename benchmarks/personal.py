"""The four variants of personal phrases, and early detection, on a public corpus as it is published.

python -m benchmarks.personal risk-timelines early=writings repeats=2
"""

import sys

from benchmarks.early import corpus
from modeling import early_results
from modeling.evaluation.engine import evaluate
from modeling.evaluation.plan import Plan
from modeling.methods.personal import PERSONAL


def spelled(estimate: dict) -> str:
    return "{value:.2f} ({low:.2f} to {high:.2f})".format(**estimate)


def main(name: str, *settings: str) -> None:
    summary = evaluate(Plan.of(PERSONAL, **dict(setting.split("=") for setting in settings)), corpus(name)[0])
    print(name, *settings)
    for each in (*summary["candidates"], {"representation": "The run", "chosen": 1} | summary["metrics"]):
        figures = f"AUC {spelled(each['auc'])}, F1 {spelled(each['f1'])}"
        print(f"  {each['representation']}: {figures}, chosen in {each['chosen']:.0%}")
    print(*early_results.lines(summary), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
