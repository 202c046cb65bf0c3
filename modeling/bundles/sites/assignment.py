"""Fit a protocol from elsewhere to this study: which groups are its classes, and whom it reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from features import sets
from features.extractor import MeasureSet
from features.tables import lookup
from features.text.reading import READING
from language import causal_model
from language.catalogue import NAMES
from loquela.errors import UserError
from modeling.bundles.model_files.format import ModelFile
from modeling.bundles.sites.format import Protocol
from modeling.methods import registry
from modeling.methods.table import TABLE_NAME
from modeling.records.config import ClassConfig, RunConfig
from modeling.runs.config import method_for, person_level, plan_of
from studies.formats.values import fold, singular
from studies.models import Sample, Site, Study
from studies.participants import visits

STANDARD_COVARIATES = ("age", "gender")


@dataclass(frozen=True)
class Assignment:
    sites: list[int]
    groups: list[list[int]] = field(default_factory=list)  # for each class; empty to score without a test
    target: str = ""  # this study's name for the score that the model predicts
    stories: list[int] = field(default_factory=list)
    visit: str = ""
    outcome_visit: str = ""
    name: str = ""  # of the site, in the summary


@dataclass
class AssignmentRequest:
    """By names. Give `case` with `control`, or `classes`; or neither, to score people without testing the model."""

    case: list[str] = field(default_factory=list)
    control: list[str] = field(default_factory=list)
    classes: dict[str, list[str]] = field(default_factory=dict)  # the groups for each of the model's classes
    target: str = ""
    sites: list[str] = field(default_factory=list)
    stories: list[str] = field(default_factory=list)
    visit: str = ""
    outcome_visit: str = ""
    name: str = ""


def of(study: Study, protocol: Protocol, asked: AssignmentRequest, sites: Iterable[Site]) -> Assignment:
    """`sites` are those that the asker may analyse."""
    sites, labels = list(sites), [SimpleNamespace(name=label) for label in visits.labels(study)]
    chosen = _named(sites, asked.sites, "site") or sites
    scores = [SimpleNamespace(name="age"), *(each for each in person_level(study.covariates) if each.numeric)]
    if asked.target and not protocol.predicts_score:
        raise UserError("This model tells classes apart, so it takes groups and no target.")
    name = "".join(filter(str.isprintable, asked.name.strip()))[:200]
    is_one_of_several = len(chosen) == 1 and study.sites.count() > 1
    return Assignment(
        sites=sorted(site.pk for site in chosen),
        groups=_groups(study, protocol, asked),
        target=_one(scores, asked.target, "numeric column"),
        stories=[story.pk for story in _named(study.stories.all(), asked.stories, "story")],
        visit=_one(labels, asked.visit, "visit"),
        outcome_visit=_one(labels, asked.outcome_visit, "visit"),
        name=name or (chosen[0].name if is_one_of_several else study.name),
    )


def _groups(study: Study, protocol: Protocol, asked: AssignmentRequest) -> list[list[int]]:
    names, by_class = protocol.classes, {fold(name): groups for name, groups in asked.classes.items()}
    if protocol.predicts_score and (asked.case or asked.control or by_class):
        raise UserError(f"This model predicts {names[0]}, so it takes a target and no groups.")
    if (asked.case or asked.control) and len(names) == 2:
        listed = [asked.control, asked.case]
    elif asked.case or asked.control or by_class:
        listed = [by_class.get(fold(name), []) for name in names]
    elif protocol.measures:  # there is nothing to compare without groups, so those of the same names are meant
        listed = [[name] for name in names]
    else:
        return []
    if not all(listed) or by_class.keys() - set(map(fold, names)):
        raise UserError(f"Give one or more of the study's groups for each of these classes: {', '.join(names)}.")
    groups = [_named(study.groups.all(), members, "group") for members in listed]
    every = [group for members in groups for group in members]
    if twice := next((group for group in every if every.count(group) > 1), None):
        raise UserError(f'The group "{twice.name}" is named twice. Each group can be in one class.')
    return [[group.pk for group in members] for members in groups]


def require_fit(study: Study, protocol: Protocol) -> None:
    """Refuses a protocol that needs what this study lacks."""
    measure_sets(study, protocol)
    covariate_names(study, protocol.covariates)
    if (model := protocol.model) is None:
        return
    texts = Sample.objects.published().filter(participant__study=study).exclude(digest="", redacted__isnull=False)
    spoken = set(texts.values_list("language", flat=True).distinct())
    if model.needs.languages and not spoken.intersection(model.needs.languages):
        have = f"this study's texts are in {_languages(spoken)}" if spoken else "this study has no texts"
        raise UserError(f"The model reads {_languages(model.needs.languages)}, and {have}.")
    plan = plan_of(config_for(study, model, Assignment(sites=[])))
    lookup.require(study.pk, plan.extractors)
    if READING in plan.extractors and not causal_model.enabled():
        raise UserError("The model needs the pretrained language model, which this server's operator has switched off.")
    for part in model.model.parts:
        part.reader(plan)


def config_for(study: Study, model: ModelFile, assignment: Assignment) -> RunConfig:
    """The run that would select these people for this model."""
    key, is_score = model.settings.method, model.card.outcome == "score"
    if key not in registry.METHODS:
        raise UserError(f'The model uses the method "{key}", which this installation lacks. Upgrade Loquela.')
    options = dict(model.settings.options)
    method = method_for(study, key, numeric=is_score)
    own = {"representations", "classifiers", *(option.name for option in method.options if not option.parse_file)}
    if table := options.get(TABLE_NAME.name):
        stored = next((name for name in lookup.names_in(study.pk) if fold(name) == fold(str(table))), None)
        if stored is None:
            raise UserError(f'The model reads a table of features. Upload this study\'s under the name "{table}".')
        options[TABLE_NAME.name] = stored
    try:
        # Among other things, this keeps a file from naming a pretrained model that the operator does not offer.
        settled = method.settle({name: value for name, value in options.items() if name in own})
    except UserError as error:
        raise UserError(f"The model needs something that this installation does not offer: {error}") from None
    # Without a test, people of every group are scored.
    groups = assignment.groups or [list(study.groups.values_list("pk", flat=True)), *([] for _ in model.card.names[1:])]
    classes = [ClassConfig(name=name, groups=own) for name, own in zip(model.card.names, groups, strict=True)]
    return RunConfig(
        method=key,
        design="participants",
        classes=[] if is_score else classes,
        sites=assignment.sites,
        options=settled,
        stories=assignment.stories,
        covariates=[name for name in model.settings.covariates if study.covariates.filter(name=name).exists()],
        target=(assignment.target or model.card.names[0]) if is_score else "",
        languages=model.needs.languages,
        visit=assignment.visit,
        outcome_visit=assignment.outcome_visit,
    )


def measure_sets(study: Study, protocol: Protocol) -> dict[str, MeasureSet]:
    """By the protocol's keys."""
    return {key: sets.named(study.pk, key) for key in protocol.measures}


def covariate_names(study: Study, names: Sequence[str]) -> list[str]:
    """As this study spells them."""
    known = [*(SimpleNamespace(name=name) for name in STANDARD_COVARIATES), *person_level(study.covariates)]
    return [each.name for each in _named(known, names, "covariate")]


def _languages(codes: Iterable[str]) -> str:
    return " and ".join(NAMES.get(code, code) for code in sorted(codes))


def _one(rows: Iterable[Any], name: str, kind: str) -> str:
    return _named(rows, [name], kind)[0].name if name else ""


def _named(rows: Iterable[Any], names: Iterable[str], kind: str) -> list[Any]:
    known, chosen = {fold(row.name): row for row in rows}, []
    for name in names:
        if not (row := known.get(fold(name)) or known.get(fold(singular(name)))):
            have = ", ".join(each.name for each in known.values()) or "none"
            raise UserError(f'The study has no {kind} "{name}". It has: {have}.')
        chosen.append(row)
    return chosen
