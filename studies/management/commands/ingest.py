import json
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.conf import settings as django_settings
from django.core.management import CommandError, call_command
from filelock import FileLock

from accounts.audit import OPERATOR
from jobs.models import Job
from language.catalogue import code_of
from loquela.errors import UserError
from studies import founding
from studies.corrections.names import Names
from studies.formats.files.sources import Source
from studies.formats.reading import Reading
from studies.formats.records import Problem
from studies.formats.values import columns, fold
from studies.formats.values.mapping import Mapping
from studies.importing import folders, preview, start
from studies.importing.options import Options, checked
from studies.importing.surveying import outcome
from studies.importing.surveying.changes import Change
from studies.importing.surveying.survey import Survey
from studies.management.commands import member
from studies.models import Import, Purpose, Sample, Site, Study
from studies.participants import identity
from studies.review import redacting
from studies.transcription import starting


class Command(member.Command):
    help = "Import tables, transcripts, timelines and recordings into a study, which is created if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        def repeated(flag: str, metavar: str, meaning: str, **more: Any) -> None:
            parser.add_argument(flag, action="append", default=[], metavar=metavar, help=meaning, **more)

        parser.add_argument("study")
        parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="a file, a folder or a zip")
        parser.add_argument("--language", metavar="CODE", help="of the texts; a new study needs it")
        parser.add_argument("--site", metavar="NAME", help="for rows and files that name no site")
        repeated("--participants", "FILE", "a table or a label file that describes the participants", type=Path)
        parser.add_argument("--layout", default="", help="what a path says, as in '{group}/**/{participant}'")
        repeated("--speaker", "CODE", "the participant's code, name or tier in transcripts")
        repeated("--interviewer", "NAME", "a speaker who is not the participant")
        repeated("--column", "FIELD=HEADER", f"FIELD is one of: {', '.join(columns.ROLES)}")
        repeated("--value", "FIELD:RAW=MEANING", "as in gender:1=female; FIELD may be a covariate's header")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], default="")
        parser.add_argument(
            "--consent",
            choices=Purpose.values,
            action="extend",
            nargs="+",
            default=[],
            help="purposes that the site holds consent for",
        )
        parser.add_argument(
            "--replace", action="store_true", help="apply values and texts that differ from the study's"
        )
        parser.add_argument(
            "--groups-from", choices=["files", "table"], default="", help="whose groups count where they disagree"
        )
        parser.add_argument(
            "--partial", action="store_true", help="store the rest even if a whole group or most rows are rejected"
        )
        parser.add_argument("--transcribe", action="store_true", help="transcribe recordings that have no transcript")
        parser.add_argument("--features", type=Path, metavar="FILE", help="a table of numbers by participant")
        parser.add_argument("--name", default="", help="of that table")
        parser.add_argument("--admin", metavar="EMAIL", help="make this account an administrator and analyst")
        parser.add_argument("--dry-run", action="store_true", help="show what is understood, and store nothing")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        has_files = options["paths"] or options["participants"]
        if not has_files and not options["features"]:
            raise UserError("Give a file, a folder or a zip to import.")
        if options["features"] and options["dry_run"]:
            raise UserError("A table of features has no dry run. Leave out --features or --dry-run.")
        if has_files:
            self._ingest(options)
        if options["features"]:  # that command stands in a package above this one
            passed = {name: options[name] for name in ("name", "replace", "json")}
            streams = {"stdout": self.stdout, "stderr": self.stderr}
            site = options["site"] or ""
            call_command("features", options["study"], add=options["features"], site=site, **passed, **streams)

    def _ingest(self, options: dict[str, Any]) -> None:
        language = code_of(options["language"]) if options["language"] else ""
        if options["admin"]:
            member.check_address(options["admin"])
        study = founding.find_study(options["study"])
        if not study and not language:
            raise UserError("A new study needs its language, as in --language en.")
        sources, mapping = folders.collect(options["paths"], options["participants"], _mapping(options))
        decided = {name: options[name] for name in ("replace", "groups_from", "partial", "transcribe")}
        settings = Options(mapping, options["consent"], language, may_add_names=True, **decided)
        if options["dry_run"]:
            with Reading(sources, mapping, knows=partial(identity.is_known, study, None) if study else None) as reading:
                report = preview.of(Survey(study or Study(language=language), options["site"] or "", settings, reading))
        else:
            report = self._import(sources, settings, options)
        self._report(report, options)

    def _import(self, sources: list[Source], settings: Options, options: dict[str, Any]) -> dict[str, Any]:
        with _founding_lock():
            known = founding.find_study(options["study"])
            if not known and not settings.language:
                raise UserError("A new study needs its language, as in --language en.")
            study = known or founding.create_study(options["study"], settings.language, OPERATOR)
            batch = start.announce(study, _site(study, options["site"], settings.language), settings, OPERATOR)
        own = batch.pk
        try:
            start.send(batch, _opened(sources))
            assert batch.job
            self.wait(batch.job, redacting.PRELOAD)
            batch.refresh_from_db()
            if settings.transcribe:
                self._await_transcripts(batch)
        finally:
            with _founding_lock():
                if not known and not study.participants.exists() and not study.imports.exclude(pk=own).exists():
                    Study.objects.filter(pk=study.pk).delete()
        if options["admin"] and Study.objects.filter(pk=study.pk).exists():
            self.add(study, options["admin"], founding.FOUNDER_ROLES, None)
        return batch.report

    def _await_transcripts(self, batch: Import) -> None:
        """And the redaction of what they wrote. One recording that fails does not stop the others."""
        jobs = list(Job.objects.filter(pk__in=batch.changes.get("jobs", [])))
        for job in jobs:
            try:
                self.wait(job, starting.PRELOAD)
            except UserError as error:
                batch.report["problems"].append(outcome.listed(Problem("", None, str(error))))
        for job in Job.objects.filter(study_id=batch.study_id, kind="redact", parent=None, finished=None):
            self.wait(job, redacting.PRELOAD)
        own = Sample.objects.filter(participant__study=batch.study_id, batch=batch)
        if left := own.filter(digest="", recording__isnull=False, recording__track_of=None).count():
            message = (
                f"{left:,} recordings still have no text. Transcribing needs consent to the use of the voice "
                '(--consent analysis voice). The page "Needs attention" lists those that have a fault or a question.'
            )
            batch.report["problems"].append(outcome.listed(Problem("", None, message, notice=True)))

    def _report(self, report: dict[str, Any], options: dict[str, Any]) -> None:
        if options["json"]:
            self.stdout.write(json.dumps(report if options["dry_run"] else outcome.summary(report)))
        else:
            groups = f" ({_counts(report['groups'])})" if report["groups"] else ""
            self.stdout.write(
                f"{'Would import' if options['dry_run'] else 'Imported'} {report['samples']:,} samples "
                f"from {report['participants']:,} participants{groups}."
            )
            if options["dry_run"]:
                for line in _understood(report):
                    self.stdout.write(line)
        for note in _notes(report, options):
            self.stderr.write(_printable(note), style_func=str)
        if rejected := sum(not problem["notice"] for problem in report["problems"]):
            raise CommandError(f"{rejected:,} {'problem' if rejected == 1 else 'problems'} kept data out; see above.")


