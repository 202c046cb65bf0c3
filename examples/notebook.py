"""Upload a table, run an analysis, and read its result and the measures, through the API.

python examples/notebook.py URL STUDY TABLE CASE CONTROL, with a token in LOQUELA_TOKEN.
"""

# %%
import os
import sys
import time
from pathlib import Path

import requests

server, study, table, case, control = sys.argv[1:]
session = requests.Session()
session.headers["Authorization"] = f"Bearer {os.environ['LOQUELA_TOKEN']}"


def call(verb: str, path: str, **more: object) -> dict:
    response = session.request(verb, f"{server}/api/studies/{study}/{path}", **more)
    if not response.ok:
        raise SystemExit(response.text)
    return response.json()


def finished(path: str) -> dict:
    while (job := call("GET", path))["state"] not in ("done", "failed", "cancelled"):
        time.sleep(0.5)
    if job["state"] != "done":
        raise SystemExit(job["error"])
    return job


# %%
with Path(table).open("rb") as file:
    started = call("POST", "imports", files={"files": file}, data={"consent": ["analysis"]})
print(finished(f"imports/{started['id']}")["report"])

# %%
run = call("POST", "runs", json={"method": "pos", "case": [case], "control": [control], "settings": {"repeats": 2}})
finished(f"runs/{run['id']}")
print(call("GET", f"runs/{run['id']}/result")["sentence"])

# %%
while "state" in (people := call("GET", "measures/language-sample", params={"by": "participant"})):
    time.sleep(0.5)  # the samples are still being measured
print(f"Run {run['id']} read {len(people)} people. The first has an MLU of {people[0]['mlu_words']:.1f} words.")
