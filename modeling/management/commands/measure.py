from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from accounts.audit import OPERATOR
from features import cache, sets
from features.measures import UNITS
from features.registry import MEASURE_SETS
from features.text import dictionary, lexicon
from jobs.command import InstallationCommand
from loquela.errors import UserError
from modeling.bundles import measure_tables
from studies import founding
from studies.exports import spreadsheets


class Command(InstallationCommand):
    help = "Print measures as CSV, or write them to a file, for those who consent."

    def add_arguments(self, parser: ArgumentParser) -> None:
        def repeated(flag: str, metavar: str, meaning: str) -> None:
            parser.add_argument(flag, action="append", default=[], metavar=metavar, help=meaning)

        parser.add_argument("study")
        parser.add_argument("set", nargs="+", help=f"{', '.join(MEASURE_SETS)}, or an uploaded table's name")
        parser.add_argument("--by", choices=list(UNITS), default="sample", help="what a row is")
        parser.add_argument("--ids", action="store_true", help="add the column site_id; the audit trail records it")
        parser.add_argument("--z", action="store_true", help="give z-scores against the norms in place of the values")
        repeated("--without-story", "NAME", "leave out this story")
        repeated("--without-postcode", "CODE", "leave out utterances with this postcode, in language-sample")
        parser.add_argument("--to", type=Path, metavar="FILE", help="ending in .csv, .xlsx, .sav, .dta or .zip")
        parser.add_argument("--dictionary", type=Path, metavar="FILE", help="a LIWC-format .dic, for the set lexicon")

    def handle(self, *args: Any, **options: Any) -> None:
        study, target = founding.get_study(options["study"]), options["to"]
        chosen = [sets.named(study.pk, key) for keys in options["set"] for key in keys.split(",")]
        if path := options["dictionary"]:
            if lexicon.MEASURES not in chosen or not path.is_file():
                raise UserError("--dictionary takes a file, and goes with the set lexicon.")
            chosen[chosen.index(lexicon.MEASURES)] = lexicon.measures_of(dictionary.read(path.read_bytes()))
        file_format = spreadsheets.format_of(target) if target else ""
        wanted = measure_tables.Wanted(
            study,
            study.sites.all(),
            chosen,
            unit=options["by"],
            ids=options["ids"],
            z=options["z"],
            without_stories=options["without_story"],
            without_postcodes=options["without_postcode"],
        )
        for job in measure_tables.pending(wanted):
            self.wait(job, cache.PRELOAD)
        sheet = measure_tables.export(wanted, OPERATOR)
        if target:
            target.write_bytes(spreadsheets.written(sheet, partial(measure_tables.meaning, wanted, sheet), file_format))
        else:
            spreadsheets.write_csv(sheet, self.stdout)
