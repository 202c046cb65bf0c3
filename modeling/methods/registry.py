"""Every method. Forms, commands and the reference are derived from this."""

from jobs.refusal import Refusal
from modeling.evaluation.method import Method
from modeling.methods import combined, discourse, encoder, lexicon, patterns, personal, pos, speech, tfidf
from modeling.methods.numeric import for_numbers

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
        raise Refusal(f'There is no method "{key}". Use one of: {", ".join(METHODS)}.')
    return for_numbers(METHODS[key]) if numeric else METHODS[key]
