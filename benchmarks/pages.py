"""Every page that shows a study's data, with 100 and with 10,000 participants, as three kinds of member.

python -m benchmarks.pages [--sizes 100 10000]

The study is synthetic, and its texts are taken as redacted. A page is timed as it opens again and again, and as it
first opens after the study's data has changed.
"""

import argparse
import json
import random
import time
from collections.abc import Iterator

from benchmarks.harness import installation, markdown

RUNS = {"lexicon": {}, "discourse": {}, "patterns": {}, "personal": {"early": "writings"}}
PAGES = {
    "overview": "",
    "latest runs": "runs/latest/",
    "participants": "participants/",
    "participants, filtered and sorted": "participants/?gender=female&sort=age&page=1",
    "a participant": "participants/P000004/",
    "samples": "samples/",
    "a sample": "samples/9/",
    "a sample's language": "samples/9/language/",
    "review queue": "review/",
    "reviewing a sample": "review/2/",
    "redaction lists": "review/lists/",
    "consent": "consent/",
    "imports": "imports/",
    "audit": "audit/",
    "jobs": "jobs/",
    "holdout": "settings/holdout/",
    "bundle": "settings/bundle/",
    "measures": "measures/?set=lexicon",
    "measures and a score": "measures/by/scores/?set=lexicon",
    "measures by site": "measures/by/sites/?set=lexicon",
    "measures over visits": "measures/by/change/?set=lexicon",
    "runs": "runs/",
    "analysis form": "runs/new/",
    "a result": "runs/1/",
    "its report": "runs/1/report/",
    "its people": "runs/1/people/",
    "one of them": "runs/1/people/P000004/",
    "two runs compared": "runs/compare/?run=1&run=2",
    "discourse: people": "runs/2/discourse/",
    "patterns": "runs/3/patterns/",
    "a pattern in context": "runs/3/patterns/0/",
    "a term in context": "runs/4/terms/0/",
    "timelines": "runs/4/timelines/",
    "a timeline": "runs/4/timelines/P000004/",
    "predictions": "runs/predictions/1/",
}
ROLES = ("administrator", "analyst", "reviewer")


def _people(size: int) -> Iterator[dict]:
    from loquela.example import narratives, people

    rng = random.Random(0)
    for number, each in enumerate(people.cast(rng, size // 3 + 1)[:size]):
        visits = []
        for order, label in enumerate(("baseline", "year 1")):
            text = " ".join(narratives.retelling(each, "The storm", rng).split()[rng.randrange(20) :][:14])
            sample = {"story": "The storm", "day": None, "order": order, "language": "en", "transcriber": ""}
            visit = {"label": label, "day": None, "group": None, "assessed": False}
            visits.append(visit | {"covariates": {"score": rng.gauss(0, 1)}})
            visits[-1]["samples"] = [sample | {"text": f"I think {text}", "turns": []}]
        facts = {"code": f"P{number:06}", "site": each.site, "gender": each.gender, "age": each.age, "family": ""}
        yield facts | {"group": each.group if number % 10 else None, "split": "", "covariates": {}, "visits": visits}


def fill(size: int) -> None:
    """Runs inside an empty installation."""
    from django.db.models import F

    from accounts.models import User
    from features.registry import MEASURE_SETS
    from jobs import queue, runner
    from loquela.example.people import SITES
    from modeling.bundles.format import Bundle
    from modeling.bundles.unpacking import unpack
    from modeling.runs import lifecycle, predictions
    from modeling.runs.requests import RunRequest, config_for
    from studies.models import Sample

    owner, *others = (User.objects.for_email(f"{role}@example.org")[0] for role in ROLES)
    parts = {"sites": dict.fromkeys(SITES, "en"), "groups": ["Control", "Patient"], "stories": {"The storm": ""}}
    parts |= {"covariates": {"score": (True, "visit")}, "people": list(_people(size)), "runs": []}
    study, _ = unpack(Bundle(format=1, name="Scale", language="en", synthetic=True, **parts), owner)
    for user, role in zip(others, ROLES[1:], strict=True):
        study.memberships.create(user=user, role=role)
    Sample.objects.annotate(odd=F("pk") % 2).filter(odd=0).update(review=Sample.Review.PENDING)
    for method, settings in RUNS.items():
        question = RunRequest(method, ["Patient"], ["Control"], settings={"repeats": 1, "folds": 2, **settings})
        lifecycle.share(lifecycle.start(study, config_for(study, question, study.sites.all()), owner), True, owner)
    for key in MEASURE_SETS.keys() & RUNS:
        queue.enqueue("measure", study.pk, measures=key)
    runner.work()
    first = study.runs.earliest("pk")
    predictions.lock(first, owner)
    first.refresh_from_db()
    predictions.start(first, None, owner)
    runner.work()


def visit() -> None:
    """Runs inside the filled installation. For each page and role: its queries, and its best milliseconds."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from accounts.models import User
    from studies.models import Study

    def load(address: str) -> float | None:
        started = time.perf_counter()
        status = client.get(f"/studies/scale/{address}").status_code
        assert status in (200, 404), (address, status)
        return (time.perf_counter() - started) * 1000 if status == 200 else None

    def after_a_change(address: str) -> float:
        Study.objects.update(description=str(time.time()))
        return load(address)

    def queries(address: str) -> int:
        with CaptureQueriesContext(connection) as made:
            load(address)
        return len(made)

    found = []
    for role in ROLES:
        client = Client(HTTP_HOST="localhost")
        client.force_login(User.objects.get(email=f"{role}@example.org"))
        for page, address in PAGES.items():
            if load(address):
                first = min(after_a_change(address) for _ in range(2))
                count = min(queries(address) for _ in range(2))  # now and then a request also renews the session
                found.append([page, role, count, min(load(address) for _ in range(7)), first])
    print(json.dumps(found))


def compare(small: list[list], large: list[list]) -> str:
    """A row for each page, as the role for which it slows the most."""
    rows, unequal = [], []
    for page in PAGES:
        pairs = [(a, b) for a, b in zip(small, large, strict=True) if a[0] == page]
        unequal += [f"{page} ({a[1]})" for a, b in pairs if a[2] != b[2]]
        (_, role, _, quick, _), (_, _, count, slow, _) = max(pairs, key=lambda pair: pair[1][3] / pair[0][3])
        first = max(b[4] for _, b in pairs)
        rows.append([page, role, count, f"{quick:.0f}", f"{slow:.0f}", f"{slow / quick:.2f}", f"{first:,.0f}"])
    header = ["Page", "Role", "Queries", "ms, small", "ms, large", "Ratio", "ms, large, after a change"]
    return f"{markdown(header, rows)}\n\nPages whose number of queries differs: {', '.join(unequal) or 'none'}."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=(100, 10_000))
    timings = []
    for size in parser.parse_args().sizes:
        with installation() as loquela:
            loquela.python(f"from benchmarks import pages; pages.fill({size})")
            timings.append(json.loads(loquela.python("from benchmarks import pages; pages.visit()")))
    print(compare(*timings))
