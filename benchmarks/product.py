"""Each feature through each interface that offers it, on a synthetic study and on one ten times as large.

python -m benchmarks.product [--people 60 600] [--ways command page api]

Each interface gets a new installation and takes the same steps, so an analysis includes whatever no earlier step has
cached. Commands include their start-up, and start a worker of their own.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Installation, Timing, installation, markdown, write_table
from benchmarks.served import Visitor, running
from loquela.example import narratives, people, recordings

SEED = 77  # not the example's, on which the product was developed
CONSENT = ["analysis", "voice", "sharing"]
SETS = ("pos", "discourse", "lexicon", "speech")
METHODS = ("pos", "tfidf", "discourse", "patterns", "personal", "speech", "lexicon", "encoder", "combined")
TOKEN = "from accounts.models import User; from loquela.api import tokens;"
TOKEN += "print(tokens.issue(User.objects.get(), 'benchmark', 1))"
APPROVE = "from studies.models import Sample; Sample.objects.update(review='approved')"
Steps = Iterator[tuple[str, Timing]]


def write_study(folder: Path, size: int) -> Path:
    """Three stories and a recording from each person. One in ten has no group."""
    rng = random.Random(SEED)
    cast = people.cast(rng, size // len(people.SITES))
    unknown = {person.id for person in rng.sample(cast, size // 10)}
    folder.mkdir()
    for name, rows in (("stories", narratives.rows(cast, rng)), ("recordings", recordings.rows(cast))):
        write_table(
            folder / f"{name}.csv", [row | {"group": ""} if row["participant"] in unknown else row for row in rows]
        )
    for name, content in recordings.files(cast, SEED):
        (folder / name).write_bytes(content.read())
    return folder


def by_command(loquela: Installation, data: Path) -> Steps:
    yield "import and redact", loquela("ingest", "study", data, "--language", "en", "--consent", *CONSENT)
    for name in SETS:
        yield f"measure {name}", loquela("measure", "study", name)
    for method in METHODS:
        contrast = ("--case", "Patient", "--control", "Control")
        yield f"analyse {method}", loquela("analyze", "study", "--method", method, *contrast)
    loquela.python(APPROVE)
    with tempfile.TemporaryDirectory() as folder:
        yield "export a bundle", loquela("export", "study", "--to", Path(folder, "bundle.gz"))
        yield "back up", loquela("backup", "--to", Path(folder, "backup.zip"))
        shutil.copytree(loquela.folder / "keys", Path(folder, "home", "keys"))
        yield "restore", Installation(f"{folder}/home")("restore", Path(folder, "backup.zip"))
    yield "rotate the key", loquela("rotate_key")
    yield "withdraw", loquela("withdraw", "study", "SYN-NO101")
    yield "erase", loquela("withdraw", "study", "SYN-NO102", "--erase")


def by_page(visitor: Visitor, data: Path) -> Iterator[str]:
    visitor.upload(data, CONSENT)
    yield "import and redact"
    for name in SETS:
        visitor.open(f"measures/?set={name}")
        visitor.watch.until_idle()
        assert "Every measure" in visitor.open(f"measures/?set={name}").text
        yield f"measure {name}"
    for method in METHODS:
        run = visitor.submit(f"runs/new/?method={method}", "design").url
        visitor.watch.until_idle()
        assert "Download the report" in visitor.open(run).text
        yield f"analyse {method}"
    visitor.open("runs/1/report/")
    yield "report"
    visitor.post("runs/1/scores/", {"xlsx": ""})
    yield "scores as xlsx"
    visitor.post("runs/1/lock/")
    page = visitor.post("runs/1/predict/").url
    visitor.watch.until_idle()
    visitor.open(page)
    yield "lock and predict"
    Installation(visitor.watch.home).python(APPROVE)
    visitor.watch.restart()
    assert visitor.post("settings/bundle/").headers["Content-Type"] == "application/gzip"
    yield "export a bundle"
    visitor.post(f"participants/{_someone(visitor)}/withdraw/")
    yield "withdraw"


def by_api(visitor: Visitor, data: Path) -> Iterator[str]:
    visitor.token = Installation(visitor.watch.home).python(TOKEN).strip()
    visitor.watch.restart()
    files = [("files", (file.name, file.read_bytes())) for file in sorted(data.iterdir())]
    visitor.api("POST", "imports", data={"consent": CONSENT, "add_names": True}, files=files)
    yield "import and redact"
    for method in METHODS:
        run = visitor.api("POST", "runs", json={"method": method, "case": ["Patient"], "control": ["Control"]})
        visitor.watch.until_idle()
        visitor.api("GET", f"runs/{run['id']}/result")
        yield f"analyse {method}"
    visitor.api("POST", f"participants/{_someone(visitor)}/consent", json={"action": "withdrawn", "purposes": CONSENT})
    yield "withdraw"


def _someone(visitor: Visitor) -> str:
    return visitor.watch.ask("SELECT MIN(code) FROM studies_participant")[0][0]


def measure(way: str, data: Path) -> Steps:
    with installation() as loquela:
        if way == "command":
            yield from by_command(loquela, data)
            return
        with running(loquela.home, "serve", "--port", "0") as watch:
            steps = {"page": by_page, "api": by_api}[way](Visitor(watch), data)
            watch.restart()
            for step in steps:
                watch.until_idle()
                yield step, watch.timing()
                watch.restart()


def main(sizes: list[int], ways: list[str]) -> None:
    found: dict[str, dict[str, list[Timing]]] = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            data = write_study(Path(folder, "study"), size)
            for way in ways:
                for step, timing in measure(way, data):
                    found.setdefault(step, {}).setdefault(way, []).append(timing)
                    print(json.dumps([size, way, step, round(timing.wall, 1), round(timing.cpu, 1)]), file=sys.stderr)
    rows = []
    for step, each in found.items():
        times = (", ".join(f"{timing.wall:.1f}" for timing in each.get(way, ())) for way in ways)
        first = next(iter(each.values()))
        rows.append([step, *times, f"{first[-1].cpu:.0f}", ", ".join(f"{timing.memory:,.0f}" for timing in first)])
    print(markdown(["Step", *(f"{way}, s" for way in ways), "CPU s, largest study", "Largest process, MB"], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[60, 600])
    parser.add_argument("--ways", nargs="+", choices=("command", "page", "api"), default=["command", "page", "api"])
    given = parser.parse_args()
    main(given.people, given.ways)
