"""A small synthetic master sheet, and a study as plain values that can be compared."""

import csv
import io
import random

from accounts.audit import OPERATOR
from jobs import runner
from studies import consent
from studies.importing import start
from studies.models import Participant, Sample
from tests import factories

WORDS = (
    "the a we they went saw took walked river hill garden house dog cat bread water morning evening slowly then and "
    "with under over old small green door window table road tree field rain sun sat stood looked carried found"
)


def text(seed):
    return " ".join(random.Random(seed).choices(WORDS.split(), k=24)).capitalize() + "."


def master(size=6):
    return [
        {
            "id": f"{number:03}",
            "site": ("Harbour", "Uplands")[number % 2],
            "group": ("Patient", "Control")[number > size / 2],
            "sex": "FM"[number % 3 == 0],
            "age": 60 + number,
            "schooling": 8 + number,
            "story": "Garden",
            "text": text(number),
        }
        for number in range(1, size + 1)
    ]


def changed(rows, **by_place):
    """`row2={"age": 70}` changes the second row."""
    return [row | by_place.get(f"row{place}", {}) for place, row in enumerate(rows, start=1)]


def as_csv(rows):
    file = io.StringIO()
    writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def send(study, rows, **options):
    batch = factories.upload(study, as_csv(rows), **options)
    assert batch.job.error == ""
    return batch


def undo(batch):
    start.undo(batch, OPERATOR)
    runner.work()
    batch.refresh_from_db()
    assert (batch.job.error, batch.published) == ("", False)


def rejections(batch):
    return [problem["message"] for problem in batch.report["problems"] if not problem["notice"]]


def person(study, local_id):
    return next(each for each in study.participants.published() if each.local_id == local_id)


def state(study):
    """Everything that an analysis or a member could tell, whatever the codes and the spelling of ids."""
    permitted, people = set(consent.permitted(study)), {}
    for each in Participant.objects.filter(study=study):
        visits = {
            visit.label.casefold(): (
                str(visit.date),
                str(visit.group or each.group),
                each.covariates | visit.covariates,
            )
            for visit in each.visits.all()
        }
        samples = sorted(
            (s.visit.label.casefold(), str(s.story).casefold(), str(s.date), s.original, s.redacted, s.covariates)
            for s in Sample.objects.filter(participant=each)
        )
        details = str(each.group), each.gender, each.age, each.known_names, each in permitted
        key = each.site.name, each.local_id.lstrip("0")
        assert key not in people
        people[key] = details, visits, samples
    names = (study.sites, study.groups, study.stories, study.covariates)
    return people, [sorted(row.name.casefold() for row in rows.all()) for rows in names]


def one_import(rows, **options):
    study = factories.study("Afresh")
    assert rejections(send(study, rows, **options)) == []
    return state(study)
