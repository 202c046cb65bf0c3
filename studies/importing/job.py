"""The import job: store, redact, publish."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import PurePosixPath

from django.apps import apps
from django.db.models import RestrictedError

from accounts import audit
from jobs.attempt import Attempt, Next
from jobs.models import Job
from studies import redacting
from studies.formats import plain_table
from studies.formats.records import Problem, Record
from studies.importing.options import Options
from studies.importing.store import Store, batched
from studies.importing.survey import Survey
from studies.models import ConsentEvent, Import, Participant, Sample, Upload, Visit

AUDIO = {".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus"}
MOST_PROBLEMS = 10_000
COMPLETED = ("group_id", "gender", "age", "split")


def run(attempt: Attempt) -> Next | None:
    batch = Import.objects.get(pk=attempt.params["batch"])
    if not batch.stored:
        _store(attempt, batch)
    if children := redacting.children(Sample.objects.filter(batch=batch)):
        return Next("Removing identifiers", children)
    with attempt.writing():
        for pk, details in batch.report.pop("completions"):
            _complete(Participant.objects.select_for_update().filter(pk=pk).first(), details)
        batch.published = True
        batch.save(update_fields=["published", "report"])
        batch.uploads.all().delete()
        audit.record(batch.user, "import.publish", batch.study_id, batch, samples=batch.report["samples"])
        attempt.finish()
    return None


def discard(job: Job) -> None:
    batch = Import.objects.filter(pk=job.params["batch"], published=False).first()
    if batch:
        _remove_rows(batch)
        batch.uploads.all().delete()


def _store(attempt: Attempt, batch: Import) -> None:
    _remove_rows(batch)  # of an attempt that was cut short
    attempt.progress(0, 0, "Reading")
    options = Options.load(batch.options)
    uploads = {upload.name: upload for upload in batch.uploads.order_by("pk")}
    survey = Survey(batch, options, _records(uploads, options))
    store = Store(attempt, batch, survey, uploads)
    store.write(_records(uploads, options))
    people = [survey.people[key] for key in store.participants]
    problems = store.problems[:MOST_PROBLEMS]
    if len(store.problems) > MOST_PROBLEMS:
        problems.append(Problem("", None, f"{len(store.problems) - MOST_PROBLEMS:,} more rows were rejected."))
    if not people and not problems:
        problems.append(Problem(next(iter(uploads), ""), None, "there is no row of data."))
    with attempt.writing():
        completions = []
        for person in people:
            if person.existing:
                told = store.participant(person)
                details = {name: getattr(told, name) for name in (*COMPLETED, "family", "covariates", "known_names")}
                completions.append([person.existing.pk, details])
        samples = Sample.objects.filter(batch=batch)
        groups = Counter(Participant.objects.filter(pk__in=samples.values("participant")).values_list("group__name"))
        batch.report |= {
            "participants": groups.total(),
            "samples": samples.count(),
            "groups": {name: count for (name,), count in groups.items() if name},
            "repeats": store.repeats,
            "problems": [asdict(problem) for problem in problems],
            "completions": completions,
        }
        batch.stored = True
        batch.save(update_fields=["stored", "report"])


def _records(uploads: dict[str, Upload], options: Options) -> Iterator[Record | Problem]:
    for name, upload in uploads.items():
        if PurePosixPath(name).suffix.lower() not in AUDIO:
            with upload.open() as file:
                yield from plain_table.read(name, file, options.mapping)


def _complete(participant: Participant | None, details: dict) -> None:
    """A later import fills in what was unknown about a person, and changes nothing that was known."""
    if participant is None:
        return
    for name in COMPLETED:
        if getattr(participant, name) in (None, ""):
            setattr(participant, name, details[name])
    participant.identify(participant.local_id, participant.family or details["family"])
    participant.covariates = details["covariates"] | participant.covariates
    participant.known_names = list(dict.fromkeys(participant.known_names + details["known_names"]))
    participant.save()


def _remove_rows(batch: Import) -> None:
    for model in (Sample, ConsentEvent, Visit, Participant):
        for part in batched(list(model.objects.filter(batch=batch).values_list("pk", flat=True))):
            model.objects.filter(pk__in=part).only("pk").delete()
    for label, pk in batch.report.get("added", []):
        with suppress(RestrictedError):  # someone has put it to use since
            apps.get_model(label).objects.filter(pk=pk).delete()
    batch.report = {}
    batch.save(update_fields=["report"])
