from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from filelock import FileLock

from accounts import audit, shared_keys
from jobs.command import InstallationCommand


class Command(InstallationCommand):
    help = "Print the value of LOQUELA_WORKER_KEY, with which a worker on another machine opens the keys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--new", action="store_true", help="replace it, which locks out whoever has the old one")

    def handle(self, *args: Any, **options: Any) -> None:
        shared_keys.require_keys_folder()
        with FileLock(settings.KEYS / "rotation.lock"):
            key = shared_keys.worker_key(new=options["new"])
        audit.record(audit.OPERATOR, "key.share", new=options["new"])
        self.stdout.write(key)
