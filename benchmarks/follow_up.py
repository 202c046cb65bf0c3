"""On the worry corpus, with its two years as visits: predicting age, and what changed from 2020 to 2021."""

import json

from benchmarks.harness import CORPORA, installation, read_table, write_table

CHANGES = """
from django.test import Client
from django.test.utils import setup_test_environment
from accounts.models import User
setup_test_environment()
client = Client()
client.force_login(User.objects.get())
page = client.get("/studies/worry/measures/by/change/?set=lexicon").context
print(page["found"], "of", page["page"].paginator.count, "categories changed")
for entry in page["page"][:5]:
    print(entry["label"], *(f"{e['value']:.2f} ({e['low']:.2f} to {e['high']:.2f})"
                            for e in (entry["estimate"], entry["reliability"])), sep=" | ")
"""


def main() -> None:
    rows = read_table(CORPORA / "worry" / "samples.csv")
    rows = [row | dict(zip(("story", "visit"), row["story"].split("-"), strict=True)) for row in rows]
    with installation() as loquela:
        table = write_table(loquela.folder / "table.csv", rows)
        loquela("ingest", "worry", table, "--language", "en", "--consent", "analysis", "--admin", "a@example.org")
        for method in ("tfidf", "lexicon"):
            run = loquela("analyze", "worry", "--method", method, "--target", "age", "--set", "repeats=2", "--json")
            result = json.loads(run.output)
            scores = (f"{k} {e['value']:.2f} ({e['low']:.2f} to {e['high']:.2f})" for k, e in result["metrics"].items())
            mean = result["shortcuts"]["mean"]["mae"]["value"]
            print(method, result["participants"], "people", *scores, f"the mean's mae {mean:.1f}", sep=" | ")
        loquela("measure", "worry", "lexicon")
        print(loquela.python(CHANGES))


if __name__ == "__main__":
    main()
