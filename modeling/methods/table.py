"""Features that were computed elsewhere, and uploaded as a table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from features.extractor import Extractor
from features.tables import extractor as uploaded
from modeling.classifiers import standard
from modeling.evaluation.method import Method
from modeling.evaluation.options import Option
from modeling.evidence.by_gender import BY_GENDER
from modeling.evidence.feature_gaps import feature_gaps
from modeling.representations.base import Representation, Row
from modeling.representations.measured import Measured

TABLE_NAME = Option("table", "Table of features", "", "One that was uploaded to this study, under Upload.")


def extractor(options: Mapping[str, Any]) -> Extractor:
    return uploaded.of(options.get(TABLE_NAME.name, ""))


UPLOADED = Representation(
    "table",
    "Uploaded features",
    Row.PARTICIPANT,
    lambda options: (extractor(options),),
    lambda setup: Measured(extractor(setup.options)),
    across_languages=True,
)

TABLE = Method(
    key="table",
    title="Uploaded table",
    description="Numbers that you computed elsewhere, such as LIWC's categories, eGeMAPS or measures from imaging.",
    citation="Cite the tool that computed the features",
    representations=(UPLOADED,),
    for_numbers=(UPLOADED,),
    classifiers=tuple(each for each in standard.ALL if not each.takes_counts),
    evidence=(feature_gaps(UPLOADED), BY_GENDER),
    options=(TABLE_NAME,),
    defaults={"classifiers": ("logistic",)},
    subject="the table",
)


def offering(method: Method, names: list[str]) -> Method:
    """With a study's tables as the choices. Only the method that reads nothing else has one by default."""
    if not names:
        return method
    choices = {name: name for name in names}
    if method.key == TABLE.key:
        offered = replace(TABLE_NAME, default=names[0], choices=choices)
    else:
        offered = replace(TABLE_NAME, choices={"": "None"} | choices)
    return replace(method, options=tuple(offered if option is TABLE_NAME else option for option in method.options))
