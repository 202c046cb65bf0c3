"""The narrative study as a plain script: stock spaCy, then GridSearchCV on both cores, on given folds."""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import spacy
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC

CLASSIFIERS = {
    "bayes": (MultinomialNB(fit_prior=False), {"alpha": [1.0, 0.1]}),
    "knn": (KNeighborsClassifier(weights="distance"), {"n_neighbors": [5, 3, 9]}),
    "svm": (SVC(class_weight="balanced"), {"kernel": ["linear", "rbf"], "C": [1.0, 10.0]}),
    "forest": (RandomForestClassifier(class_weight="balanced", random_state=0), {"min_samples_leaf": [1, 3]}),
    "adaboost": (AdaBoostClassifier(random_state=0), {"n_estimators": [50, 25, 100]}),
    "logistic": (LogisticRegression(class_weight="balanced", max_iter=500), {"C": [10.0, 1.0, 100.0]}),
}


def front(representation: str, counts: bool) -> list:
    if representation == "tfidf":
        words = {"analyzer": list, "min_df": 2}
        return [("words", CountVectorizer(**words) if counts else TfidfVectorizer(sublinear_tf=True, **words))]
    scaling = [] if counts else [("shares", Normalizer("l1")), ("scale", StandardScaler())]
    return [("tags", DictVectorizer(sparse=False)), *scaling]


def main(task: dict) -> None:
    docs = list(spacy.load(task["pipeline"]).pipe(task["texts"]))
    items = {
        "meta": [[token.pos_ for token in doc] for doc in docs],
        "narrow": [[f"{token.pos_}|{token.morph}" for token in doc] for doc in docs],
        "tfidf": [[token.lower_ for token in doc if not token.is_punct and not token.is_space] for doc in docs],
    }
    y, scores = np.array(task["y"]), []
    for fold in task["folds"]:
        results = []
        for representation, each in items.items():
            join = list if representation == "tfidf" else Counter
            train, test = ([join(x for s in samples for x in each[s]) for samples in fold[side]] for side in "ab")
            for key, (classifier, grid) in CLASSIFIERS.items():
                search = GridSearchCV(
                    Pipeline([*front(representation, key == "bayes"), ("classifier", classifier)]),
                    {f"classifier__{name}": values for name, values in grid.items()},
                    scoring="roc_auc",
                    cv=PredefinedSplit(fold["inner"]),
                    n_jobs=2,
                ).fit(train, y[fold["training"]])
                decide = getattr(search, "decision_function", None) or (lambda X, s=search: s.predict_proba(X)[:, 1])
                results.append((search.best_score_, roc_auc_score(y[fold["held_out"]], decide(test))))
        scores.append(max(results, key=lambda result: result[0])[1])
    print(np.mean(scores))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
