import time
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from jobs.command import InstallationCommand
from language import causal_model, fetch
from language.catalogue import code_of
from language.recognition import weights


class Command(InstallationCommand):
    help = "Fetch languages' pipelines and the language model now, for a machine that will have no internet access."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("languages", nargs="+", metavar="CODE")
        parser.add_argument("--recogniser", action="store_true", help="also the models that transcribe recordings")

    def handle(self, *args: Any, **options: Any) -> None:
        for language in options["languages"]:
            self.stdout.write(str(fetch.locate(code_of(language))))
        if causal_model.enabled() and set(map(code_of, options["languages"])) & set(causal_model.LANGUAGES):
            self.stdout.write(str(causal_model.locate()))
        if options["recogniser"]:
            self.stdout.write(f"{weights.whisper(settings.RECOGNISER)}\n{weights.segmenter().parent}")
        time.sleep(0.5)  # rattler's threads abort the interpreter if it shuts down before they have finished
