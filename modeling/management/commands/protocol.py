from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from modeling.bundles.model_files.format import ModelFile
from modeling.bundles.sites import protocols
from studies import founding


class Command(InstallationCommand):
    help = "Write a protocol, which other sites run on their own data with `predict --protocol`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
        parser.add_argument("study")
        parser.add_argument("--to", required=True, type=Path, metavar="FILE")
        parser.add_argument("--case", default="", metavar="NAME", help="each site maps its own groups to these two")
        parser.add_argument("--control", default="", metavar="NAME")
        parser.add_argument("--measures", metavar="SET", help="the sets of measures to compare", **many)
        parser.add_argument("--covariate", dest="covariates", metavar="NAME", help="age, gender or another", **many)
        parser.add_argument("--model", type=Path, metavar="FILE", help="a model file for each site to test")
        parser.add_argument("--title", default="")
        parser.add_argument("--notes", default="", help="for the sites, such as who counts as a case")

    def handle(self, *args: Any, **options: Any) -> None:
        protocol = protocols.write(
            founding.get_study(options["study"]),
            OPERATOR,
            model=options["model"] and ModelFile.open(options["model"]),
            **{name: options[name] for name in ("case", "control", "measures", "covariates", "title", "notes")},
        )
        options["to"].write_bytes(protocol.written())
        self.stdout.write(f"Wrote {options['to']}. Send the same file to every site.")
