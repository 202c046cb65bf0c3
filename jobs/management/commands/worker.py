from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from jobs import liveness
from jobs.command import InstallationCommand, interrupt_on_signals
from jobs.worker import Worker
from loquela.errors import UserError


class Command(InstallationCommand):
    help = "Run a Celery worker with one process a core (or LOQUELA_WORKERS), until stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--check", action="store_true", help="only tell whether one is alive on this machine")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["check"]:
            if not liveness.any_worker(f"{liveness.HOST}:"):
                raise UserError("No worker is alive on this machine.")
            return
        interrupt_on_signals()
        self._worker = Worker(kind.run.rpartition(".")[0] for kind in settings.JOB_KINDS.values())
        try:
            self._worker.run()
        except KeyboardInterrupt:
            self._worker.finish()  # a second interrupt stops it at once
