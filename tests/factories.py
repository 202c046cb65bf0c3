"""Plain builders. Jobs run in the test's own process, through the same claim and execute steps as in a worker."""

import io
import random

from accounts.audit import OPERATOR
from accounts.models import User
from jobs import runner
from loquela.example import narratives, people
from loquela.example.study import table
from modeling.methods import registry
from modeling.records.config import RunConfig
from modeling.runs import lifecycle
from modeling.runs.config import contrast
from studies import founding
from studies.exports import fields
from studies.importing.options import Options
from studies.importing.start import start
from studies.members import memberships


def study(name="Pilot", language="en"):
    return founding.create_study(name, language, OPERATOR)


def member(study, *roles, site=None):
    user, _ = User.objects.for_email(f"user{User.objects.count()}@example.org")
    memberships.add(study, user, roles, site and study.sites.get(name=site), OPERATOR)
    return user


def start_import(study, content, name="table.csv", consent=("analysis",), may_add_names=True, **options):
    """`content` is text, bytes, or a list of rows."""
    content = table(content).read() if isinstance(content, list) else content
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    chosen = Options(consent=list(consent), may_add_names=may_add_names, **options)
    return start(study, None, [(name, file)], chosen, OPERATOR)


def upload(study, content, **options):
    batch = start_import(study, content, **options)
    runner.work()
    batch.refresh_from_db()
    return batch


def narrative_rows(each_site=8, sentences=4):
    """Synthetic: three sites, two groups, two genders, three short stories a person."""
    rng = random.Random(1)
    rows = narratives.rows(people.cast(rng, each_site), rng)
    return [row | {"text": ". ".join(row["text"].split(". ")[:sentences])} for row in rows]


def config(study, method="pos", design="participants", options=None, groups=("Patient", "Control"), **more):
    classes = contrast([("", [study.groups.get(name=name)]) for name in groups])
    settled = registry.get(method).settle({"repeats": 1, "folds": 3} | (options or {}))
    return RunConfig(
        method, design, classes, **{"sites": [site.pk for site in study.sites.all()]} | more, options=settled
    )


def run(study, **choices):
    started = lifecycle.start(study, config(study, **choices), OPERATOR)
    runner.work()
    started.refresh_from_db()
    assert started.job.error == ""
    return started


def allow(study, audience, **precisions):
    listed = fields.listed(study, audience)
    fields.change(study, audience, [(fields.named(listed, name), each) for name, each in precisions.items()], OPERATOR)
