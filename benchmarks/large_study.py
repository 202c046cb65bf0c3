"""A large synthetic study with short texts, from import to a result and its pages.

.ci/with-servers python -m benchmarks.large_study [--people N] [--method KEY] [--repeats N]

It uses the database in DATABASE_URL, which must be empty, and otherwise SQLite.
"""

import argparse
import json
import time
from collections.abc import Iterator

import numpy as np
from wordfreq import top_n_list

from benchmarks.harness import Timing, installation, markdown, write_table

WORDS_A_TEXT, VOCABULARY = 20, 2000
ADMIN = "admin@example.org"
PAGES = ("", "participants/", "samples/", "consent/", "attention/", "review/", "runs/", "runs/new/", "runs/1/")


def rows(people: int) -> Iterator[dict[str, object]]:
    """Words are drawn by Zipf's law. Cases say "tired" more often."""
    rng, words = np.random.default_rng(0), np.array(top_n_list("en", VOCABULARY))
    chances = 1 / (np.arange(VOCABULARY) + 2.7)
    texts = rng.choice(words, (people, WORDS_A_TEXT), p=chances / chances.sum()).tolist()
    for person, text in enumerate(texts):
        case = rng.random() < 0.3
        text[5] = "tired" if rng.random() < (0.5 if case else 0.1) else text[5]
        yield {
            "participant": f"P{person}",
            "site": f"Site {person % 8}",
            "group": "case" if case else "control",
            "gender": ("female", "male")[rng.integers(2)],
            "age": int(rng.integers(18, 85)),
            "text": " ".join(text).capitalize() + ".",
        }


def time_pages() -> None:
    """Runs inside the installation. Prints the seconds of each page's first and second view."""
    from django.test import Client

    from accounts.models import User

    client, seconds = Client(HTTP_HOST="localhost"), {}
    client.force_login(User.objects.get(email=ADMIN))
    client.get("/")  # loads the pages' code
    for page in PAGES:
        for _ in range(2):
            began = time.perf_counter()
            if (status := client.get(f"/studies/large/{page}").status_code) != 200:
                raise SystemExit(f"{page} answered {status}")
            seconds.setdefault(page, []).append(time.perf_counter() - began)
    print(json.dumps(seconds))


def report(step: str, timing: Timing) -> None:
    print(
        f"{step}: {timing.wall:.0f} s, {timing.cpu:.0f} CPU s without the database, {timing.memory:.0f} MB", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--method", default="tfidf")
    parser.add_argument("--repeats", type=int, default=1)
    chosen = parser.parse_args()
    with installation() as loquela:
        table = write_table(loquela.folder / "table.csv", list(rows(chosen.people)))
        print(f"{chosen.people:,} people with {WORDS_A_TEXT} words each")
        details = ("--language", "en", "--consent", "analysis", "--admin", ADMIN)
        report("Import and redaction", loquela("ingest", "large", table, *details))
        question = ("--case", "case", "--control", "control", "--set", f"repeats={chosen.repeats}")
        run = loquela("analyze", "large", "--method", chosen.method, "--json", *question)
        report(f"Annotation and `{chosen.method}`, AUC {json.loads(run.output)['metrics']['auc']['value']:.2f}", run)
        seconds = json.loads(loquela.python("from benchmarks.large_study import time_pages; time_pages()"))
        lines = ([page or "overview", *(f"{view:.2f} s" for view in views)] for page, views in seconds.items())
        print(markdown(["Page", "First view", "Second"], lines))


if __name__ == "__main__":
    main()
