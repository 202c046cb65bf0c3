"""A frozen pretrained encoder under a small classifier."""

from collections.abc import Mapping
from typing import Any

from sklearn.neural_network import MLPClassifier

from features.extractor import Extractor
from features.text import embedding
from language import encoder
from modeling.classifiers import standard
from modeling.classifiers.base import Classifier
from modeling.evaluation.method import Method
from modeling.evaluation.options import Option
from modeling.evidence.by_gender import BY_GENDER
from modeling.representations.base import Representation, Row
from modeling.representations.measured import Measured

MODEL = Option("encoder", "Encoder", encoder.DEFAULT, "Whoever runs this server can add others. Texts stay here.")


def extractor(options: Mapping[str, Any]) -> Extractor:
    return embedding.of(options.get(MODEL.name) or encoder.DEFAULT)


EMBEDDING = Representation(
    "encoder",
    "Pretrained encoder",
    Row.PARTICIPANT,
    lambda options: (extractor(options),),
    lambda setup: Measured(extractor(setup.options)),
    readable=False,
)
# The paper's layers. scikit-learn has no dropout, so weight decay and few epochs stand in for it.
DENSE = Classifier(
    "dense",
    "Dense network",
    lambda setup: MLPClassifier((512, 128, 64), alpha=0.3, max_iter=15, random_state=setup.seed),
)

ENCODER = Method(
    key="encoder",
    title="Pretrained encoder",
    description="Each text as a small sentence encoder reads it. A baseline, usually weaker than word frequencies.",
    citation="A baseline of Huang et al. 2019",
    representations=(EMBEDDING,),
    for_numbers=(EMBEDDING,),
    classifiers=(standard.LOGISTIC, DENSE),
    evidence=(BY_GENDER,),
    options=(MODEL,),
    defaults={"classifiers": ("logistic",)},
)
