"""What every command shares: a ready installation, plain errors, and waiting for jobs."""

import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.utils.module_loading import import_string
from tqdm import tqdm

from jobs import failures, liveness, queue, runner, schema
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
                _prepare()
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


def _prepare() -> None:
    if settings.UNFINISHED_RESTORE.exists():
        raise UserError("A restore was cut short, so people who have left may be back. Run `loquela restore` again.")
    schema.bring_up_to_date()
    for step in settings.AT_EVERY_START:
        import_string(step)()