def _founding_lock() -> FileLock:
    """So that two commands make one study, and neither removes it under the other."""
    return FileLock(django_settings.HOME / "ingest.lock")


def _notes(report: dict[str, Any], options: dict[str, Any]) -> Iterator[str]:
    for problem in report["problems"]:
        yield f"Notice: {outcome.in_words(problem)}" if problem["notice"] else outcome.in_words(problem)
    for change in (Change(**each) for each in report["changes"] if each["applied"]):
        verb = "Would replace" if options["dry_run"] else "Replaced"
        yield f"{verb} the {change.field} of {change.participant} ({change.code}){change.in_short}."
    if report["applied"]:
        yield f"{report['applied']:,} changes {'would be' if options['dry_run'] else 'were'} applied."
    if report["repeats"]:
        yield f"{report['repeats']:,} samples repeat others, and are not added again."
    if report["updated"]:
        yield f"{report['updated']:,} participants of the study gain details or visits."
    if report["samples"] and not options["consent"]:
        yield "No consent was recorded, so new participants cannot be analysed. Repeat with --consent analysis."


def _understood(report: dict[str, Any]) -> Iterator[str]:
    understood = report["understood"]
    values = [
        f"{name} {raw} = {'?' if meaning is None else meaning or 'missing'}"
        for name, codes in understood["values"].items()
        for raw, meaning in codes.items()
        if raw != meaning
    ]
    facts = {
        **{name.title(): _counts(report[name]) for name in ("genders", "sites", "stories")},
        "Layout": understood["layout"],
        "Columns": ", ".join(f"{header} = {role}" for header, (role, *_) in understood["columns"].items()),
        "Values": ", ".join(values),
        "Speakers": ", ".join(
            f"{label} (the participant in {own:,} of {heard:,})"
            for label, (heard, own) in understood["speakers"].items()
        ),
    }
    yield from (_printable(f"{title}: {fact}") for title, fact in facts.items() if fact)
    for example in report["examples"]:
        cells = (str(value) for name, value in example.items() if value and name != "recording")
        yield _printable(f"  {' | '.join(cells)}{(' | with a recording' if example['recording'] else '')}")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _printable(text: str) -> str:
    """A file's control characters must not reach the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _mapping(options: dict[str, Any]) -> Mapping:
    mapping = Mapping(
        date_order=options["date_order"],
        layout=options["layout"],
        speakers=options["speaker"],
        interviewers=options["interviewer"],
    )
    for text in options["column"]:
        role, equals, header = text.partition("=")
        if not equals:
            raise UserError(f'"{text}" does not fit --column FIELD=HEADER.')
        mapping.columns[header] = fold(role)
    for text in options["value"]:
        name, _, code = text.partition(":")
        raw, equals, meaning = code.partition("=")
        if not equals:
            raise UserError(f'"{text}" does not fit --value FIELD:RAW=MEANING.')
        role = columns.role_of(name)
        mapping.values.setdefault(role if role in columns.FIELDS else name, {})[raw] = meaning.strip()
    return checked(mapping)


def _site(study: Study, name: str | None, language: str) -> Site | None:
    return Names(study, language).row("site", name)


def _opened(sources: list[Source]) -> Iterator[tuple[str, IO[bytes]]]:
    for source in sources:
        with source.open() as file:
            yield source.path, file
