"""Any two finished runs beside each other, with the paired test where they share their folds."""

from dataclasses import dataclass

from loquela.errors import UserError
from modeling.figures import performance
from modeling.figures.base import Figure
from modeling.models import Run
from modeling.records.estimate import Estimate
from modeling.results import result_page
from modeling.results.printout import METRICS
from modeling.runs import lifecycle, titles
from modeling.runs.config import target_of

NOT_SET = "–"


@dataclass(frozen=True)
class Comparison:
    metric: str
    difference: Estimate | None  # the first's plain figure less the second's
    why_unpaired: str
    metrics: list[tuple[str, list[Estimate | None]]]
    settings: list[tuple[str, list[str]]]  # those that differ
    figures: dict[str, Figure]  # by description


def of(first: Run, second: Run) -> Comparison:
    target, difference, why_unpaired = target_of(first.config), None, _why_unpaired(first, second)
    if not why_unpaired:
        try:
            difference = lifecycle.compare(first, second)["difference"]
        except UserError as error:
            why_unpaired = str(error)
    figures = {}
    if target.metric == target_of(second.config).metric:
        figures["Each run"] = target.ranking([row for run in (first, second) for row in _rows(run, target.metric_key)])
    if difference:
        figures["Paired difference"] = performance.difference(difference, target.metric)
    return Comparison(
        target.metric, difference, why_unpaired, _metrics(first, second), _settings(first, second), figures
    )


def _why_unpaired(first: Run, second: Run) -> str:
    if first.pk == second.pk:
        return "This is one run, chosen twice."
    if first.checksum == second.checksum:
        return ""
    if first.contrast != second.contrast or first.config.classes != second.config.classes:
        return "These runs answer different questions."
    people = [set(run.members.filter(exclusion="").values_list("participant", flat=True)) for run in (first, second)]
    if people[0] != people[1] or first.size != second.size:
        return f"These runs analysed different people: {first.size:,} in the first, and {second.size:,} in the second."
    return "These runs analysed the same people, but in different folds or with outcomes that have changed."


def _rows(run: Run, key: str) -> list[tuple[str, Estimate]]:
    summary = run.summary
    if not summary.held_equal:
        return [(f"Run {run.pk}", summary.metrics[key])]
    rows = [(f"Run {run.pk}, adjusted", summary.leading), (f"Run {run.pk}, plain", summary.metrics[key])]
    return [row for row in rows if row[1]["value"] is not None]


def _metrics(*runs: Run) -> list[tuple[str, list[Estimate | None]]]:
    rows: dict[str, list[Estimate | None]] = {}
    for key in ("auc", "r2"):
        adjusted = [run.summary.held_equal and key in run.summary.metrics for run in runs]
        rows[f"Adjusted {METRICS[key][0]}"] = [
            run.summary.leading if is_adjusted else None for run, is_adjusted in zip(runs, adjusted, strict=True)
        ]
    rows |= {title: [run.summary.metrics.get(key) for run in runs] for key, (title, _) in METRICS.items()}
    return [(title, estimates) for title, estimates in rows.items() if any(estimates)]


def _settings(*runs: Run) -> list[tuple[str, list[str]]]:
    chosen = []
    for run in runs:
        shown = result_page.settings(run)
        about = {
            "Question": titles.question(run.config),
            "Method": shown["method"].title,
            "Design": shown["design"].title,
        }
        chosen.append(about | dict(shown["settings"]))
    labels = dict.fromkeys(label for each in chosen for label in each)
    rows = [(label, [str(each.get(label, NOT_SET)) for each in chosen]) for label in labels]
    return [(label, values) for label, values in rows if len(set(values)) > 1]
