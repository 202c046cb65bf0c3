"""Redaction beside Presidio's defaults: what each finds, what else it changes, and how fast.

Presidio runs in a process of its own, on the same spaCy pipelines. Its dependencies clash with Loquela's, so:
pip install --no-deps --target FOLDER presidio-analyzer tldextract requests-file phonenumbers, then --presidio FOLDER.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.harness import CORPORA, ROOT, Timing, read_table, timed

FILES = {"en": "en-synthetic.jsonl", "es": "es-meddocan-dev.jsonl"}
DIRECT = {
    "names": "PERSON|NOMBRE_",
    "contact details": "EMAIL|PHONE|DOMAIN|IP_|CORREO|NUMERO_",
    "addresses": "STREET|ZIP|CALLE",
    "id numbers": "CREDIT|IBAN|US_|ID_",
    "full dates": "DATE|FECHAS",
}
TOWNS = "towns and postcodes (not counted)"


def direct_kind(label: str, text: str) -> str | None:
    """The corpora also file "lactante" under ids, and bare years under dates. Neither is a direct identifier."""
    kind = next((kind for kind, labels in DIRECT.items() if re.match(labels, label)), None)
    numbers = len(re.findall(r"\d+", text))
    if (kind == "id numbers" and not numbers) or (kind == "full dates" and numbers < 2) or label.startswith("ID_EMP"):
        return None
    return TOWNS if label == "TERRITORIO" else kind


@dataclass
class Tally:
    gold: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    other_words: int = 0
    changed: int = 0

    def add(self, text: str, gold: list, spans: list) -> None:
        covered, labelled = ({at for start, end, _ in each for at in range(start, end)} for each in (spans, gold))
        for start, end, label in gold:
            if kind := direct_kind(label, text[start:end]):
                whole = all(at in covered for at in range(start, end) if text[at].isalnum())
                for name in (kind,) if kind == TOWNS else (kind, "all"):
                    self.gold[name] += 1
                    self.found[name] += whole
        for word in re.finditer(r"\w+", text):
            if labelled.isdisjoint(range(*word.span())):
                self.other_words += 1
                self.changed += not covered.isdisjoint(range(*word.span()))

    def recall(self, kind: str = "all") -> float:
        return self.found[kind] / self.gold[kind]

    @property
    def share_changed(self) -> float:
        return self.changed / self.other_words


def labelled_texts(corpora: Path, language: str, lower: bool) -> list[dict]:
    rows = [json.loads(line) for line in (corpora / "redaction" / FILES[language]).read_bytes().splitlines()]
    # Character by character, since "İ" grows when it is lower-cased.
    return [row | {"text": "".join(c.lower()[0] for c in row["text"])} for row in rows] if lower else rows


def tally(rows: list[dict], found: list[list]) -> Tally:
    total = Tally()
    for row, spans in zip(rows, found, strict=True):
        total.add(row["text"], row.get("spans", []), spans)
    return total


def largest_tag_shift(rows: list[dict], redacted: list[str], language: str) -> tuple[float, str, str]:
    """In points, with its group and its meta tag."""
    from language import pipeline

    before: dict[str, Counter[str]] = defaultdict(Counter)
    after: dict[str, Counter[str]] = defaultdict(Counter)
    changed = pipeline.parse([new for row, new in zip(rows, redacted, strict=True) if new != row["text"]], language)
    parses = list(pipeline.parse([row["text"] for row in rows], language))
    for row, new, parse in zip(rows, redacted, parses, strict=True):
        before[row["group"]].update(parse.classes)
        after[row["group"]].update((parse if new == row["text"] else next(changed)).classes)
    return max(
        (100 * abs(old[tag] / old.total() - after[group][tag] / after[group].total()), group, tag)
        for group, old in before.items()
        for tag in old | after[group]
    )


def run(tool: str, rows: list[dict], language: str, folder: str) -> tuple[list[dict], Timing]:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps({"text": row["text"]}) + "\n" for row in rows)
        file.flush()
        if tool == "Loquela":
            timing = timed(sys.executable, ROOT / "manage.py", "redact", "--language", language, file.name)
        else:
            command = ("-m", "benchmarks.redaction", "--as-presidio", language, file.name)
            timing = timed(sys.executable, *command, PYTHONPATH=folder, OPENBLAS_NUM_THREADS="1")
    return [json.loads(line) for line in timing.output.splitlines()], timing


def as_presidio(language: str, name: str) -> None:
    import tldextract
    from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
    from presidio_analyzer.nlp_engine import NlpEngineProvider

    from language.fetch import locate

    # Its email check would otherwise download the list of domain endings. The bundled copy serves.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    settings = NlpEngineProvider().nlp_configuration
    settings["models"] = [{"lang_code": language, "model_name": str(locate(language))}]
    engine = NlpEngineProvider(nlp_configuration=settings).create_engine()
    analyzer = BatchAnalyzerEngine(AnalyzerEngine(nlp_engine=engine, supported_languages=[language]))
    texts = [json.loads(line)["text"] for line in Path(name).read_bytes().splitlines()]
    for results in analyzer.analyze_iterator(texts, language, batch_size=32):
        print(json.dumps({"spans": [[each.start, each.end, each.entity_type] for each in results]}))


def recall(tools: list[str], language: str, folder: str) -> None:
    versions = {"cased": labelled_texts(CORPORA, language, False), "lower": labelled_texts(CORPORA, language, True)}
    size = len(versions["cased"])
    for tool in tools:
        lines, timing = run(tool, versions["cased"] + versions["lower"], language, folder)
        print(f"{language}, {tool}: {timing.wall:.1f} s, {timing.cpu:.1f} CPU s")
        for (case, rows), part in zip(versions.items(), (lines[:size], lines[size:]), strict=True):
            found = [line["spans"] for line in part]
            whole, developed, held_out = (
                tally(rows[cut], found[cut]) for cut in (slice(None), slice(0, None, 2), slice(1, None, 2))
            )
            print(
                f"  {case}: recall {whole.recall():.3f} (development half {developed.recall():.3f}, held-out half "
                f"{held_out.recall():.3f}); other words changed {whole.share_changed:.2%}"
            )
            print(
                "   ",
                "; ".join(f"{k} {whole.recall(k):.3f} of {whole.gold[k]}" for k in (*DIRECT, TOWNS) if whole.gold[k]),
            )


def speed(tools: list[str], folder: str, texts: int | None) -> None:
    rows = read_table(CORPORA / "worry" / "samples.csv")
    for tool in tools:
        lines, timing = run(tool, rows[:texts], "en", folder)
        changed = tally(rows[:texts], [line["spans"] for line in lines]).share_changed
        print(
            f"{len(lines)} of worry's texts, {tool}: {timing.wall:.1f} s, {timing.cpu:.1f} CPU s, "
            f"{timing.memory:.0f} MB; {changed:.2%} of words changed"
        )
    from threadpoolctl import threadpool_limits

    from language import pipeline
    from studies.redaction.detect import redact

    whole = [row["text"] for row in rows]
    pipeline.load("en")
    threadpool_limits(1)  # as in a worker
    started = time.process_time()
    redact(["Ask Oyelaran in 2020."], "en")
    ready = time.process_time()
    redact(whole, "en")
    spent, tokens = time.process_time() - ready, sum(len(each.words) for each in pipeline.tokenise(whole, "en"))
    print(f"in one process: {ready - started:.2f} s to start beyond spaCy, then {spent / tokens * 1e6:.1f} µs a token")


def invented() -> None:
    """The rules were developed on seed 1, with the same sentence frames."""
    from benchmarks.invented_identifiers import sentences

    rows = sentences(2500, seed=2)
    whole = tally(rows, [line["spans"] for line in run("Loquela", rows, "en", "")[0]])
    print(
        f"invented identifiers: recall {whole.recall():.3f};",
        *(f"{k} {whole.recall(k):.3f};" for k in DIRECT if whole.gold[k]),
    )


def children() -> None:
    from studies.formats.files.sources import Source
    from studies.formats.reading import Reading
    from studies.formats.records import Record
    from studies.formats.values.mapping import Mapping

    for corpus in ("eisenberg-guo", "conti-ramsden"):
        root = CORPORA / "child-language" / corpus
        files = [Source(str(f.relative_to(root)), f.stat().st_size, partial(f.open, "rb")) for f in root.rglob("*.cha")]
        with Reading(files, Mapping()) as reading:
            rows = [{"text": item.text} for item in reading.samples() if isinstance(item, Record)]
        counted = tally(rows, [line["spans"] for line in run("Loquela", rows, "en", "")[0]])
        print(f"{corpus}: {counted.changed} of {counted.other_words:,} words changed, real names included")


def tags() -> None:
    for corpus, language in (("cinderella", "pt"), ("worry", "en")):
        rows = read_table(CORPORA / corpus / "samples.csv")
        lines, _ = run("Loquela", rows, language, "")
        shift, group, tag = largest_tag_shift(rows, [line["text"] for line in lines], language)
        changed = tally(rows, [line["spans"] for line in lines]).share_changed
        print(f"{corpus}: {changed:.2%} of words changed; the largest shift is {shift:.3f} points ({tag} in {group})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["en", "es", "invented", "children", "speed", "tags"]
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--presidio", default="", metavar="FOLDER", help="without it, Loquela runs alone")
    parser.add_argument("--texts", type=int, help="how many of worry's texts the tools are timed on")
    parser.add_argument("--as-presidio", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_presidio:
        return as_presidio(*options.as_presidio)
    tools = ["Loquela", "Presidio"] if options.presidio else ["Loquela"]
    for part in options.parts:
        if part in FILES:
            recall(tools, part, options.presidio)
        else:
            {
                "speed": lambda: speed(tools, options.presidio, options.texts),
                "tags": tags,
                "invented": invented,
                "children": children,
            }[part]()
    return None


if __name__ == "__main__":
    main()
