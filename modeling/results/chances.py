"""Probabilities that agree with a model's decision.

A model decides as if the groups were equally common, so that a small group is not ignored. Its stored probabilities are
for the cohort's own mix, so where cases are rare someone can be predicted a case at 0.3. Pages show these instead.
"""

from collections.abc import Sequence

from modeling.records.outputs import Outputs


def even_chances(probabilities: Sequence[float], class_sizes: Sequence[float]) -> list[float]:
    """As they would be, were the classes equally common. The highest is then the predicted class."""
    odds = [probability / max(size, 1e-9) for probability, size in zip(probabilities, class_sizes, strict=True)]
    return [each / sum(odds) for each in odds]


def of_the_middle_model(outputs: Sequence[Outputs], decision: int, class_sizes: Sequence[float]) -> list[float]:
    """Of the models that scored one person, the middle one's, or the nearest that made the majority's `decision`.

    A mean could fall on the other side of the threshold than most of the models did.
    """
    chances = [(even_chances(each.probabilities, each.priors or class_sizes), each.decision) for each in outputs]
    ranked = sorted(chances, key=lambda pair: pair[0][decision])
    middle = len(ranked) // 2
    nearest_first = [*ranked[middle:], *reversed(ranked[:middle])]
    return next(own for own, decided in nearest_first if decided == decision)
