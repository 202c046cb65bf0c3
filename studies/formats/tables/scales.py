"""Codes with labels, as REDCap, SPSS and Stata keep them: either categories, or the steps of a rating scale."""

import re

from studies.formats import values
from studies.formats.values import fold

_DEGREE = re.compile(
    r"\b(?:absent|none|normal|minimal|slight|mild|moderate|marked|severe|extreme|questionable|never|rare|seldom|"
    r"sometimes|occasional|often|frequent|always|not at all|a little|somewhat|quite|very|several days|every day|"
    r"(?:dis)?agree|poor|fair\b|good|excellent|low\b|medium|high\b(?! school)|ausente|ningun|nenhum|nada|minim|leve|"
    r"moderad|grave|sever|extrem|nunca|veces|vezes|siempre|sempre|poco|pouco|bastante|mucho|muito|acuerdo|[cs]cordo)"
)
_NO_ANSWER = re.compile(
    r"\b(?:missing|unknown|refus|declin|don.?t know|not (?:assessed|applicable|asked|done|rated|known)|n/a|no sabe|"
    r"no aplica|nao sabe|desconoc|desconhec)"
)


def meanings(labels: dict[str, str]) -> dict[str, str]:
    """What each code or label of a covariate is read as. A scale stays a number, so that it can be predicted."""
    steps = {code: label for code, label in labels.items() if not _NO_ANSWER.search(fold(label))}
    if not is_scale(steps):
        return labels
    unanswered = {key: "" for code in labels.keys() - steps.keys() for key in (code, fold(labels[code]))}
    return {fold(label): code for code, label in steps.items()} | {code: code for code in steps} | unanswered


def is_scale(labels: dict[str, str]) -> bool:
    numbers = sorted(number for code in labels if (number := values.number(code)) is not None)
    if len(numbers) < len(labels) or len(numbers) < 2 or (len(numbers) == 2 and numbers[1] - numbers[0] < 2):
        return False
    graded = sum(bool(_DEGREE.search(fold(label))) or label.startswith(code) for code, label in labels.items())
    return graded >= max(2, len(labels) / 2)
