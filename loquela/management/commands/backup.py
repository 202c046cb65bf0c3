import signal
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts import recovery, sealing, shared_keys
from accounts.recovery import Recovery
from jobs.command import InstallationCommand, interrupt_on_signals
from loquela.backups import restoring, secret, writing
from loquela.errors import UserError


class Command(InstallationCommand):
    help = "Write the database, the stored files and the sealed keys to one file. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        task = parser.add_mutually_exclusive_group(required=True)
        task.add_argument("--to", type=Path, metavar="FILE")
        task.add_argument("--check", type=Path, metavar="FILE", help="test a backup and your copy of its secret")
        parser.add_argument(
            "--new-secret", action="store_true", help="replace the recovery secret, from this backup on"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        shared_keys.require_keys_folder()
        interrupt_on_signals()
        if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # a closed terminal, unless under nohup
            signal.signal(signal.SIGHUP, signal.default_int_handler)
        if options["check"]:
            if options["new_secret"]:
                raise UserError("A new secret needs a new backup. Use --new-secret with --to.")
            self._check(options["check"])
        else:
            self._write(options["to"], None if options["new_secret"] else recovery.load())

    def _write(self, target: Path, standing: Recovery | None) -> None:
        new_secret = sealing.new_secret()
        used = standing or Recovery(sealing.key_of(new_secret), checked=False)
        lost = writing.write(target, used.key)
        self.stdout.write(f"Wrote {target}.")
        if standing is None:
            self.stdout.write(
                "This recovery secret opens it, and all later backups. It is shown only now.\n"
                f"\n    {new_secret}\n\n"
                "Keep it apart from this machine and from the backups, for example in a password manager."
            )
            self.stdout.flush()
            recovery.save(used)
        if standing is None and sys.stdin.isatty() and sys.stdout.isatty():
            self._have_it_typed_back(used)
        elif not used.checked:
            self.stderr.write(
                f"Nobody has checked their copy of the recovery secret yet. Run `loquela backup --check {target}`. "
                "If the secret is lost, make a backup with --new-secret."
            )
        if lost:
            raise UserError(f"The backup lacks {len(lost):,} files that the store has lost: {', '.join(lost[:20])}.")

    def _have_it_typed_back(self, used: Recovery) -> None:
        try:
            while sealing.key_of(input("Type it from your copy, to check the copy: ")) != used.key:
                self.stdout.write("That is not the same.")
        except EOFError:
            raise UserError("The backup is written, but your copy of the secret is not checked.") from None
        recovery.save(Recovery(used.key, checked=True))
        self.stdout.write("Your copy is right.")

    def _check(self, source: Path) -> None:
        key = restoring.check(source, secret.ask)
        if (standing := recovery.load()) and standing.key == key:
            recovery.save(Recovery(key, checked=True))
        self.stdout.write(f"{source} is whole, and your recovery secret opens it.")
