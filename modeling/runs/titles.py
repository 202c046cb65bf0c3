"""A run's title: its method, its question, and whatever sets it apart from the plainest run of that question."""

from typing import Any

from language.catalogue import NAMES
from modeling.evaluation.designs import DESIGNS
from modeling.evaluation.options import Option
from modeling.methods import registry
from modeling.methods.combined import PRETRAINED
from modeling.records.config import Condition, RunConfig
from modeling.runs.config import method_for
from studies.models import Study

MOST_NAMED = 2  # of a list of sites, stories or settings; more are counted
_PEOPLE = {"female": "women", "male": "men"}


def title_of(study: Study, config: RunConfig) -> str:
    return titled(config, [*cohort_terms(study, config), *_setting_terms(study, config)])


def titled(config: RunConfig, terms: list[str]) -> str:
    title = f"{registry.get(config.method).title}: {question(config)}"
    return f"{title} ({', '.join(terms)})" if terms else title


def question(config: RunConfig) -> str:
    names = config.outcome_names
    asked = " against ".join(names[::-1]) if len(names) == 2 else ", ".join(names)
    return f"{asked} at {config.outcome_visit}" if config.outcome_visit else asked


def cohort_terms(study: Study, config: RunConfig) -> list[str]:
    """Who and what was read, and how they were held out."""
    terms = []
    if config.seal:
        terms.append("sealed holdout")
    if config.options.get("early", "none") != "none":
        terms.append("early detection")
    if config.among:
        terms.append("among " + _some(study.groups, config.among, "groups"))
    if config.genders:
        terms.append(" and ".join(_PEOPLE.get(gender, gender) for gender in config.genders))
    terms += map(_condition, config.conditions)
    if config.match:
        terms.append("matched")
    if len(config.sites) < study.sites.count():
        terms.append(_some(study.sites, config.sites, "sites"))
    if config.stories:
        terms.append(_some(study.stories, config.stories, "stories"))
    if config.languages:
        terms.append(" and ".join(NAMES[code] for code in config.languages))
    if config.visit:
        terms.append(f"read at {config.visit}")
    if config.covariates:
        terms.append("allowing for " + " and ".join(config.covariates))
    if not config.seal and config.design != registry.get(config.method, numeric=bool(config.target)).design:
        terms.append(DESIGNS[config.design].title.lower())
    return terms


def _some(rows: Any, chosen: list[int], plural: str) -> str:
    if len(chosen) > MOST_NAMED:
        return f"{len(chosen)} of {rows.count()} {plural}"
    return " and ".join(row.name for row in rows.filter(pk__in=chosen))


def _condition(condition: Condition) -> str:
    if condition.low is None or condition.high is None:
        return str(condition)
    if condition.low == condition.high:
        return f"{condition.name} {condition.low:g}"
    return f"{condition.name} {condition.low:g} to {condition.high:g}"


def _setting_terms(study: Study, config: RunConfig) -> list[str]:
    method = method_for(study, config.method, numeric=bool(config.target))
    terms = []
    for option in method.offered_options():
        value = config.options.get(option.name, option.default)
        if isinstance(option.default, tuple):
            if set(value) != set(option.default):
                terms.append(_parts(option, value))
        elif value != option.default and option.name != "early":
            terms.append(_setting(option, value))
    if len(terms) > MOST_NAMED + 1:
        return [*terms[:MOST_NAMED], f"{len(terms) - MOST_NAMED} more settings"]
    return terms


def _parts(option: Option, chosen: list[str]) -> str:
    assert isinstance(option.default, tuple)
    dropped = [option.choices[key] for key in option.default if key not in chosen and key in option.choices]
    added = [option.choices.get(key, key) for key in chosen if key not in option.default]
    if len(chosen) <= len(dropped) + len(added):
        return _named([option.choices.get(key, key) for key in chosen])
    return ", ".join(f"{word} {_named(names)}" for word, names in (("with", added), ("without", dropped)) if names)


def _named(names: list[str]) -> str:
    if len(names) > MOST_NAMED + 1:
        return f"{names[0]} and {len(names) - 1} others"
    return " and ".join(names)


def _setting(option: Option, value: Any) -> str:
    label = option.label.lower()
    if option.name == PRETRAINED.name:
        return "with the language model" if value else "without the language model"
    if option.parse_file:
        return f"own {label}"
    if isinstance(value, bool):
        return label if value else f"{label}: no"
    if option.choices:
        return f"{label}: {option.choices.get(value, value)}"
    return f"{label}: {value}"
