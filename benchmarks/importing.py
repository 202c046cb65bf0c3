"""Reading and storing synthetic posts and CHAT files, up to where redaction starts, by the command and by the page.

python -m benchmarks.importing [--posts 10000 100000] [--chat 100 1000] [--ways command page script]
"""

import argparse
import csv
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import requests

from benchmarks.harness import ROOT, Timing, installation, timed
from loquela.example import narratives, people

POSTS_EACH, UTTERANCES_EACH = 100, 100
CHAT = (
    "@UTF8\n@Begin\n@Languages:\teng\n@Participants:\tCHI Target_Child, INV Investigator\n"
    "@ID:\teng|synthetic|CHI|7;06.|female|||Target_Child|||\n@ID:\teng|synthetic|INV|||||Investigator|||\n"
)
# What a team would write instead. It checks nothing, encrypts nothing and finds no repeats.
SCRIPTS = {
    "posts": "import pandas, sqlite3, sys\npandas.read_csv(sys.argv[1]).to_sql('posts', sqlite3.connect(sys.argv[2]))",
    "chat": "import pathlib, pandas, pylangacq, sqlite3, sys\n"
    "files = sorted(pathlib.Path(sys.argv[1]).rglob('*.cha'))\n"
    "chats = (pylangacq.read_chat(str(file), strict=False) for file in files)\n"
    "texts = [' '.join(chat.filter(participants='CHI').words()) for chat in chats]\n"
    "pandas.DataFrame({'text': texts}).to_sql('samples', sqlite3.connect(sys.argv[2]))",
}


def sentences() -> list[str]:
    rng = random.Random(1)
    texts = (str(row["text"]) for row in narratives.rows(people.cast(rng), rng))
    return sorted({sentence.strip() for text in texts for sentence in text.split(".") if sentence.strip()})


