"""What follows from a run's configuration, and the choices that a study offers for one."""

from dataclasses import replace
from typing import Any

from features.tables import lookup
from loquela.errors import UserError
from modeling.evaluation import targets
from modeling.evaluation.designs import DESIGNS
from modeling.evaluation.method import Method, Plan
from modeling.evaluation.targets import Target
from modeling.methods import registry, table
from modeling.records.config import ClassConfig, RunConfig
from modeling.runs import encoders, study_data
from studies.models import Covariate, Group, Study
from studies.participants import visits


def plan_of(config: RunConfig) -> Plan:
    """Raises `UserError` where the choices do not go together."""
    if config.design not in DESIGNS:
        raise UserError(f'There is no design "{config.design}". Use one of: {", ".join(DESIGNS)}.')
    if config.target and (config.match or config.target in config.covariates):
        raise UserError("A score cannot be its own covariate, and matching needs classes.")
    if config.outcome_visit and visits.rank(config.outcome_visit)[0] < visits.rank(config.visit)[0] == 1:
        raise UserError(f'"{config.outcome_visit}" comes before "{config.visit}", so it cannot be the outcome.')
    method = registry.get(config.method, numeric=bool(config.target))
    return Plan(method, config.design, method.settle(config.options), config.covariates)


def target_of(config: RunConfig) -> Target:
    return targets.of(registry.get(config.method, numeric=bool(config.target)))


def contrast(listed: list[tuple[str, list[Group]]]) -> list[ClassConfig]:
    """From each class's name (or "") and groups, as users list them: with two classes, the cases first."""
    groups = [group for _, members in listed for group in members]
    if len(listed) < 2 or not all(members for _, members in listed):
        raise UserError("A contrast needs two or more classes, each with a group.")
    if twice := next((group for group in groups if groups.count(group) > 1), None):
        raise UserError(f'The group "{twice.name}" is named twice. Each group can be in one class.')
    classes = [
        ClassConfig(name=name or " + ".join(g.name for g in members), groups=[g.pk for g in members])
        for name, members in listed
    ]
    if len({each["name"] for each in classes}) < len(classes):
        raise UserError("Two classes have the same name.")
    return classes[::-1] if len(classes) == 2 else classes


def methods_for(study: Study) -> list[Method]:
    """All but the one that reads an uploaded table of features, where the study has none."""
    return [method for method in registry.METHODS.values() if method.key != "table" or lookup.names_in(study.pk)]


def method_for(study: Study, key: str, *, numeric: bool = False) -> Method:
    """With the defaults that suit the study's data, and only the encoders that the operator offers."""
    method = encoders.restricted(registry.get(key, numeric=numeric))
    method = table.offering(method, lookup.names_in(study.pk))
    data = study_data.of(study)
    suited = method.defaults_for(data) if method.defaults_for else {}
    return replace(method, defaults={**method.defaults, "interviewer": data.dialogues, **suited})


def person_level(covariates: Any) -> list[Covariate]:
    """Those that describe a person or their visit, and so can filter and adjust a cohort."""
    return list(covariates.exclude(level=Covariate.Level.SAMPLE))
