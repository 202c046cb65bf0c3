import json
from argparse import ArgumentParser
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from loquela.errors import UserError
from modeling.evaluation.checks import CHECKS
from modeling.evaluation.designs import DESIGNS
from modeling.methods import registry
from modeling.methods.encoder import MODEL
from modeling.records.config import RunConfig
from modeling.results import printout
from modeling.runs import checks, lifecycle, resources
from modeling.runs.requests import RunRequest, config_for
from studies import founding
from studies.models import Study


class Command(InstallationCommand):
    help = "Evaluate a method on a contrast between groups, or on a score."

    def add_arguments(self, parser: ArgumentParser) -> None:
        def many(flag: str, dest: str, metavar: str, help: str, **more: Any) -> None:
            parser.add_argument(
                flag, dest=dest, metavar=metavar, help=help, action="extend", nargs="+", default=[], **more
            )

        parser.add_argument("study")
        parser.add_argument("--method", required=True, metavar="KEY", help=", ".join(registry.METHODS))
        many("--case", "case", "GROUP", "the groups that are the cases")
        many("--control", "control", "GROUP", "the groups that are the controls")
        many("--class", "classes", "NAME=GROUP,...", "in place of --case and --control, for any number of classes")
        parser.add_argument("--target", default="", metavar="SCORE", help="predict age or a numeric column instead")
        parser.add_argument("--design", default="", metavar="KEY", help=", ".join(DESIGNS))
        many("--set", "assignments", "NAME=VALUE", "a setting of the method or the engine")
        parser.add_argument("--visit", default="", help="whose samples are read; by default each person's first")
        parser.add_argument("--outcome-visit", default="", metavar="VISIT", help="which gives the group or the score")
        many("--among", "among", "GROUP", "keep only these groups, as at the visit that is read")
        for name, dest in (("site", "sites"), ("gender", "genders"), ("story", "stories"), ("language", "languages")):
            many(f"--{name}", dest, "NAME", f"keep only these {dest}")
        many("--where", "where", "NAME=VALUES", "age or a covariate: age=18..65, hand=left")
        parser.add_argument("--match", action="store_true", help="match the classes on age and gender within site")
        many("--covariate", "covariates", "NAME", "treated like age, gender and site")
        many("--check", "checks", "KEY", ", ".join(CHECKS), choices=list(CHECKS))
        parser.add_argument("--share", action="store_true", help="show the run to all the study's members")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        study = founding.get_study(options["study"])
        run = lifecycle.start(study, _recipe(study, _question(study, options)), OPERATOR)
        self.wait(run.job, ["modeling.tasks"])
        run.refresh_from_db()
        for key in options["checks"]:
            self.wait(checks.start(run, key, OPERATOR).job)
        if options["share"]:
            lifecycle.share(run, True, OPERATOR)
        self.stdout.write(
            json.dumps(printout.as_json(run), allow_nan=False) if options["json"] else printout.as_text(run)
        )


def _recipe(study: Study, question: RunRequest) -> RunConfig:
    """The operator may name any encoder, and not only those offered to analysts."""
    named = question.settings.pop(MODEL.name, "")
    config = config_for(study, question, study.sites.all())
    return replace(config, options=config.options | {MODEL.name: named}) if named else config


def _question(study: Study, options: dict[str, Any]) -> RunRequest:
    question = RunRequest(**{each.name: options[each.name] for each in fields(RunRequest) if each.name != "settings"})
    question.classes = {name: groups.split(",") for name, groups in _assignments(options["classes"], "--class").items()}
    question.where = _assignments(options["where"], "--where")
    question.settings = _assignments(options["assignments"], "--set")
    for option in registry.get(question.method).all_options():
        if option.parse_file and question.settings.get(option.name):
            path = Path(question.settings[option.name])
            if not path.is_file():
                raise UserError(f"{path} is not a file.")
            with path.open("rb") as file:
                question.settings[option.name] = resources.store(study, option, path.name, file)
    return question


def _assignments(texts: list[str], flag: str) -> dict[str, str]:
    if wrong := next((text for text in texts if "=" not in text), None):
        raise UserError(f'{flag} takes NAME=VALUE, not "{wrong}".')
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in texts)}
