"""Every method. Forms, commands and the reference are derived from this."""

from dataclasses import replace

from loquela.errors import UserError
from modeling.classifiers.regressors import FOREST, RIDGE
from modeling.evaluation.method import Method
from modeling.evidence.weights import WEIGHTS
from modeling.methods import combined, discourse, encoder, lexicon, patterns, personal, pos, speech, table, tfidf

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
        table.TABLE,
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
    joint = tuple(each for each in method.classifiers if each.joint)
    if joint:
        defaults["representations"] = method.defaults["representations"]
    classifiers = (*joint, RIDGE, FOREST)
    return replace(
        method,
        representations=method.for_numbers,
        classifiers=classifiers,
        evidence=(WEIGHTS, *(panel for panel in method.evidence if panel.for_numbers)),
        defaults=defaults | {"classifiers": (classifiers[0].key,)},
        design="participants",
        numeric=True,
    )
