"""Reading and storing synthetic posts and CHAT files, up to where redaction starts, by the command and by the page.

python -m benchmarks.importing [--posts 100000 1000000] [--chat 1000 10000] [--ways command page script]
"""

import argparse
import csv
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import Timing, installation, timed
from benchmarks.served import Visitor, Watch, running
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


def stored(watch: Watch, expected: int) -> Timing:
    watch.until("SELECT 1 FROM studies_import WHERE stored")
    timing = watch.timing()
    if (count := watch.ask("SELECT COUNT(*) FROM studies_sample")[0][0]) != expected:
        raise SystemExit(f"{count} samples were stored, not {expected}.")
    return timing


def by_command(kind: str, path: Path, count: int) -> Timing:
    arguments = ("ingest", "study", path, "--language", "en", "--consent", "analysis")
    with installation() as loquela, running(loquela.home, *arguments) as watch:
        return stored(watch, count)


def by_page(kind: str, path: Path, count: int) -> Timing:
    """From sending the files to a running server, through the preview and its confirmation."""
    with installation() as loquela, running(loquela.home, "serve", "--port", "0") as watch:
        visitor = Visitor(watch)
        watch.restart()
        visitor.upload(path, ["analysis"])
        return stored(watch, count)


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
    parser.add_argument("--posts", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--chat", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    compare(parser.parse_args())


if __name__ == "__main__":
    main()
