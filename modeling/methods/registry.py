"""Every method. Forms, commands and the reference are derived from this."""

from dataclasses import replace

from loquela.errors import UserError
from modeling.classifiers.regressors import FOREST, RIDGE
from modeling.evaluation.method import Method
from modeling.evidence.weights import WEIGHTS
from modeling.methods import combined, discourse, encoder, lexicon, patterns, personal, pos, speech, tfidf

METHODS: dict[str, Method] = {
    method.key: method
    for method in (
        combined.COMBINED,
        pos.POS,
        tfidf.TFIDF,
        personal.PERSONAL,
        discourse.DISCOURSE,
        patterns.PATTERNS,
        speech.SPEECH,
        lexicon.LEXICON,
        encoder.ENCODER,
    )
}


def get(key: str, *, numeric: bool = False) -> Method:
    if key not in METHODS:
        raise UserError(f'There is no method "{key}". Use one of: {", ".join(METHODS)}.')
    return for_scores(METHODS[key]) if numeric else METHODS[key]


def for_scores(method: Method) -> Method:
    if not method.for_numbers:
        raise UserError(f"{method.title} learns from the contrast between classes, so it cannot predict a score.")
    defaults = {name: value for name, value in method.defaults.items() if name != "representations"}
    return replace(
        method,
        representations=method.for_numbers,
        classifiers=(RIDGE, FOREST),
        evidence=(WEIGHTS, *(panel for panel in method.evidence if panel.for_numbers)),
        defaults=defaults | {"classifiers": ("ridge",)},
        design="participants",
        numeric=True,
    )