def write_posts(folder: Path, count: int) -> Path:
    rng, pool = random.Random(count), sentences()
    with (path := folder / "posts.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["participant", "group", "date", "text"])
        for number in range(count):
            person, moment = number // POSTS_EACH, time.gmtime(1_500_000_000 + 97 * number)
            text = ". ".join(rng.choices(pool, k=4))
            writer.writerow([f"user{person}", "AB"[person % 2], time.strftime("%Y-%m-%d %H:%M:%S", moment), text])
    return path


def write_chat(folder: Path, count: int) -> Path:
    rng, pool = random.Random(count), sentences()
    for number in range(count):
        lines = [
            f"*{'CHI' if turn % 5 else 'INV'}:\t{'&-um <and he> [//] ' * (turn % 7 == 1)}{said} . "
            f"\x15{turn * 3000}_{turn * 3000 + 2500}\x15\n"
            for turn, said in enumerate(rng.choices(pool, k=UTTERANCES_EACH))
        ]
        path = folder / "chat" / "AB"[number % 2] / f"{number}.cha"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{CHAT}{''.join(lines)}@End\n", encoding="utf-8")
    return folder / "chat"


class Watch:
    """A running command and its children."""

    def __init__(self, process: subprocess.Popen, home: str) -> None:
        self.process, self.home = process, home
        self.restart()

    def restart(self) -> None:
        self.began, self.peak = time.perf_counter(), 0.0
        self.spent: dict[int, float] = {}
        self._look()
        self.before = sum(self.spent.values())

    def until(self, query: str) -> None:
        with closing(sqlite3.connect(Path(self.home, "loquela.sqlite3"), timeout=60)) as database:
            while not database.execute(query).fetchall():
                if self.process.poll() is not None:
                    raise SystemExit("The command ended before its samples were stored.")
                self._look()
                time.sleep(0.05)
        self._look()

    def stored(self, expected: int) -> Timing:
        self.until("SELECT 1 FROM studies_import WHERE stored")
        timing = Timing("", time.perf_counter() - self.began, sum(self.spent.values()) - self.before, self.peak)
        with closing(sqlite3.connect(Path(self.home, "loquela.sqlite3"), timeout=60)) as database:
            if (count := database.execute("SELECT COUNT(*) FROM studies_sample").fetchone()[0]) != expected:
                raise SystemExit(f"{count} samples were stored, not {expected}.")
        return timing

    def family(self) -> list[psutil.Process]:
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def _look(self) -> None:
        with suppress(psutil.Error):
            for each in self.family():
                self.spent[each.pid] = sum(each.cpu_times()[:2])
                self.peak = max(self.peak, each.memory_info().rss / 1e6)


@contextmanager
def running(*arguments: object) -> Iterator[Watch]:
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(Path(os.environ["LOQUELA_HOME"]), home, dirs_exist_ok=True)
        command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(command, env=os.environ | {"LOQUELA_HOME": home}, **pipes) as process:
            watch = Watch(process, home)
            try:
                yield watch
            finally:  # redaction is not part of this
                with suppress(psutil.Error):
                    for each in watch.family():
                        each.kill()


def by_command(kind: str, path: Path, count: int) -> Timing:
    with running("ingest", "study", path, "--language", "en", "--consent", "analysis") as watch:
        return watch.stored(count)


def by_page(kind: str, path: Path, count: int) -> Timing:
    """From sending the files to a running server, through the preview and its confirmation."""
    with running("serve", "--port", "0") as watch, requests.Session() as browser:
        browser.trust_env = False
        link = next(found[0] for line in watch.process.stdout if (found := re.search(r"http://\S+/link/\S+", line)))
        site = "/".join(link.split("/")[:3])
        browser.get(link)

        def post(url: str, data: dict, **more: object) -> requests.Response:
            response = browser.post(url, data | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}, **more)
            response.raise_for_status()
            return response

        post(f"{site}/studies/new/", {"name": "Study", "language": "en"})
        watch.until("SELECT 1 FROM jobs_workerpresence")
        files = sorted(path.rglob("*.cha")) if path.is_dir() else [path]
        paths = json.dumps([file.relative_to(path.parent).as_posix() for file in files])
        uploads = [("uploads", (file.name, file.read_bytes())) for file in files]
        watch.restart()
        page = post(f"{site}/studies/study/imports/", {"paths": paths, "consent": "analysis"}, files=uploads).url
        watch.until("SELECT 1 FROM jobs_job WHERE finished IS NOT NULL")
        preview = re.search(r'name="preview" value="(\d+)"', browser.get(page).text)[1]
        post(page, {"preview": preview, "consent": "analysis", "confirm": ""})
        return watch.stored(count)


def by_script(kind: str, path: Path, count: int) -> Timing:
    return timed(sys.executable, "-c", SCRIPTS[kind], path, path.parent / "script.sqlite3")


WAYS: dict[str, Callable[[str, Path, int], Timing]] = {"command": by_command, "page": by_page, "script": by_script}


def compare(arguments: argparse.Namespace) -> None:
    for kind, write in (("posts", write_posts), ("chat", write_chat)):
        smaller: dict[str, Timing] = {}
        for count in getattr(arguments, kind):
            with tempfile.TemporaryDirectory() as folder:
                path = write(Path(folder), count)
                for way in arguments.ways:
                    timing = WAYS[way](kind, path, count)
                    line = (
                        f"{count:,} {kind}, {way}: {timing.wall:.1f} s, {timing.cpu:.1f} s CPU, {timing.memory:.0f} MB"
                    )
                    if last := smaller.get(way):
                        line += f" (time {timing.wall / last.wall:.1f}×, memory {timing.memory / last.memory:.2f}×)"
                    smaller[way] = timing
                    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--chat", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    arguments = parser.parse_args()
    with installation() as empty:
        os.environ["LOQUELA_HOME"] = empty.home  # each measurement starts from a copy
        compare(arguments)


if __name__ == "__main__":
    main()
