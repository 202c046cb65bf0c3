"""The three kinds of question that a run can answer, and the methods that suit each."""

from dataclasses import dataclass

from modeling.evaluation.method import Method
from modeling.records.config import RunConfig
from modeling.representations.base import Row


@dataclass(frozen=True)
class Question:
    key: str
    title: str
    description: str
    recommended: str  # a method's key

    @property
    def numeric(self) -> bool:
        return self.key == "score"

    @property
    def early(self) -> bool:
        return self.key == "early"

    def obstacle(self, method: Method) -> str:
        """Why the method cannot answer it, if it cannot."""
        if self.numeric and not method.for_numbers:
            return "It learns from the contrast between groups, so it cannot predict a score."
        if self.early and all(each.row is Row.OBSERVATION for each in method.representations):
            return "It pools a person's samples, so it cannot read them one at a time."
        return ""


GROUPS = Question("groups", "Tell groups apart", "Does language differ between groups, and in what?", "combined")
SCORE = Question("score", "Predict a score", "Does language follow a symptom score, a test or age?", "combined")
EARLY = Question(
    "early", "Detect cases early", "Reading each person's texts in order, how soon is a case found?", "personal"
)
QUESTIONS = {question.key: question for question in (GROUPS, SCORE, EARLY)}


def asked_by(config: RunConfig) -> Question:
    if config.target:
        return SCORE
    return GROUPS if config.options.get("early", "none") == "none" else EARLY
