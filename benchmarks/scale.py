"""Pages with 100 and with 10,000 participants, and one worker beside two.

The large study is generated with its texts taken as redacted, since only the pages are timed.
"""

import json
import sys

from benchmarks.harness import CORPORA, installation, read_table, write_table

FILL = """
import random
from accounts.models import User
from jobs import runner
from loquela.example import narratives, people
from modeling import runs
from modeling.asking import Question, recipe_for
from modeling.bundles.format import Bundle
from modeling.bundles.unpacking import unpack
rng = random.Random(0)
def person(n, each):
    text = " ".join(rng.sample(narratives.retelling(each, "The storm", rng).split(), 12))
    sample = dict(story="The storm", day=None, order=None, language="en", transcriber="", text=text, turns=[])
    visit = dict(label="", day=None, group=None, assessed=False, covariates={{}}, samples=[sample])
    return dict(code=f"P{{n:06}}", site=each.site, group=each.group, gender=each.gender, age=each.age, family="",
                split="", covariates={{}}, visits=[visit])
cast = people.cast(rng, {size} // 3 + 1)[:{size}]
bundle = Bundle(format=1, name="Scale", language="en", synthetic=True, sites=dict.fromkeys(people.SITES, "en"),
                groups=["Control", "Patient"], stories={{"The storm": ""}}, covariates={{}}, runs=[],
                people=[person(*pair) for pair in enumerate(cast)])
user = User.objects.for_email("a@example.org")[0]
study, _ = unpack(bundle, user)
question = Question("lexicon", ["Patient"], ["Control"], settings={{"repeats": 1}})
runs.start(study, recipe_for(study, question, study.sites.all()), user)
runner.work()
"""
TIME = """
import json, time
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from accounts.models import User
client, found = Client(HTTP_HOST="localhost"), {}
client.force_login(User.objects.get())
for page in ("", "participants/", "participants/P000001/", "samples/", "samples/1/", "review/", "consent/", "audit/",
             "runs/", "runs/new/", "runs/1/", "runs/1/people/", "measures/?set=lexicon"):
    times = []
    for _ in range(4):
        with CaptureQueriesContext(connection) as queries:
            started = time.perf_counter()
            assert client.get(f"/studies/scale/{page}").status_code == 200, page
            times.append(time.perf_counter() - started)
    found[page or "overview"] = [min(times) * 1000, len(queries)]
print(json.dumps(found))
"""


def pages() -> None:
    found = []
    for size in (100, 10_000):
        with installation() as loquela:
            loquela.python(FILL.format(size=size))
            found.append(json.loads(loquela.python(TIME)))
    print("| Page | Queries, 100 and 10,000 | ms, 100 | ms, 10,000 | Ratio |\n|---|---|---|---|---|")
    for page, (small, few) in found[0].items():
        large, many = found[1][page]
        print(f"| {page} | {few}, {many} | {small:.0f} | {large:.0f} | {large / small:.1f} |")


def workers() -> None:
    rows = [row for row in read_table(CORPORA / "worry" / "samples.csv") if row["group"] != "middle"][:800]
    analyze = ("analyze", "s", "--method", "pos", "--case", "high", "--control", "low", "--set", "classifiers=all")
    with installation() as loquela:
        loquela("ingest", "s", write_table(loquela.folder / "t.csv", rows), "--language", "en", "--consent", "analysis")
        loquela("measure", "s", "pos")
        one, two = (loquela(*analyze, "repeats=10", LOQUELA_WORKERS=count).wall for count in "12")
    print(f"folds: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f}× as fast")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["pages", "workers"]:
        {"pages": pages, "workers": workers}[part]()
