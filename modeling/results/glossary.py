"""The terms that a clinician need not know, explained wherever a page uses one."""

import re
from collections.abc import Iterable

TERMS = {
    "Meta tags": "The broad word classes, such as noun, verb and pronoun.",
    "Narrow tags": 'A word class with its grammatical form, such as "verb, past tense, third person".',
    "TF-IDF": "How often a person uses each word, with more weight for words that few people use.",
    "DPP": "Discriminative personal purity. It is high for a word that one group uses far more than the other, "
    "and mostly in sentences about themselves.",
    "EXPEI": "Exponential reward of personal information. It gives a word more weight the more its writer uses it "
    "in sentences about themselves.",
    "TF": "Term frequency: how often a person uses the word.",
    "Information gain": "How much knowing whether someone uses a word tells about their group.",
    "SMOTE": "Adds made-up training examples to the smaller group, each lying between two of its real members.",
    "ERDE": "Early risk detection error. It charges for missed cases, false alarms and late alerts, so lower is "
    "better. The number after it is how many writings an alert may take before it counts as late.",
    "F-latency": "F1, lowered the longer the true alerts take.",
    "F1": "One figure that is high only if most cases are found and most predicted cases are true.",
    "SVM": "A support vector machine, which seeks the boundary that leaves the widest gap between the groups.",
    "Naive Bayes": "A classifier that adds up the evidence of each word or tag, as if they were independent.",
    "Ridge": "A linear model whose weights are shrunk, so that no single feature decides.",
    "Random forest": "A vote among many decision trees.",
    "ANOVA": "Analysis of variance, which here ranks each measure by how far apart it puts the groups.",
    "Surprisal": "How unexpected a person's words are to a pretrained language model.",
    "LSA": "Latent semantic analysis, which judges how alike two passages are from the company that their words keep.",
}
_PATTERNS = {term: re.compile(rf"(?<![\w-]){re.escape(term)}(?![A-Za-z-])", re.IGNORECASE) for term in TERMS}


def terms_in(texts: Iterable[object]) -> list[tuple[str, str]]:
    """Each term that these texts use, with its meaning."""
    text = " | ".join(map(str, texts))
    return [(term, meaning) for term, meaning in TERMS.items() if _PATTERNS[term].search(text)]
