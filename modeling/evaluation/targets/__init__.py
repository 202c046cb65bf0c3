"""What a run predicts: classes, or a score. The object for each kind owns its metrics, summary and figures."""

from modeling.evaluation.method import Method
from modeling.evaluation.targets.classification import Classification
from modeling.evaluation.targets.regression import Regression

Target = Classification | Regression


def of(method: Method) -> Target:
    return Regression() if method.numeric else Classification()
