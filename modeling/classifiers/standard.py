"""The usual classifiers. Each grid starts with its most ordinary value, which wins ties."""

from typing import Any, Self

from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

from modeling.classifiers.base import Classifier
from modeling.classifiers.svm import Svm
from modeling.classifiers.trees import AdaBoost, RandomForest


class Neighbours(KNeighborsClassifier):
    """Takes all the training rows where there are fewer than k."""

    def fit(self, X: Any, y: Any) -> Self:
        self.n_neighbors: int = min(self.n_neighbors, len(y))
        return super().fit(X, y)


NAIVE_BAYES = Classifier(
    "bayes",
    "Naive Bayes",
    lambda _: MultinomialNB(fit_prior=False),
    {"alpha": (1.0, 0.1)},
    takes_counts=True,
    weighted=False,
)
NEIGHBOURS = Classifier(
    "knn", "Nearest neighbours", lambda _: Neighbours(weights="distance", algorithm="brute"), {"n_neighbors": (5, 3, 9)}
)
SVM = Classifier("svm", "Support vector machine", lambda _: Svm(), {"kernel": ("linear", "rbf"), "C": (1.0, 10.0)})
FOREST = Classifier(
    "forest", "Random forest", lambda setup: RandomForest(random_state=setup.seed), {"min_samples_leaf": (1, 3)}
)
ADABOOST = Classifier(
    "adaboost",
    "AdaBoost",
    lambda setup: AdaBoost(random_state=setup.seed),
    {"n_estimators": (50, 25, 100)},
    stages="n_estimators",
)
LOGISTIC = Classifier(
    "logistic", "Logistic regression", lambda _: LogisticRegression(max_iter=500), {"C": (10.0, 1.0, 100.0)}
)
ALL = (NAIVE_BAYES, NEIGHBOURS, SVM, FOREST, ADABOOST, LOGISTIC)
