from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from accounts.models import User
from accounts.sign_in import links
from jobs.command import InstallationCommand
from loquela import safety, server


class Command(InstallationCommand):
    help = "Serve the dashboard and run a worker, until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--no-worker", action="store_true", help="leave jobs to `loquela worker`")

    def handle(self, *args: Any, **options: Any) -> None:
        first = links.first_account()
        self.serve(options, link_for=None if first.has_usable_password() else first)

    def serve(self, options: dict[str, Any], link_for: User | None) -> None:
        safety.require_safe(options["host"])
        listener = server.listen(options["host"], options["port"])
        address = settings.PUBLIC_URL or f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.stdout.write(f"Loquela is at {address}/ (Ctrl-C stops it).")
        if link_for:
            self.stdout.write(f"Sign in with this link, which works once: {address}{links.issue(link_for)}")
        self.stdout.flush()
        server.serve(listener, with_worker=not options["no_worker"])
