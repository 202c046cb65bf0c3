"""What every command shares: a ready installation, plain errors, and waiting for jobs."""

import signal
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils.module_loading import import_string
from filelock import FileLock
from tqdm import tqdm

from jobs import failures, liveness, queue, runner
from jobs.models import Job
from jobs.worker import Worker
from loquela.errors import UserError

tqdm.monitor_interval = 0  # its watchdog thread must not be running when a worker is forked


class InstallationCommand(BaseCommand):
    requires_system_checks: list[str] = []
    migrates = True
    _worker: Worker | None = None

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.migrates:
                _migrate()
                for step in settings.AT_EVERY_START:
                    import_string(step)()
            return super().execute(*args, **options)
        except UserError as error:
            raise CommandError(str(error)) from error
        except (OSError, *failures.DATABASE_ERRORS) as error:
            raise CommandError(failures.explain(error)) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None
        finally:
            self.stop_worker()

    def wait(self, job: Job, preload: Iterable[str] = ()) -> None:
        """Draw a job's progress until it ends, with a worker of our own if none is alive. Ctrl-C cancels it."""
        interrupt_on_signals()
        try:
            self._follow(job, preload)
        except (KeyboardInterrupt, UserError, *failures.DATABASE_ERRORS):
            self.stop_worker()
            with suppress(*failures.DATABASE_ERRORS):
                queue.cancel(job)
                runner.undo_stopped()
            raise
        if job.state != Job.State.DONE:
            raise UserError(job.error or "The job was cancelled.")

    def _follow(self, job: Job, preload: Iterable[str]) -> None:
        layout = "{desc} {percentage:3.0f}%|{bar:24}| {elapsed}"
        stage = ""
        with tqdm(desc=job.title, total=1, bar_format=layout, leave=False, disable=None) as bar:
            while job.finished is None:
                failures.once_reachable(lambda: self._look_after(job, preload))
                if bar.disable and job.stage != stage:
                    self.stderr.write(f"{job.stage}…", style_func=str)
                stage = job.stage
                bar.set_description_str(stage or job.title, refresh=False)
                bar.n = job.done / max(job.total, 1)
                bar.refresh()
        job.refresh_from_db()

    def _look_after(self, job: Job, preload: Iterable[str]) -> None:
        failures.require_room()
        if self._worker is None and job.active and not liveness.any_worker():
            self._worker = Worker(preload)
        if self._worker:
            self._worker.tend()
        time.sleep(0.1)
        job.refresh_from_db(fields=["state", "stage", "done", "total", "error", "finished"])
        if not job.active:
            runner.undo_stopped()

    def stop_worker(self) -> None:
        if self._worker:
            self._worker.stop()
            self._worker = None


def interrupt_on_signals() -> None:
    """Both raise KeyboardInterrupt, also in a background process, which inherits a deaf ear for SIGINT."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)


def _migrate() -> None:
    if settings.UNFINISHED_RESTORE.exists():
        raise UserError("A restore was cut short, so people who have left may be back. Run `loquela restore` again.")
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise UserError(failures.disk_fault(error) or f"The database cannot be opened: {error}") from error
    with _one_at_a_time():
        if settings.MADE_AFTER_MIGRATING not in connection.introspection.table_names() or _migrations_await():
            call_command("migrate", verbosity=0, skip_checks=True)


def _migrations_await() -> bool:
    """By their names alone, since loading them would load whatever they import."""
    applied = MigrationRecorder(connection).applied_migrations()
    for app in apps.get_app_configs():
        for module in Path(app.path, "migrations").glob("[!_]*.py"):
            if (app.label, module.stem) not in applied:
                return True
    return False


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Machines that share a PostgreSQL database may share no disk, so there the database holds the lock."""
    if connection.vendor != "postgresql":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('loquela migrate'))")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(hashtext('loquela migrate'))")
