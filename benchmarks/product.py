"""Each feature through each interface that offers it, on a synthetic study and on one ten times as large.

python -m benchmarks.product [--people 30 300] [--ways command page api]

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

from benchmarks.harness import ROOT, Installation, Timing, installation, markdown, write_table
from benchmarks.served import Visitor, running
from loquela.example import narratives, people, recordings

SEED = 77  # not the example's, on which the product was developed
CONSENT = ["analysis", "voice", "sharing"]
SETS = ("pos", "discourse", "lexicon", "speech", "language-sample", "timing", "word-list", "voice", "surprisal")
CONTRAST = {"case": ["Patient"], "control": ["Control"]}
FEATURES = 90  # in the uploaded table, as many as LIWC has
METHODS = ("pos", "tfidf", "discourse", "patterns", "personal", "speech", "lexicon", "encoder", "combined")
# Its model is of other people, since no model is tested on its own.
PROTOCOL = ROOT / "tests/modeling/stored/format-1/protocol.json"
TFIDF_RUN = METHODS.index("tfidf") + 1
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
    numbers = [{"participant": each.id} | {f"f{n}": rng.random() for n in range(FEATURES)} for each in cast]
    write_table(features_of(folder), numbers)
    return folder


def features_of(data: Path) -> Path:
    return data.with_name("features.csv")


def by_command(loquela: Installation, data: Path) -> Steps:
    ingest = ("ingest", "study", data, "--language", "en", "--consent", *CONSENT)
    contrast = ("--case", "Patient", "--control", "Control")
    yield "import and redact", loquela(*ingest)
    yield "send the same again", loquela(*ingest)
    for name in SETS:
        yield f"measure {name}", loquela("measure", "study", name)
    for method in METHODS:
        yield f"analyse {method}", loquela("analyze", "study", "--method", method, *contrast)
    yield "upload features", loquela("ingest", "study", "--features", features_of(data), "--name", "liwc")
    yield "analyse table", loquela("analyze", "study", "--method", "table", "--set", "table=liwc", *contrast)
    loquela.python(APPROVE)
    with tempfile.TemporaryDirectory() as folder:
        model, summary, table = (Path(folder, name) for name in ("model.json", "summary.json", "measures.sav"))
        yield "z-scores for SPSS", loquela("measure", "study", "discourse", "--by", "participant", "--z", "--to", table)
        yield "write a model file", loquela("model", "study", TFIDF_RUN, "--to", model)
        yield "run a protocol", loquela("predict", "study", "--protocol", PROTOCOL, *contrast, "--to", summary)
        yield "pool", loquela("pool", summary)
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
    visitor.upload(data, CONSENT)
    yield "send the same again"
    for name in SETS:
        visitor.open(f"measures/?set={name}")
        visitor.watch.until_idle()
        shown = visitor.open(f"measures/?set={name}").text
        # Prose may give no value as a word list.
        assert "Every measure" in shown or (name == "word-list" and "<progress" not in shown), name
        yield f"measure {name}"
    for method in METHODS:
        run = visitor.submit(f"runs/new/?method={method}", "design").url
        visitor.watch.until_idle()
        assert "Download the report" in visitor.open(run).text
        yield f"analyse {method}"
    visitor.post("imports/features/", {"name": "liwc"}, files={"file": ("liwc.csv", features_of(data).read_bytes())})
    yield "upload features"
    visitor.submit("runs/new/?method=table", "design")
    yield "analyse table"
    visitor.open("measures/table-1/")
    yield "Table 1"
    choices = {"set": "discourse", "by": "participant", "z": "on", "format": "sav"}
    assert visitor.post("measures/download/", choices).content.startswith(b"$FL")
    yield "z-scores for SPSS"
    written = visitor.submit(f"runs/{TFIDF_RUN}/model/", "intended_use").url
    visitor.watch.until_idle()
    visitor.post(written)
    yield "write a model file"
    validation = visitor.submit(
        visitor.post("runs/protocols/", files={"file": (PROTOCOL.name, PROTOCOL.read_bytes())}).url, "name"
    ).url
    visitor.watch.until_idle()
    visitor.open(validation)
    summary = visitor.post(f"{validation}summary/").content
    yield "run a protocol"
    assert "/pools/" in visitor.post("runs/pools/", files={"files": ("summary.json", summary)}).url
    yield "pool"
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
    visitor.post("imports/2/undo/")
    visitor.post("imports/1/undo/")
    visitor.watch.until("SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM studies_sample)")
    yield "undo the uploads"


def by_api(visitor: Visitor, data: Path) -> Iterator[str]:
    visitor.token = Installation(visitor.watch.home).python(TOKEN).strip()
    visitor.watch.restart()
    files = [("files", (file.name, file.read_bytes())) for file in sorted(data.iterdir())]
    for step in ("import and redact", "send the same again"):
        visitor.api("POST", "imports", data={"consent": CONSENT, "add_names": True}, files=files)
        yield step
    for name in SETS:
        visitor.api("GET", f"measures/{name}")
        visitor.watch.until_idle()
        assert isinstance(visitor.api("GET", f"measures/{name}"), list)
        yield f"measure {name}"
    for method in (*METHODS, "table"):
        if method == "table":
            visitor.api("POST", "features", files={"table": ("liwc.csv", features_of(data).read_bytes())})
            yield "upload features"
        run = visitor.api("POST", "runs", json={"method": method, **CONTRAST})
        visitor.watch.until_idle()
        visitor.api("GET", f"runs/{run['id']}/result")
        yield f"analyse {method}"
    assert visitor.api("GET", "measures/discourse?by=participant&z=true&format=sav").startswith(b"$FL")
    yield "z-scores for SPSS"
    written = visitor.api("POST", f"runs/{TFIDF_RUN}/models")
    visitor.watch.until_idle()
    visitor.api("GET", f"models/{written['id']}/file")
    yield "write a model file"
    protocol = {"files": (PROTOCOL.name, PROTOCOL.read_bytes())}
    validation = visitor.api("POST", "validations", data={"mapping": json.dumps(CONTRAST)}, files=protocol)
    visitor.watch.until_idle()
    summary = json.dumps(visitor.api("GET", f"validations/{validation['id']}/summary"))
    yield "run a protocol"
    visitor.api("POST", "/api/pool", files={"files": ("summary.json", summary)})
    yield "pool"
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
    parser.add_argument("--people", type=int, nargs="+", default=[30, 300])
    parser.add_argument("--ways", nargs="+", choices=("command", "page", "api"), default=["command", "page", "api"])
    given = parser.parse_args()
    main(given.people, given.ways)
