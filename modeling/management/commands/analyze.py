import json
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from jobs.refusal import Refusal
from language.catalogue import code_of
from modeling import checking, resources, results, runs
from modeling.evaluation.checks import CHECKS
from modeling.evaluation.designs import DESIGNS
from modeling.evaluation.method import Method
from modeling.methods import registry
from modeling.recipe import Condition, Recipe, classes_of, person_level
from studies import founding, visits
from studies.formats import values
from studies.formats.records import Unreadable
from studies.models import Study


class Command(InstallationCommand):
    help = "Evaluate a method on a contrast between groups, or on a score."

    def add_arguments(self, parser: ArgumentParser) -> None:
        many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
        parser.add_argument("study")
        parser.add_argument("--method", required=True, metavar="KEY", help=", ".join(registry.METHODS))
        parser.add_argument("--case", metavar="GROUP", **many)
        parser.add_argument("--control", metavar="GROUP", **many)
        parser.add_argument("--class", dest="classes", action="append", default=[], metavar="NAME=GROUP,...")
        parser.add_argument("--target", metavar="SCORE", help="predict age or a numeric column, in place of classes")
        parser.add_argument("--visit", default="", help="whose samples are read; by default each person's first")
        parser.add_argument("--outcome-visit", default="", metavar="VISIT", help="which gives the group or the score")
        parser.add_argument(
            "--among", metavar="GROUP", help="keep only these groups, as at the visit that is read", **many
        )
        parser.add_argument("--language", metavar="CODE", help="keep only this language", **many)
        parser.add_argument("--design", metavar="KEY", help=", ".join(DESIGNS))
        parser.add_argument("--set", metavar="NAME=VALUE", help="a setting of the method or the engine", **many)
        for name in ("site", "gender", "story"):
            parser.add_argument(f"--{name}", metavar="NAME", help=f"keep only this {name}", **many)
        parser.add_argument("--where", metavar="NAME=VALUES", help="age or a covariate: age=18..65, hand=left", **many)
        parser.add_argument("--match", action="store_true", help="match the classes on age and gender within site")
        parser.add_argument("--covariate", metavar="NAME", help="treated like age, gender and site", **many)
        parser.add_argument("--check", choices=list(CHECKS), help="further checks to run afterwards", **many)
        parser.add_argument("--share", action="store_true", help="show the run to all the study's members")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        study = founding.get_study(options["study"])
        run = runs.start(study, _recipe(study, options), OPERATOR)
        self.wait(run.job, ["modeling.tasks"])
        run.refresh_from_db()
        for key in options["check"]:
            self.wait(checking.start(run, key, OPERATOR).job)
        if options["share"]:
            runs.share(run, True, OPERATOR)
        self.stdout.write(
            json.dumps(results.as_json(run), allow_nan=False) if options["json"] else results.as_text(run)
        )


def _recipe(study: Study, options: dict[str, Any]) -> Recipe:
    method, groups = registry.get(options["method"], numeric=bool(options["target"])), list(study.groups.all())
    covariates, listed = person_level(study.covariates), _contrast(options)
    scores = [SimpleNamespace(name="age"), *(covariate for covariate in covariates if covariate.numeric)]
    labels = [SimpleNamespace(name=label) for label in visits.labels(study)]
    conditions = []
    for name, text in _assignments(options["where"], "--where"):
        covariate = None if values.fold(name) == "age" else _named(covariates, [name], "covariate")[0]
        conditions.append(
            Condition.read(covariate.name if covariate else "age", text, not covariate or covariate.numeric)
        )
    try:
        genders = [values.gender(gender) for gender in options["gender"]]
    except Unreadable as error:
        raise Refusal("Give the gender as a word.") from error
    return Recipe(
        method=method.key,
        design=options["design"] or method.design,
        classes=classes_of([(name, _named(groups, members, "group")) for name, members in listed]) if listed else [],
        target=_one(scores, options["target"], "numeric column"),
        visit=_one(labels, options["visit"], "visit"),
        outcome_visit=_one(labels, options["outcome_visit"], "visit"),
        among=[group.pk for group in _named(groups, options["among"], "group")],
        languages=[code_of(language) for language in options["language"]],
        sites=[site.pk for site in _named(study.sites.all(), options["site"], "site") or study.sites.all()],
        options=_settings(study, method, dict(_assignments(options["set"], "--set"))),
        genders=genders,
        stories=[story.pk for story in _named(study.stories.all(), options["story"], "story")],
        conditions=conditions,
        match=options["match"],
        covariates=[covariate.name for covariate in _named(covariates, options["covariate"], "covariate")],
    )


def _contrast(options: dict[str, Any]) -> list[tuple[str, list[str]]]:
    """Each class's name and groups; none for a score."""
    ways = [options["target"], options["classes"], options["case"] or options["control"]]
    if sum(map(bool, ways)) != 1 or bool(options["case"]) != bool(options["control"]):
        raise Refusal("Say what to predict: --case with --control, or --class two or more times, or --target.")
    if options["case"]:
        return [("", options["case"]), ("", options["control"])]
    return [(name, members.split(",")) for name, members in _assignments(options["classes"], "--class")]


def _one(rows: Iterable[Any], name: str | None, kind: str) -> str:
    return _named(rows, [name], kind)[0].name if name else ""


def _settings(study: Study, method: Method, given: dict[str, str]) -> dict[str, Any]:
    for option in method.all_options():
        if option.parse_file and given.get(option.name):
            path = Path(given[option.name])
            if not path.is_file():
                raise Refusal(f"{path} is not a file.")
            with path.open("rb") as file:
                given[option.name] = resources.store(study, option, path.name, file)
    return method.settle(given)


def _assignments(texts: list[str], flag: str) -> list[tuple[str, str]]:
    if wrong := next((text for text in texts if "=" not in text), None):
        raise Refusal(f'{flag} takes NAME=VALUE, not "{wrong}".')
    return [(name.strip(), value.strip()) for name, _, value in (text.partition("=") for text in texts)]


def _named(rows: Iterable[Any], names: list[str], kind: str) -> list[Any]:
    known = {values.fold(row.name): row for row in rows}
    if unknown := next((name for name in names if values.fold(name) not in known), None):
        have = ", ".join(row.name for row in known.values()) or "none"
        raise Refusal(f'The study has no {kind} "{unknown}". It has: {have}.')
    return [known[values.fold(name)] for name in names]
