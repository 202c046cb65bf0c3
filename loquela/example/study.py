"""Install the example through the same import and the same engine as any other study."""

import csv
import io
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from accounts.audit import OPERATOR
from accounts.models import User
from features import cache
from jobs.models import Job
from loquela.example import narratives, people, timelines
from loquela.example.people import CONTROL, PATIENT, RELATIVE
from modeling import runs
from modeling.methods import registry
from modeling.models import Run
from modeling.recipe import Recipe, classes_of
from studies import consent, founding, redacting
from studies.importing.options import Options
from studies.importing.start import start
from studies.models import Purpose, Study

SEED = 2019
NAME = "Example study"
DESCRIPTION = "Retold picture stories and forum posts at three sites. Every participant, site and text is generated."
Wait = Callable[[Job, Iterable[str]], None]


@dataclass(frozen=True)
class Analysis:
    method: str
    stories: tuple[str, ...] = tuple(narratives.STORIES)
    cases: tuple[str, ...] = (PATIENT,)
    controls: tuple[str, ...] = (CONTROL,)
    options: dict[str, Any] = field(default_factory=dict)


ANALYSES = (
    Analysis("tfidf"),
    Analysis("discourse", controls=(CONTROL, RELATIVE)),
    Analysis("patterns", options={"repeats": 2}),
    Analysis("personal", (timelines.STORY,), options={"early": "writings", "early_rule": "c2", "repeats": 2}),
    Analysis("pos"),
)


def install(owner: User, wait: Wait) -> list[Run]:
    """Whatever an earlier call has already done is kept."""
    study = Study.objects.filter(synthetic=True, name=NAME).first() or _found()
    founding.add_member(study, owner, founding.FOUNDER_ROLES, None, OPERATOR)
    if not study.participants.published().exists():
        batch = start(study, None, _files(), Options(consent=Purpose.values, may_add_names=True), OPERATOR)
        assert batch.job
        wait(batch.job, [*redacting.PRELOAD, *cache.PRELOAD, "modeling.tasks"])
        consent.withdraw(study.participants.order_by("pk")[5], OPERATOR)
    return [_analyse(study, analysis, wait) for analysis in ANALYSES]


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
    return study


def _files() -> Iterator[tuple[str, IO[bytes]]]:
    cast = people.cast(random.Random(SEED))
    yield (
        "narratives.csv",
        table(narratives.rows(people.with_relatives(cast, random.Random(SEED)), random.Random(SEED))),
    )
    yield "posts.csv", table(timelines.rows(cast, random.Random(SEED)))


def _analyse(study: Study, analysis: Analysis, wait: Wait) -> Run:
    method = registry.get(analysis.method)
    recipe = Recipe(
        method.key,
        method.design,
        classes_of([("", list(study.groups.filter(name__in=names))) for names in (analysis.cases, analysis.controls)]),
        sites=[site.pk for site in study.sites.all()],
        options=method.settle(analysis.options),
        stories=[story.pk for story in study.stories.filter(name__in=analysis.stories)],
    )
    run = study.runs.filter(title=recipe.title, user=None, auc__isnull=False).first()
    if run is None:
        run = runs.start(study, recipe, OPERATOR)
        runs.share(run, True, OPERATOR)
        wait(run.job, ["modeling.tasks"])
        run.refresh_from_db()
    return run
