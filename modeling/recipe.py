"""Everything that a user chooses for a run."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from jobs.refusal import Refusal
from modeling import encoders
from modeling.evaluation.designs import DESIGNS
from modeling.evaluation.method import Method, StudyData
from modeling.evaluation.plan import Plan
from modeling.methods import registry
from studies import consent, memo, visits
from studies.formats import values
from studies.models import Covariate, Group, Purpose, Sample, Study


@dataclass(frozen=True)
class Condition:
    """On age or a covariate: a range of numbers, or a list of values."""

    name: str
    among: list[str] = field(default_factory=list)
    low: float | None = None
    high: float | None = None

    @classmethod
    def read(cls, name: str, text: str, numeric: bool) -> Self:
        """From "18..65", "..65", "3" or "a,b"."""
        if not numeric:
            return cls(name, among=[value.strip() for value in text.split(",")])
        low, dots, high = (part.strip() for part in text.partition(".."))
        ends = (low, high if dots else low)
        parse = values.age if name == "age" else values.number
        if not any(ends) or any(end and parse(end) is None for end in ends):
            raise Refusal(f'{name} is a number, so give a range such as 18..65, 18.. or ..65, not "{text}".')
        return cls(name, low=parse(ends[0]), high=parse(ends[1]))

    def holds(self, value: Any) -> bool:
        if value is None or self.among:
            return value is not None and values.fold(str(value)) in map(values.fold, self.among)
        in_whole_years = self.name == "age" and self.high is not None and not self.high % 1  # 7 runs to 7;11
        below = self.high is None or (int(value) if in_whole_years else value) <= self.high
        return below and (self.low is None or value >= self.low)

    def __str__(self) -> str:
        ends = [f"{word} {end:g}" for word, end in (("from", self.low), ("to", self.high)) if end is not None]
        return f"{self.name} {' or '.join(self.among) or ' '.join(ends)}"


@dataclass(frozen=True)
class Recipe:
    method: str
    design: str
    classes: list[dict[str, Any]]  # each a name and its groups' ids; with two, the controls come first
    sites: list[int]
    options: dict[str, Any]  # every option, so that a later change of defaults does not change this run
    genders: list[str] = field(default_factory=list)
    stories: list[int] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    match: bool = False
    covariates: list[str] = field(default_factory=list)
    target: str = ""  # a score to predict; there are then no classes
    among: list[int] = field(default_factory=list)  # groups at the visit that is read
    languages: list[str] = field(default_factory=list)
    visit: str = ""  # whose samples are read; empty for each person's first
    outcome_visit: str = ""  # empty for the same
    like_run: int | None = None  # keeps to that run's participants and samples
    seal: int | None = None  # its participants are the test set

    def __post_init__(self) -> None:
        if self.target and (self.match or self.target in self.covariates):
            raise Refusal("A score cannot be its own covariate, and matching needs classes.")
        if self.visit and self.outcome_visit and visits.rank(self.outcome_visit)[0] < visits.rank(self.visit)[0] == 1:
            raise Refusal(f'"{self.outcome_visit}" comes before "{self.visit}", so it cannot be the outcome.')

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), conditions=[Condition(**condition) for condition in stored["conditions"]])

    @property
    def names(self) -> list[str]:
        return [self.target] if self.target else [each["name"] for each in self.classes]

    @property
    def title(self) -> str:
        contrast = " against ".join(self.names[::-1]) if len(self.names) == 2 else ", ".join(self.names)
        when = f" at {self.outcome_visit}" if self.outcome_visit else ""
        return f"{registry.get(self.method).title}: {contrast}{when}" + " (sealed holdout)" * bool(self.seal)

    @property
    def metric(self) -> str:
        return "R²" if self.target else "AUC"

    def plan(self, resources: dict[str, Any] | None = None) -> Plan:
        if self.design not in DESIGNS:
            raise Refusal(f'There is no design "{self.design}". Use one of: {", ".join(DESIGNS)}.')
        method = registry.get(self.method, numeric=bool(self.target))
        return Plan(method, self.design, method.settle(self.options), self.covariates, resources or {})


def classes_of(listed: list[tuple[str, list[Group]]]) -> list[dict[str, Any]]:
    """From each class's name (or "") and groups, as users list them: with two classes, the cases first."""
    groups = [group for _, members in listed for group in members]
    if len(listed) < 2 or not all(members for _, members in listed):
        raise Refusal("A contrast needs two or more classes, each with a group.")
    if twice := next((group for group in groups if groups.count(group) > 1), None):
        raise Refusal(f'The group "{twice.name}" is named twice. Each group can be in one class.')
    classes = [
        {"name": name or " + ".join(g.name for g in members), "groups": [g.pk for g in members]}
        for name, members in listed
    ]
    if len({each["name"] for each in classes}) < len(classes):
        raise Refusal("Two classes have the same name.")
    return classes[::-1] if len(classes) == 2 else classes


def sounds_like_controls(group: str) -> bool:
    return values.fold(group).startswith(("control", "healthy", "hc", "td", "typical", "low", "no-", "no ", "neg"))


def method_for(study: Study, key: str, *, numeric: bool = False) -> Method:
    """With the defaults that suit the study's data, and only the encoders that the operator offers."""
    method = encoders.restricted(registry.get(key, numeric=numeric))
    if method.supported is None:
        return method
    return replace(method, defaults={**method.defaults, "representations": method.supported(_data_of(study))})


@memo.remembered(16)
def _data_of(study: Study) -> StudyData:
    people = consent.permitted(study)
    samples = Sample.objects.published().filter(participant__in=people)
    heard = consent.permitted(study, Purpose.ANALYSIS, Purpose.VOICE).filter(samples__recording__isnull=False)
    languages = frozenset(samples.exclude(digest="").values_list("language", flat=True).distinct())
    return StudyData(languages, heard.distinct().count() > 0.9 * people.count() or (heard.exists() and not languages))


def person_level(covariates: Any) -> list[Covariate]:
    """Those that describe a person or their visit, and so can filter and adjust a cohort."""
    return list(covariates.exclude(level=Covariate.Level.SAMPLE))
