"""Redacting and annotating the worry corpus, beside stock spaCy annotating it. Whole processes are timed."""

import json
import sys
import time
from collections import Counter

from benchmarks.harness import CORPORA, installation, read_table, timed

TABLE = CORPORA / "worry" / "samples.csv"
DUMP = """
import json
from features.models import CachedValue
rows = CachedValue.objects.filter(key="parse").order_by("sample").values_list("sample__redacted", "value")
print(json.dumps([[text, parse["classes"], parse["morphology"]] for text, parse in rows]))
"""


def stock_pipeline():  # noqa: ANN201
    import spacy

    from language.fetch import locate

    return spacy.load(locate("en"))


def main() -> None:
    stock = timed(sys.executable, "-m", "benchmarks.annotation", "stock")
    print(f"stock spaCy, one process: {stock.wall:.1f} s ({float(stock.output):.1f} s in nlp.pipe)")
    for workers in ("1", "2"):
        with installation() as loquela:
            ingest = ("ingest", "worry", TABLE, "--language", "en", "--consent", "analysis")
            steps = [loquela(*command, LOQUELA_WORKERS=workers) for command in (ingest, ("measure", "worry", "pos"))]
            wall, cpu = sum(step.wall for step in steps), sum(step.cpu for step in steps)
            print(
                f"ingest and measure, {workers} worker(s): {steps[0].wall:.1f} + {steps[1].wall:.1f} s, "
                f"{stock.wall / wall:.2f}× in wall time; {cpu:.1f} CPU s, {stock.cpu / cpu:.2f}× per core"
            )
            if workers == "2":
                print(f"measure again, from the cache: {loquela('measure', 'worry', 'pos').wall:.1f} s")
                print(f"database: {sum(each.stat().st_size for each in loquela.folder.glob('*.sqlite3')) / 1e6:.0f} MB")
                compare_tags(json.loads(loquela.python(DUMP)))


def compare_tags(ours: list) -> None:
    same: Counter[bool] = Counter()
    docs = stock_pipeline().pipe((text for text, _, _ in ours), disable=["ner"])
    for doc, (_, classes, morphology) in zip(docs, ours, strict=True):
        theirs = [(token.pos_, str(token.morph)) for token in doc if not token.is_space]
        same.update(a == b for a, b in zip(theirs, zip(classes, morphology, strict=True), strict=True))
    print(f"tags that differ from stock spaCy's on the redacted text: {same[False]} of {same.total():,}")


def run_stock() -> None:
    nlp, texts = stock_pipeline(), [row["text"] for row in read_table(TABLE)]
    started = time.perf_counter()
    for _ in nlp.pipe(texts):
        pass
    print(time.perf_counter() - started)


if __name__ == "__main__":
    run_stock() if sys.argv[1:] == ["stock"] else main()
