from typing import Any

from django.db import connections

from jobs import worker
from jobs.command import InstallationCommand


class Command(InstallationCommand):
    help = "Run a Celery worker with one process a core (or LOQUELA_WORKERS), until stopped."

    def handle(self, *args: Any, **options: Any) -> None:
        connections.close_all()
        worker.run()
