import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connections
from django.utils.module_loading import import_string

from jobs import liveness, worker
from jobs.command import InstallationCommand
from loquela.errors import UserError


class Command(InstallationCommand):
    help = "Run a Celery worker with one process a core (or LOQUELA_WORKERS), until stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--check", action="store_true", help="only tell whether one is alive on this machine")

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["check"]:
            for kind in settings.JOB_KINDS.values():  # once here, and not again in each pool process
                import_string(kind.run)
            connections.close_all()
            worker.run()
        elif not liveness.any_worker(f"{socket.gethostname()}:"):
            raise UserError("No worker is alive on this machine.")
