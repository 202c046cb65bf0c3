"""Word categories from a dictionary, in the manner of LIWC."""

from collections.abc import Mapping
from typing import Any

from features.extractor import Extractor
from features.text import dictionary, lexicon
from features.text.sequence import SEQUENCE
from modeling.classifiers import standard
from modeling.evaluation.method import Evidence, Findings, Method
from modeling.evaluation.options import Option
from modeling.evidence.by_gender import BY_GENDER
from modeling.figures import categories as figures
from modeling.representations.base import Representation, Row
from modeling.representations.categories import CategoryShares
from modeling.statistics.means import Mean, welch
from studies.exports.masking import SMALLEST_SHOWN

DICTIONARY = Option(
    "dictionary",
    "Dictionary",
    "",
    "A .dic file in the LIWC format. Without one, the built-in categories of function words are used.",
    parse_file=dictionary.read,
)


def _needs(options: Mapping[str, Any]) -> tuple[Extractor, ...]:
    return (SEQUENCE,) if options.get(DICTIONARY.name) else (lexicon.LEXICON,)


CATEGORIES = Representation(
    "lexicon",
    "Word categories",
    Row.PARTICIPANT,
    _needs,
    lambda setup: CategoryShares(setup.resources.get(DICTIONARY.name)),
)


def _by_class(findings: Findings) -> dict[str, Any]:
    """The widest gap first. `score` is that gap in standard errors, positive if cases use the category more."""
    plan, y = findings.plan, findings.cohort.y
    people, categories = CATEGORIES.rows(findings.cohort.samples, plan.options), CATEGORIES.build(plan.setup())
    entries: list[dict[str, Any]] = []
    for name, shares in zip(categories.get_feature_names_out(), categories.transform(people).T, strict=True):
        if (shares > 0).sum() < SMALLEST_SHOWN:  # a category may be a single word
            continue
        means = [Mean(shares[y == label], people.cv_group[y == label]) for label in range(y.max() + 1)]
        ranked = means if len(means) == 2 else sorted(means, key=lambda mean: mean.value if mean.known else 0)
        gap, _ = welch(ranked[-1], ranked[0]) or (0.0, 1.0)
        entries.append({"name": name, "shares": [mean.interval() for mean in means], "score": gap})
    entries.sort(key=lambda entry: -abs(entry["score"]))
    top = [{"name": entry["name"], "score": entry["score"]} for entry in entries[:20]]
    return {"categories": entries, "top": top} if entries else {}


LEXICON = Method(
    key="lexicon",
    title="Word categories",
    description="How much of each person's language falls in each category of a dictionary: built in, or your own.",
    citation="A baseline of Huang et al. 2019",
    representations=(CATEGORIES,),
    for_numbers=(CATEGORIES,),
    classifiers=tuple(each for each in standard.ALL if not each.takes_counts),
    evidence=(Evidence("categories", _by_class, figures=figures.widest_gaps, needs=_needs), BY_GENDER),
    options=(DICTIONARY,),
    defaults={"classifiers": ("logistic",)},
)
