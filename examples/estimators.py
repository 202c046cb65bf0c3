"""Loquela's representations and classifiers inside plain scikit-learn, with no server and no database.

The texts here are synthetic. Nothing is redacted and no consent is checked: that is the server's work.
"""

import random

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

from features.extractor import Material
from features.text.tags import TAGS, meta_tag
from language import pipeline
from loquela.example import narratives, people
from modeling.classifiers.trees import RandomForest
from modeling.representations.columns import Counts
from modeling.representations.counts import Proportions
from modeling.representations.table import Table

rng = random.Random(0)
cast = people.cast(rng)
texts = [narratives.retelling(person, "The storm", rng) for person in cast]
y = np.array([person.group == people.PATIENT for person in cast], dtype=int)

counts = []
for text, parse in zip(texts, pipeline.parse(texts, "en"), strict=True):
    sample = Material("en", text)
    sample.parse = parse
    counts.append(TAGS.compute(sample))
table = Table.of(range(len(cast)), columns={TAGS.key: Counts.of(counts)})

scores = []
for training, held_out in StratifiedKFold(5, shuffle=True, random_state=0).split(y, y):
    model = make_pipeline(Proportions(TAGS, meta_tag), RandomForest(random_state=0)).fit(
        table.take(training), y[training]
    )
    scores.append(roc_auc_score(y[held_out], model.predict_proba(table.take(held_out))[:, 1]))
print(f"{np.mean(scores):.2f}")
