"""What the benchmarks share: the corpora, scratch installations, and timing whole processes."""

import csv
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
CORPORA = Path(os.environ.get("LOQUELA_CORPORA") or ROOT.parent / "shared" / "data")


@dataclass(frozen=True)
class Timing:
    output: str
    wall: float  # seconds
    cpu: float  # seconds, of all its processes
    memory: float  # MB, the peak of its largest process


def timed(*command: object, **environment: str) -> Timing:
    spent: dict[int, float] = {}
    peak = 0.0
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    )

    def watch() -> None:  # a command's workers are killed, not waited for, so the kernel does not sum their time
        nonlocal peak
        root = psutil.Process(process.pid)
        while process.poll() is None:
            try:
                for each in (root, *root.children(recursive=True)):
                    spent[each.pid] = sum(each.cpu_times()[:2])
                    peak = max(peak, each.memory_info().rss / 1e6)
            except psutil.Error:
                pass
            time.sleep(0.1)

    threading.Thread(target=watch, daemon=True).start()
    output, errors = process.communicate()
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{errors}")
    return Timing(output, time.perf_counter() - started, sum(spent.values()), peak)


@dataclass(frozen=True)
class Installation:
    home: str

    @property
    def folder(self) -> Path:
        return Path(self.home)

    def __call__(self, *arguments: object, **environment: str) -> Timing:
        return timed(sys.executable, ROOT / "manage.py", *arguments, LOQUELA_HOME=self.home, **environment)

    def python(self, code: str) -> str:
        """What the code prints when it runs inside this installation."""
        return self("shell", "--verbosity", "0", "--command", code).output


@contextmanager
def installation() -> Iterator[Installation]:
    with tempfile.TemporaryDirectory() as home:
        loquela = Installation(home)
        loquela("migrate")
        yield loquela


def read_table(path: Path) -> list[dict[str, str]]:
    csv.field_size_limit(2**31 - 1)
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_table(path: Path, rows: list[dict]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
