"""The four variants of personal phrases, and early detection, on the public corpora through the commands."""

import json
import sys

from benchmarks.harness import CORPORA, installation

CONTRASTS = {"worry": ("high", "low"), "risk-timelines": ("risk", "no-risk")}
EARLY = ("erde5", "erde50", "f1", "latency", "f_latency", "sensitivity", "false_alarms")


def spelled(estimate: dict) -> str:
    return "none" if estimate["value"] is None else "{value:.3f} ({low:.3f} to {high:.3f})".format(**estimate)


def report(summary: dict) -> None:
    chosen = {"representation": "Chosen inside the folds", "chosen": 1} | summary["metrics"]
    for each in (*summary["candidates"], chosen):
        figures = f"AUC {spelled(each['auc'])}, F1 {spelled(each['f1'])}"
        print(f"  {each['representation']}: {figures}, chosen in {each['chosen']:.0%}")
    if replay := summary.get("replay"):
        for name, metrics in (
            {k: rule["metrics"] for k, rule in replay["rules"].items()} | replay["baselines"]
        ).items():
            print(f"  {name}: " + "; ".join(f"{key} {spelled(metrics[key])}" for key in EARLY), flush=True)


def main(name: str, settings: list[str]) -> None:
    case, control = CONTRASTS[name]
    with installation() as loquela:
        loquela("ingest", "study", CORPORA / name / "samples.csv", "--language", "en", "--consent", "analysis")
        for setting in settings:
            contrast = ("--case", case, "--control", control)
            done = loquela("analyze", "study", "--method", "personal", *contrast, "--json", "--set", *setting.split())
            print(f"{name}, {setting}")
            report(json.loads(done.output))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:] or ["early=none"])
