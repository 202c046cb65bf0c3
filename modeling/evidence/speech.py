"""What a speech result shows: which features the folds selected, and what state the recordings were in."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from features.speech.families import FAMILIES, FAMILY_OF, FEATURES
from features.speech.faults import FAULTS, lost_families
from modeling.evaluation.method import Findings
from modeling.representations.acoustic import Selected, extractor_of
from modeling.representations.table import Table

if TYPE_CHECKING:
    from modeling.fitting.model import Model

TOP = 10
EVERYONE = "Everyone"


def selected(model: "Model", held_out: Table) -> dict[str, Any]:
    """For each model that scores someone in this fold: by its gender or language, or "" if it is everyone's."""
    by_feature = {}
    for search, _ in model.route(held_out.only()):
        steps = [fitted.features.transformer for fitted in search.candidates.values()]
        name = next((name for name, own in model.own.items() if own is search), "")
        by_feature[name] = _of_one_model(next((step for step in steps if step.genetic), steps[0]))
    return by_feature


def _of_one_model(step: Selected) -> dict[str, Any]:
    names, means = [FEATURES[column] for column in step.pruned_], step.class_means_
    shares = step.genetic.frequency_ if step.genetic else np.ones(len(names))
    panel: dict[str, Any] = {
        "pruned": len(names),
        "features": {names[n]: [float(shares[n]), means[:, n].tolist()] for n in np.flatnonzero(shares)},
    }
    if not step.genetic:
        return panel
    trees = [(run, number, each) for run in step.genetic.runs_ for number, each in enumerate(run.evolved_)]
    run, number, best = max(trees, key=lambda tree: (tree[2].accuracy, -len(tree[2].tree)))
    appearing = dict.fromkeys(node for node in best.tree.tolist() if node in best.features)
    symbols = {column: f"x{place}" for place, column in enumerate(appearing, 1)}
    return panel | {
        "history": np.mean([each.history for _, _, each in trees], axis=0).tolist(),
        "expression": {
            "text": run.expressions([symbols.get(column, "") for column in range(len(names))])[number],
            "symbols": [[symbol, names[column]] for column, symbol in symbols.items()],
            "label": 1 if len(means) == 2 else number,
            "accuracy": best.accuracy,
            "nodes": len(best.tree),
        },
    }


def selection(findings: Findings) -> dict[str, Any]:
    classes = findings.cohort.classes
    strata = sorted({name for fold in findings.folds for name in fold}, key=lambda name: (not name, name))
    parts: list[dict[str, Any]] = [
        {"name": name or EVERYONE} | _over_folds([fold[name] for fold in findings.folds if name in fold], classes)
        for name in strata
    ]
    overall = _over_folds([part for fold in findings.folds for part in fold.values()], classes, 2 * TOP)
    return {
        "parts": parts,
        "families": [{"name": family, "shares": [part["families"][family] for part in parts]} for family in FAMILIES],
        "evolved": "history" in overall,
        "offered": len(FEATURES),
        "top": [{"name": each["name"], "score": each["share"]} for each in overall["features"]],
    }


def _over_folds(models: list[dict[str, Any]], classes: Any, top: int = TOP) -> dict[str, Any]:
    entries = []
    for name in sorted({name for model in models for name in model["features"]}):
        shares, means = zip(*(model["features"][name] for model in models if name in model["features"]), strict=True)
        mean = np.mean(means, axis=0)
        entries.append(
            {
                "name": name,
                "family": FAMILY_OF[name],
                "share": sum(shares) / len(models),
                "highest": classes[int(mean.argmax())],
                "gap": float(np.ptp(mean)),
            }
        )
    total = sum(entry["share"] for entry in entries) or 1
    combined = {
        "models": len(models),
        "pruned": round(float(np.mean([model["pruned"] for model in models]))),
        "families": {name: sum(e["share"] for e in entries if e["family"] == name) / total for name in FAMILIES},
        "features": sorted(entries, key=lambda entry: (-entry["share"], -entry["gap"]))[:top],
    }
    if "history" not in models[0]:
        return combined
    best = max((model["expression"] for model in models), key=lambda each: (each["accuracy"], -each["nodes"]))
    history = np.mean([model["history"] for model in models], axis=0).tolist()
    return combined | {"history": history, "expression": best | {"positive": classes[best["label"]]}}


def recordings(findings: Findings) -> dict[str, Any]:
    samples = findings.cohort.samples
    values = samples[extractor_of(findings.plan.options)].values
    sentences = np.array([len(acoustics["spans"]) if acoustics else 0 for acoustics in values])
    counts = Counter(fault for acoustics in values if acoustics for fault in acoustics["faults"])
    faults = [
        {"title": fault.title, "recordings": counts[key], "families": lost_families(key)}
        for key, fault in FAULTS.items()
        if counts[key]
    ]
    warnings = []
    if faulty := sum(bool(acoustics and set(acoustics["faults"]) - {"lossy"}) for acoustics in values):
        kinds = "; ".join(FAULTS[key].title.lower() for key in FAULTS if counts[key] and key != "lossy")
        warnings.append(f"{faulty} of {len(values)} recordings failed a quality check ({kinds}).")
    return {
        "recordings": len(values),
        "measured": int((sentences > 0).sum()),
        "sentences": int(sentences.sum()),
        "faults": faults,
        "families": len(FAMILIES),
        "warnings": warnings,
    }
