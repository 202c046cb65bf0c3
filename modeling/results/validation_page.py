"""The result of a model or protocol from elsewhere, for a page and as JSON."""

from typing import Any

from modeling.bundles.models import Validation
from modeling.bundles.sites import protocols, validations
from modeling.figures import numbers, performance
from modeling.results import model_card, result_page
from studies.palette import colour


def described(validation: Validation) -> dict[str, Any]:
    result, protocol = validations.result_of(validation), protocols.read(validation.protocol)
    positions = dict(validation.protocol.study.groups.values_list("pk", "position"))
    groups, classes = validation.assignment["groups"], []
    for label, name in enumerate([] if protocol.predicts_score else protocol.classes):
        position = positions.get(groups[label][0], label) if groups else label
        tested = result.classes[label] if result.classes else {}
        classes.append(tested | {"name": name, "position": position, "colour": colour(position)})
    figures = {}
    if result.confusion:
        figures["confusion"] = performance.confusion(**result.confusion)
        figures["roc"], figures["calibration"] = performance.roc(classes), performance.calibration(classes)
    if result.subgroups:
        figures["subgroups"] = performance.aucs([(each.name, each.metrics["auc"]) for each in result.subgroups])
    if result.bins:
        figures["scatter"] = numbers.predicted_against_observed(protocol.classes[0], result.bins, [])
    return {
        "result": result,
        "protocol": protocol,
        "model": protocol.model and model_card.described(protocol.model),
        "classes": classes,
        "metrics": result_page.metrics(result.metrics, len(classes)),
        "figures": figures,
        "departed": validation.size - validations.remaining(validation).count(),
        "summary_text": result.summary and result.summary.written().decode(),
    }


def as_json(validation: Validation) -> dict[str, Any]:
    """`participants`, `metrics`, `confusion` and `adjusted` are as a run has them."""
    result = validations.result_of(validation)
    shown = result.model_dump(mode="json", include={"participants", "exclusions", "unlike", "sentence", "warnings"})
    if result.metrics:
        shown |= {"validated": result.validated, "metrics": result.metrics}
    if result.confusion and result.adjusted:
        adjusted = result.adjusted
        shown["confusion"], shown["classes"] = result.confusion, result.classes
        shown["adjusted"] = {"auc": adjusted.metrics.get("auc"), "by": adjusted.by, "compared": adjusted.compared}
    if result.summary and result.summary.comparisons:
        shown["comparisons"] = [each.model_dump() for each in result.summary.own_comparisons]
    return {"validation": validation.pk} | shown
