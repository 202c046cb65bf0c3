import json
from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from loquela.errors import UserError
from modeling.bundles.models import Validation
from modeling.bundles.sites import assignment, protocols, validations
from modeling.bundles.sites.assignment import AssignmentRequest
from modeling.records.estimate import in_words
from modeling.results import result_page, validation_page
from modeling.runs import predictions
from studies import founding
from studies.exports import spreadsheets


class Command(InstallationCommand):
    help = "Score or test a study's people with a model file, or run a lead site's protocol on them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        def many(flag: str, dest: str, metavar: str, meaning: str) -> None:
            parser.add_argument(flag, dest=dest, metavar=metavar, help=meaning, action="extend", nargs="+", default=[])

        parser.add_argument("study")
        parser.add_argument("--model", "--protocol", dest="file", required=True, type=Path, metavar="FILE")
        many("--case", "case", "GROUP", "the study's groups that are the cases; without groups, people are only scored")
        many("--control", "control", "GROUP", "the study's groups that are the controls")
        many("--class", "classes", "NAME=GROUP,...", "for a model of more than two classes")
        parser.add_argument("--target", default="", metavar="SCORE", help="the column that the model predicts")
        many("--site", "sites", "NAME", "keep only these sites")
        many("--story", "stories", "NAME", "keep only these stories")
        parser.add_argument("--visit", default="", help="whose samples the model reads; by default each person's first")
        parser.add_argument("--outcome-visit", default="", metavar="VISIT", help="which gives the group or the score")
        parser.add_argument("--to", type=Path, metavar="SUMMARY", help="write the summary for the lead site")
        parser.add_argument("--name", default="", help="of this site, in the summary")
        parser.add_argument("--scores", type=Path, metavar="FILE", help="write each person's score, as measure --to")
        parser.add_argument("--ids", action="store_true", help="add site_id to the scores; the audit trail records it")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        study, path = founding.get_study(options["study"]), options["file"]
        if not path.is_file():
            raise UserError(f"{path} is not a file.")
        with path.open("rb") as file:
            protocol = protocols.read_either(file, path.name)
        if options["scores"]:
            spreadsheets.format_of(options["scores"])
        received = protocols.receive(study, protocol, OPERATOR)
        chosen = assignment.of(study, protocol, _request(options), study.sites.all())
        validation = validations.start(received, chosen, OPERATOR)
        self.wait(validation.job, ["modeling.bundles.sites.validations"])
        validation.refresh_from_db()
        if options["to"]:
            options["to"].write_bytes(validations.export_summary(validation, OPERATOR))
        shown = validation_page.as_json(validation)
        if protocol.model and (options["scores"] or options["json"]):
            header, *rows = table = list(validations.export_scores(validation, OPERATOR, ids=options["ids"]))
            shown["scores"] = [dict(zip(header, row, strict=True)) for row in rows]
            if target := options["scores"]:
                target.write_bytes(spreadsheets.written(table, predictions.meaning, spreadsheets.format_of(target)))
        self.stdout.write(json.dumps(shown, allow_nan=False) if options["json"] else _as_text(validation, options))


def _request(options: dict[str, Any]) -> AssignmentRequest:
    asked = AssignmentRequest(**{each.name: options[each.name] for each in fields(AssignmentRequest)})
    if wrong := next((text for text in options["classes"] if "=" not in text), None):
        raise UserError(f'--class takes NAME=GROUP, not "{wrong}".')
    pairs = (text.partition("=") for text in options["classes"])
    asked.classes = {name.strip(): groups.split(",") for name, _, groups in pairs}
    return asked


def _as_text(validation: Validation, options: dict[str, Any]) -> str:
    result = validations.result_of(validation)
    metrics: list[Any] = [each for each in result_page.metrics(result.metrics) if each["value"] is not None]
    lines = [result.sentence, *(f"{each['title']:<30}{in_words(each)}" for each in metrics)]
    lines += [f"Unlike the training cohort in {way}: {count:,}" for way, count in result.unlike.items()]
    lines += [f"Left out: {reason[0].lower()}{reason[1:]} ({count:,})" for reason, count in result.exclusions.items()]
    lines += result.warnings
    if options["to"]:
        lines.append(f"Wrote {options['to']}. It is plain text: read it before you send it.")
    elif not result.metrics and not options["scores"]:
        lines.append("Give --scores FILE for each person's score, or --to FILE for a protocol's summary.")
    return "\n".join(lines)
