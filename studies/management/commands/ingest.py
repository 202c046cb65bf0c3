import json
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandError

from accounts.audit import OPERATOR
from jobs.refusal import Refusal
from language.catalogue import code_of
from studies import founding, redacting
from studies.formats import columns, plain_table
from studies.formats.plain_table import Mapping
from studies.formats.records import Problem, Record
from studies.formats.values import fold
from studies.importing.options import Options
from studies.importing.start import start
from studies.management.commands import member
from studies.models import Import, Purpose, Site, Study


class Command(member.Command):
    help = "Import samples into a study, which is created if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
        parser.add_argument("study")
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--language", metavar="CODE", help="of the texts; a new study needs it")
        parser.add_argument("--site", metavar="NAME", help="for rows that name no site")
        parser.add_argument("--column", action="append", default=[], metavar="FIELD=HEADER")
        parser.add_argument("--value", action="append", default=[], metavar="FIELD:RAW=MEANING")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], default="")
        parser.add_argument(
            "--consent", choices=Purpose.values, help="purposes that the site holds consent for", **many
        )
        parser.add_argument("--admin", metavar="EMAIL", help="make this account an administrator and analyst")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        language = code_of(options["language"]) if options["language"] else ""
        mapping = _mapping(options)
        for path in options["paths"]:
            if not path.is_file():
                raise Refusal(f"{path} is not a file.")
        if options["admin"]:
            member.check_address(options["admin"])
        study = founding.find_study(options["study"])
        if not study and not language:
            raise Refusal("A new study needs its language, as in --language en.")
        new, study = not study, study or founding.create_study(options["study"], language, OPERATOR)
        try:
            site = _site(study, options["site"], language)
            settings = Options(mapping, options["consent"], language, may_add_names=True)
            batch = start(study, site, _files(options["paths"], mapping), settings, OPERATOR)
            assert batch.job
            self.wait(batch.job, redacting.PRELOAD)
            batch.refresh_from_db()
        finally:
            if new and not study.participants.exists():
                Study.objects.filter(pk=study.pk).delete()
        if options["admin"] and Study.objects.filter(pk=study.pk).exists():
            self.add(study, options["admin"], founding.FOUNDER_ROLES, None)
        self._report(batch, options)

    def _report(self, batch: Import, options: dict[str, Any]) -> None:
        report = batch.report
        problems = [Problem(**problem) for problem in report["problems"]]
        if options["json"]:
            self.stdout.write(
                json.dumps({key: report[key] for key in ("participants", "samples", "groups", "problems")})
            )
        else:
            groups = ", ".join(f"{name} {count:,}" for name, count in report["groups"].items())
            self.stdout.write(
                f"Imported {report['samples']:,} samples from {report['participants']:,} participants"
                + (f" ({groups})." if groups else ".")
            )
        notes = [str(problem) for problem in problems]
        if report["repeats"]:
            notes.append(f"{report['repeats']:,} rows repeat samples that the study has, and were not added again.")
        if report["samples"] and not options["consent"]:
            notes.append(
                "No consent was recorded, so new participants cannot be analysed. Repeat with --consent analysis."
            )
        for note in notes:
            self.stderr.write(note, style_func=str)
        if rejected := sum(not problem.notice for problem in problems):
            raise CommandError(f"{rejected:,} {'problem' if rejected == 1 else 'problems'} kept data out; see above.")


def _mapping(options: dict[str, Any]) -> Mapping:
    mapping = Mapping(date_order=options["date_order"])
    for text in options["column"]:
        field, header = _assignment(text, "=", "--column FIELD=HEADER")
        mapping.columns[field] = header
    for text in options["value"]:
        field, code = _assignment(text, ":", "--value FIELD:RAW=MEANING")
        raw, found, meaning = code.partition("=")
        if not found:
            raise Refusal(f'"{text}" does not fit --value FIELD:RAW=MEANING.')
        mapping.values.setdefault(field, {})[raw] = meaning
    return mapping


def _assignment(text: str, separator: str, usage: str) -> tuple[str, str]:
    field, found, rest = text.partition(separator)
    if not found or fold(field) not in columns.SYNONYMS:
        raise Refusal(f'"{text}" does not fit {usage}. The fields are: {", ".join(columns.SYNONYMS)}.')
    return fold(field), rest


def _site(study: Study, name: str | None, language: str) -> Site | None:
    if not name:
        return None
    known = next((site for site in study.sites.all() if fold(site.name) == fold(name)), None)
    return known or study.sites.create(name=name, language=language or study.language)


def _files(paths: list[Path], mapping: Mapping) -> Iterator[tuple[str, IO[bytes]]]:
    """Each table, and the recordings that it names."""
    for path in paths:
        with path.open("rb") as table:
            records = plain_table.read(path.name, table, mapping)
            named = {
                record.audio.replace("\\", "/") for record in records if isinstance(record, Record) and record.audio
            }
            table.seek(0)
            yield path.name, table
        for name in sorted(named):
            if (path.parent / name).is_file():
                with (path.parent / name).open("rb") as audio:
                    yield name, audio
