"""A model file's card, for a page and for a terminal."""

from typing import Any

from language.catalogue import NAMES
from modeling.bundles.model_files.format import ModelFile
from modeling.records.estimate import in_words
from modeling.results import result_page


def described(file: ModelFile) -> dict[str, Any]:
    return {
        "card": file.card,
        "metrics": result_page.metrics({key: each.estimate for key, each in file.card.held_out.metrics.items()}),
        "adjusted": file.card.held_out.adjusted and file.card.held_out.adjusted.estimate,
        "languages": [NAMES.get(code, code) for code in file.needs.languages],
        "versions": file.needs.versions,
        "weights": sum(len(part.features) for part in file.model.parts),
    }


def as_text(file: ModelFile) -> str:
    card, shown = file.card, described(file)
    sizes = ", ".join(f"{each.name} {each.people:,}" for each in card.classes)
    lines = [card.title, card.intended_use, f"Trained on {card.people:,} people ({sizes})."]
    if shown["adjusted"]:
        lines.append(
            f"Held-out AUC with {' and '.join(card.held_out.held_equal)} held equal: {in_words(shown['adjusted'])}"
        )
    lines += [f"Held-out {metric['title']}: {in_words(metric)}" for metric in shown["metrics"]]
    return "\n".join([*lines, *card.cautions])
