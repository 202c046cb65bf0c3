"""Install the example through the same import and the same engine as any other study."""

import csv
import io
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO

from accounts.audit import OPERATOR
from accounts.models import User
from features import cache
from jobs.models import Job
from loquela.example import follow_up, narratives, people, recordings, timelines
from loquela.example.people import CONTROL, PATIENT, RELATIVE
from modeling.models import Run
from modeling.runs import lifecycle
from modeling.runs.requests import RunRequest, config_for
from studies import consent, founding
from studies.importing.options import Options
from studies.importing.start import start
from studies.members import memberships
from studies.models import Purpose, Study
from studies.review import redacting

SEED = 2019
NAME = "Example study"
DESCRIPTION = (
    "Retold picture stories and forum posts, in two languages and with a follow-up. Everything in it is generated."
)
Wait = Callable[[Job, Iterable[str]], None]


TOLD = RunRequest(
    "", [PATIENT], [CONTROL], sites=list(people.SITES), stories=list(narratives.STORIES), settings={"repeats": 2}
)
ANALYSES = (
    replace(TOLD, method="pos", case=[], control=[], target=follow_up.SCORE, among=[PATIENT]),
    replace(
        TOLD, method="pos", sites=[], stories=[follow_up.STORY], settings={"representations": "meta", "repeats": 2}
    ),
    replace(TOLD, method="discourse", control=[CONTROL, RELATIVE]),
    replace(TOLD, method="patterns"),
    replace(
        TOLD,
        method="personal",
        stories=[timelines.STORY],
        settings={"early": "writings", "early_rule": "c2", "repeats": 2},
    ),
    replace(TOLD, method="speech", stories=[recordings.STORY], settings={"repeats": 1}),
    replace(TOLD, method="combined", settings={"pretrained": False}),
    replace(TOLD, method="pos"),
)


def install(owner: User, wait: Wait) -> list[Run]:
    """Whatever an earlier call has already done is kept."""
    study = Study.objects.filter(synthetic=True, name=NAME).first() or _found()
    memberships.add(study, owner, founding.FOUNDER_ROLES, None, OPERATOR)
    if not study.participants.published().exists():
        batch = start(study, None, _files(), Options(consent=Purpose.values, may_add_names=True), OPERATOR)
        assert batch.job
        wait(batch.job, [*redacting.PRELOAD, *cache.PRELOAD, "modeling.tasks"])
        consent.withdraw(study.participants.order_by("pk")[5], OPERATOR)
    analyses = [_started(study, question) for question in ANALYSES]
    for run in analyses:
        wait(run.job, ["modeling.tasks"])
        run.refresh_from_db()
    return analyses


def table(rows: list[dict[str, object]]) -> IO[bytes]:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return io.BytesIO(text.getvalue().encode())


def _found() -> Study:
    study = founding.create_study(NAME, "en", OPERATOR, description=DESCRIPTION, synthetic=True)
    for name, (prompt, _) in narratives.STORIES.items():
        study.stories.create(name=name, prompt=prompt)
    study.stories.create(name=recordings.STORY, prompt=recordings.PROMPT)
    return study


def _files() -> Iterator[tuple[str, IO[bytes]]]:
    cast = people.cast(random.Random(SEED))
    told = narratives.rows(people.with_relatives(cast, random.Random(SEED)), random.Random(SEED))
    yield "narratives.csv", table(follow_up.at_baseline(told))
    yield "posts.csv", table(follow_up.at_baseline(timelines.rows(cast, random.Random(SEED))))
    yield "recordings.csv", table(follow_up.at_baseline(recordings.rows(cast)))
    yield from recordings.files(cast, SEED)
    yield from zip(("follow-up.csv", "scores.csv"), map(table, follow_up.rows(cast, random.Random(SEED))), strict=True)


def _started(study: Study, question: RunRequest) -> Run:
    config = config_for(study, question, study.sites.all())
    run = next((run for run in study.runs.finished().filter(user=None) if run.config == config), None)
    if run is None:
        run = lifecycle.start(study, config, OPERATOR)
        lifecycle.share(run, True, OPERATOR)
    return run
