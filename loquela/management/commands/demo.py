from argparse import ArgumentParser
from typing import Any

from accounts.sign_in import links
from loquela.example import study as example
from loquela.management.commands import serve


class Command(serve.Command):
    help = "Load and analyse the synthetic example study, then serve it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--no-serve", action="store_true", help="stop once the example is analysed")

    def handle(self, *args: Any, **options: Any) -> None:
        owner = links.first_account()
        for run in example.install(owner, self.wait):
            self.stdout.write(f"{run.title}: {run.summary.sentence}")
        self.stop_worker()
        if options["no_serve"]:
            self.stdout.write("The synthetic example study is ready. `loquela serve` shows it.")
        else:
            self.serve(options, link_for=owner)
