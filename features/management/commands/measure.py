from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts import audit
from features import cache, measures, tasks
from features.registry import MEASURE_SETS
from features.text import dictionary, lexicon
from jobs import queue
from jobs.command import InstallationCommand
from loquela.errors import UserError
from studies import founding
from studies.exports.spreadsheets import write_csv


class Command(InstallationCommand):
    help = "Print one CSV row of measures for each sample whose participant consents."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("set", choices=list(MEASURE_SETS))
        parser.add_argument("--dictionary", type=Path, metavar="FILE", help="a LIWC-format .dic, for the set lexicon")

    def handle(self, *args: Any, **options: Any) -> None:
        study, chosen = founding.get_study(options["study"]), MEASURE_SETS[options["set"]]
        if path := options["dictionary"]:
            if chosen is not lexicon.MEASURES or not path.is_file():
                raise UserError("--dictionary takes a file, and goes with the set lexicon.")
            chosen = lexicon.measures_of(dictionary.read(path.read_bytes()))
        samples = tasks.usable(study.pk, chosen.extractors)
        if not samples.exists():
            purposes = " and ".join(cache.purposes(chosen.extractors))
            raise UserError(f"No sample in this study has recorded consent for {purposes}.")
        if tasks.prepare(samples, chosen.extractors):
            self.wait(queue.enqueue("measure", study.pk, measures=chosen.key), cache.PRELOAD)
        write_csv(measures.export(study, samples, chosen, audit.OPERATOR), self.stdout)
