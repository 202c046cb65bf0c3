"""A run as people ask for it, by names: from the command line, the API or a bundle."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from language.catalogue import code_of
from loquela.errors import UserError
from modeling.records.config import Condition, RunConfig
from modeling.runs.config import contrast, method_for, person_level
from studies.formats import values
from studies.formats.records import Unreadable
from studies.models import Site, Study
from studies.participants import visits


@dataclass
class RunRequest:
    """Give `case` with `control`, or `classes`, or `target`."""

    method: str
    case: list[str] = field(default_factory=list)
    control: list[str] = field(default_factory=list)
    classes: dict[str, list[str]] = field(default_factory=dict)  # with two, the cases come first
    target: str = ""
    design: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    sites: list[str] = field(default_factory=list)
    genders: list[str] = field(default_factory=list)
    stories: list[str] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)
    among: list[str] = field(default_factory=list)
    where: dict[str, str] = field(default_factory=dict)
    match: bool = False
    covariates: list[str] = field(default_factory=list)
    visit: str = ""
    outcome_visit: str = ""


def config_for(study: Study, question: RunRequest, sites: Iterable[Site]) -> RunConfig:
    """`sites` are those that the asker may analyse."""
    method, groups = method_for(study, question.method, numeric=bool(question.target)), list(study.groups.all())
    if sum(map(bool, (question.target, question.classes, question.case))) != 1 or bool(question.case) != bool(
        question.control
    ):
        raise UserError("Say what to predict: cases with controls, or two or more classes, or a target.")
    listed = [("", question.case), ("", question.control)] if question.case else list(question.classes.items())
    covariates = person_level(study.covariates)
    facts: list[Any] = [SimpleNamespace(name="age", numeric=True), *covariates]
    labels = [SimpleNamespace(name=label) for label in visits.labels(study)]
    try:
        genders = [values.gender(gender) for gender in question.genders]
    except Unreadable as error:
        raise UserError("Give the gender as a word.") from error
    return RunConfig(
        method=method.key,
        design=question.design or method.design,
        classes=contrast([(name, _named(groups, members, "group")) for name, members in listed]) if listed else [],
        sites=[site.pk for site in _named(sites, question.sites, "site") or sites],
        options=method.settle(question.settings),
        genders=genders,
        stories=[story.pk for story in _named(study.stories.all(), question.stories, "story")],
        conditions=[
            Condition.read(fact.name, text, fact.numeric)
            for fact, text in zip(_named(facts, question.where, "covariate"), question.where.values(), strict=True)
        ],
        match=question.match,
        covariates=[covariate.name for covariate in _named(covariates, question.covariates, "covariate")],
        target=_one([fact for fact in facts if fact.numeric], question.target, "numeric column"),
        among=[group.pk for group in _named(groups, question.among, "group")],
        languages=[code_of(language) for language in question.languages],
        visit=_one(labels, question.visit, "visit"),
        outcome_visit=_one(labels, question.outcome_visit, "visit"),
    )


def request_of(study: Study, config: RunConfig) -> RunRequest:
    def names(rows: Any, ids: list[int]) -> list[str]:
        return [row.name for row in rows.filter(pk__in=ids)]

    def typed(condition: Condition) -> str:
        return ",".join(condition.among) or "..".join(
            "" if e is None else str(e) for e in (condition.low, condition.high)
        )

    classes = config.classes[::-1] if len(config.classes) == 2 else config.classes
    same = ("method", "target", "design", "genders", "languages", "match", "covariates", "visit", "outcome_visit")
    return RunRequest(
        classes={each["name"]: names(study.groups, each["groups"]) for each in classes},
        settings=config.options,
        sites=names(study.sites, config.sites),
        stories=names(study.stories, config.stories),
        among=names(study.groups, config.among),
        where={condition.name: typed(condition) for condition in config.conditions},
        **{name: getattr(config, name) for name in same},
    )


def _one(rows: Iterable[Any], name: str, kind: str) -> str:
    return _named(rows, [name], kind)[0].name if name else ""


def _named(rows: Iterable[Any], names: Iterable[str], kind: str) -> list[Any]:
    known = {values.fold(row.name): row for row in rows}
    # An import names a group in the singular where its folder is in the plural.
    names = [name if values.fold(name) in known or kind != "group" else values.singular(name) for name in names]
    for name in names:
        if values.fold(name) not in known:
            have = ", ".join(row.name for row in known.values()) or "none"
            raise UserError(f'The study has no {kind} "{name}". It has: {have}.')
    return [known[values.fold(name)] for name in names]
