"""Personal phrases: the words that people use when they speak of themselves."""

from sklearn.svm import LinearSVC

from features.text.personal import PERSONAL_TERMS
from modeling.classifiers.base import Classifier, Setup
from modeling.evaluation.method import Method
from modeling.evaluation.options import Option
from modeling.evidence.personal_terms import TERMS_VIEW
from modeling.representations.base import Representation, Row
from modeling.representations.personal import PersonalTerms

OPTIONS = (
    Option("terms", "Terms", 1000, "How many of the best terms each training fold keeps.", bounds=(1, 50_000)),
    Option("min_people", "Fewest users", 3, "How many training participants a term needs.", bounds=(1, 1000)),
    Option("purity_weight", "Purity weight", 0.5, "Scales the sum inside DPP's logarithm.", bounds=(0, 100)),
    Option("stop_words", "Keep stop words", True, "Adds the language's stop words to the selected terms."),
)


def _variant(selection: str, weighting: str, title: str) -> Representation:
    def build(setup: Setup) -> PersonalTerms:
        return PersonalTerms(selection, weighting, **{o.name: setup.options.get(o.name, o.default) for o in OPTIONS})

    return Representation(
        f"{selection}-{weighting}", title, Row.PARTICIPANT, (PERSONAL_TERMS,), build, standardise=False
    )


DPP_EXPEI = _variant("dpp", "expei", "DPP × EXPEI")
DPP_TF = _variant("dpp", "tf", "DPP × TF")
GAIN_EXPEI = _variant("gain", "expei", "Information gain × EXPEI")
GAIN_TF = _variant("gain", "tf", "Information gain × TF")
# LIBLINEAR, as in the paper, whose C = 1 wins ties. TF's weights are far smaller than EXPEI's, and need a larger C.
LINEAR_SVM = Classifier("linear-svm", "Linear SVM", lambda _: LinearSVC(dual=False), {"C": (1.0, 0.1, 100.0)})

PERSONAL = Method(
    key="personal",
    title="Personal phrases",
    description="The words that people use in sentences about themselves. Made for timelines of posts.",
    citation="Ortega-Mendoza et al., eRisk 2018",
    representations=(DPP_EXPEI, DPP_TF, GAIN_EXPEI, GAIN_TF),
    classifiers=(LINEAR_SVM,),
    evidence=(TERMS_VIEW,),
    options=OPTIONS,
)
