"""Sending the same synthetic posts twice: CPU time to read, compare and store them, without the redaction of the first.

python -m benchmarks.resending [--posts 100000]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import django

from benchmarks.importing import write_posts


def send_twice(path: Path) -> None:
    from django.core.management import call_command

    from jobs import runner
    from jobs.attempt import Attempt
    from studies import founding
    from studies.importing import start, steps
    from studies.importing.options import Options
    from studies.importing.store import Store

    call_command("migrate", verbosity=0)
    study = founding.create_study("Posts", "en", None)
    for turn in ("first", "again"):
        began = time.process_time()
        with path.open("rb") as file:
            batch = start.start(study, None, [(path.name, file)], Options(consent=["analysis"]), None)
        job = runner.claim()
        assert job
        attempt = Attempt(job)
        with steps.surveyed(attempt, batch) as survey:
            Store(attempt, batch, survey).write()
        steps.publish(attempt, batch)
        attempt.finish()
        report, spent = batch.report, time.process_time() - began
        print(f"{turn}: {report['samples']:,} new, {report['repeats']:,} unchanged, {spent:.1f} s CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=100_000)
    count = parser.parse_args().posts
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(LOQUELA_HOME=str(Path(folder, "home")), DJANGO_SETTINGS_MODULE="loquela.settings")
        django.setup()
        send_twice(write_posts(Path(folder), count))


if __name__ == "__main__":
    main()
