"""Remove everything that is stored about one participant."""

from collections import Counter
from dataclasses import replace
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import Q, QuerySet

from jobs import queue
from jobs.models import Job
from studies.formats.values import ids
from studies.importing import ending, staging
from studies.models import Import, ListedTerm, Participant, Remark, Sample
from studies.redaction.phrases import occurrences
from studies.redaction.settle import Lists, Passage, settle
from studies.redaction.spans import Span, apply, merged

STOPPED = "These files hold a participant who has been erased since. Remove their data, and upload the rest again."
PLACEHOLDER = "[erased]"
_PERSONAL_KINDS = ("name", "address", "phone", "email", "link", "handle", "id")


def uploads_holding(participant: Participant) -> list[int]:
    """The unfinished imports whose files hold this person."""
    waiting = _imports_for(participant).filter(published=False).exclude(job=None).exclude(step=Import.Step.UNDO)
    return [batch.pk for batch in waiting if staging.holds(batch, participant)]


@transaction.atomic
def purge(participant: Participant, uploads: list[int]) -> dict[str, int]:
    """Returns how many records of each kind went. `uploads` come from `uploads_holding`.

    Whatever derives from one person cascades from their row. The rest is what holds several people at once.
    """
    removed: Counter[str] = Counter()
    for batch in _imports_for(participant).filter(Q(published=True) | Q(pk__in=uploads)).select_for_update():
        removed.update(_clear(batch))
    _clean_file_names(participant)
    _clean_remarks(participant)
    removed.update(ListedTerm.objects.filter(pk__in=_own_terms(participant)).delete()[1])
    removed.update(Participant.objects.filter(pk=participant.pk).delete()[1])
    kinds = {apps.get_model(label)._meta: count for label, count in removed.items() if count}
    return {str(kind.verbose_name_plural): count for kind, count in kinds.items() if not kind.auto_created}


def _imports_for(participant: Participant) -> QuerySet[Import]:
    """Those whose uploader could write at this person's site, or that spoke of them at an earlier one."""
    imports = participant.study.imports
    reach = imports.values_list("pk", "options")
    able = [pk for pk, options in reach if options.get("sites") is None or participant.site_id in options["sites"]]
    return imports.filter(Q(pk__in=able) | Q(pk__in=participant.statements.exclude(batch=None).values("batch")))


def _clear(batch: Import) -> dict[str, int]:
    """An import's files and rejected rows cannot be told apart by person, so they all go."""
    if batch.job_id and not batch.published:
        queue.stop(batch.job_id, Job.State.FAILED, STOPPED)
    batch.report = {key: value if key == "groups" else _blank(value) for key, value in batch.report.items()}
    batch.personal = False
    batch.save(update_fields=["report", "personal"])
    removed = batch.uploads.all().delete()[1]
    ending.drop_files(batch)
    return removed


def _clean_file_names(participant: Participant) -> None:
    """A file that held them may be named after them in any way, so it loses its name. Others do if they match."""
    about_them = {participant.batch_id, *participant.statements.values_list("batch", flat=True)}
    about_them.update(participant.samples.values_list("batch", flat=True))
    Import.objects.filter(pk__in=[pk for pk in about_them if pk]).update(file_names=[])
    theirs = [participant.local_id, participant.family, *participant.known_names]
    theirs += participant.aliases.values_list("local_id", flat=True)
    for pk, names in participant.study.imports.values_list("pk", "file_names"):
        kept = [name for name in names if not any(ids.is_within(each, name) for each in theirs if each)]
        if kept != names:
            Import.objects.filter(pk=pk).update(file_names=kept)


def _clean_remarks(participant: Participant) -> None:
    """Take what identifies them, by their record and by their texts, out of what members have written."""
    remarks = [remark for model in Remark.__subclasses__() for remark in model.in_study(participant.study)]
    if not remarks:
        return
    identifiers = [participant.local_id, participant.family, *participant.known_names]
    for text, spans in participant.samples.values_list("original", "spans").iterator(500):
        identifiers += [text[span["start"] : span["end"]] for span in spans if span["kind"] in _PERSONAL_KINDS]
    identifiers = list(dict.fromkeys(identifiers))
    for remark in remarks:
        text = remark.text
        (findings,) = settle([Passage(text, participant.site.language)], Lists(), identifiers)
        spans = findings.spans + [doubt for doubt in findings.doubts if text[doubt.start].isupper()]
        if len(participant.local_id) > 2:  # a shorter id could be any number
            spans += [Span(start, end, "id") for start, end in occurrences(participant.local_id, text)]
        if spans:
            remark.text = apply(text, (replace(span, surrogate=PLACEHOLDER) for span in merged(spans)))
            remark.save(update_fields=["text"])


def _own_terms(participant: Participant) -> list[int]:
    """Entries of the redaction lists that stand in this person's data and in nobody else's texts."""
    own = [participant.local_id, participant.family, *participant.known_names]
    own += participant.samples.values_list("original", flat=True)
    terms = [term for term in participant.study.listed_terms.all() if term.text]
    terms = [term for term in terms if any(occurrences(term.text, text) for text in own)]
    others = Sample.objects.filter(participant__study=participant.study_id).exclude(participant=participant)
    for text in others.values_list("original", flat=True).iterator(500):
        if not terms:
            break
        terms = [term for term in terms if not occurrences(term.text, text)]
    return [term.pk for term in terms]


def _blank(value: Any) -> Any:
    return type(value)() if isinstance(value, str | list | dict) else value
