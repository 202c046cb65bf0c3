"""What reviewers do to redactions: decide on a span, keep the study's lists, approve."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict

from django.db import transaction
from django.db.models import Q, QuerySet, TextChoices

from accounts import audit
from accounts.audit import Actor
from jobs import queue
from jobs.models import Job
from loquela.errors import UserError
from studies.access import Access, Right
from studies.exports.masking import SMALLEST_SHOWN
from studies.models import ListedTerm, Participant, Sample, Study
from studies.redaction.phrases import key, occurrences
from studies.redaction.settle import NAMED, Decision, decided
from studies.review import redacting
from studies.storage import page_cache
from studies.storage.page_cache import cached_until_write

_SURVEYED = 3000  # samples


class Scope(TextChoices):
    PLACE = "place", "This place"
    SAMPLE = "sample", "This sample"
    STUDY = "study", "The whole study"


def waiting(access: Access) -> QuerySet[Sample]:
    """The review queue, riskiest first."""
    pending = access.samples(Right.CONTRIBUTE).filter(review=Sample.Review.PENDING)
    return pending.exclude(digest="").order_by("-risk", "pk")


def following(access: Access, sample: Sample) -> int | None:
    """The sample after this one in the queue; after the last, the first."""
    others = waiting(access).exclude(pk=sample.pk)
    later = others.filter(Q(risk__lt=sample.risk) | Q(risk=sample.risk, pk__gt=sample.pk))
    return next(iter(page_cache.ids(later[:1]) or page_cache.ids(others[:1])), None)


@transaction.atomic
def decide(sample: Sample, digest: str, decision: Decision, scope: str, by: Actor) -> None:
    """`digest` is of the text that the reviewer saw."""
    sample = _as_seen(sample, digest)
    if not 0 <= decision.start < decision.end <= len(sample.original):
        raise UserError("That span is not in this text.")
    text, new = sample.original[decision.start : decision.end], [decision]
    if scope != Scope.PLACE:
        new += [Decision(*place, decision.kind, decision.keep) for place in occurrences(text, sample.original)]
    sample.decisions = [asdict(each) for each in decided([Decision(**each) for each in sample.decisions], new)]
    sample.save(update_fields=["decisions"])
    study = sample.participant.study
    if scope == Scope.STUDY:
        add_terms(study, [text], "" if decision.keep else decision.kind, by, sample)
    redacting.refresh([sample.participant_id])
    audit.record(by, "redaction.reject" if decision.keep else "redaction.accept", study.pk, sample, scope=str(scope))


def locate(sample: Sample, words: str) -> tuple[int, int]:
    """Where typed or selected words first stand in the original."""
    places = occurrences(words, sample.original)
    if not places:
        raise UserError("Those words are not in this text. Give whole words, as they stand in the original.")
    return places[0]


@transaction.atomic
def approve(sample: Sample, digest: str, by: Actor, doubts_seen: int | None = None) -> None:
    sample = _as_seen(sample, digest)
    if doubts_seen is not None and len(sample.doubts) > doubts_seen:
        raise UserError("A new doubt came up while you were reading, so nothing was saved. Look at the text again.")
    sample.review = Sample.Review.APPROVED
    sample.save(update_fields=["review"])
    audit.record(by, "sample.approve", sample.participant.study_id, sample)


def _as_seen(sample: Sample, digest: str) -> Sample:
    Participant.objects.select_for_update().filter(pk=sample.participant_id).first()  # in the order that jobs lock
    current = Sample.objects.select_for_update().filter(pk=sample.pk, digest=digest).exclude(digest="").first()
    if current is None:
        raise UserError("The text changed while you were reading it, so nothing was saved. Look at it again.")
    return current


def terms(study: Study) -> list[ListedTerm]:
    return sorted((term for term in study.listed_terms.all() if term.text), key=lambda term: key(term.text))


@transaction.atomic
def add_terms(study: Study, texts: Iterable[str], kind: str, by: Actor, sample: Sample | None = None) -> None:
    """Without a kind, to the never-redact list. An entry leaves the other list."""
    new = {key(text): " ".join(text.split()) for text in texts if key(text)}
    for term in terms(study):
        if key(term.text) in new and term.kind == kind:
            del new[key(term.text)]
        elif key(term.text) in new:
            _blank(term)
    if new:
        ListedTerm.objects.bulk_create(
            ListedTerm(study=study, sample=sample, text=text, kind=kind) for text in new.values()
        )
        audit.record(by, "redaction.list", study.pk, entries=len(new), list="always" if kind else "never")
        apply_lists(study)


@transaction.atomic
def remove_term(term: ListedTerm, by: Actor) -> None:
    _blank(term)
    audit.record(by, "redaction.unlist", term.study_id, term)
    apply_lists(term.study)


def _blank(term: ListedTerm) -> None:
    term.text, term.sample = "", None
    term.save()


@transaction.atomic
def apply_lists(study: Study) -> Job:
    """One pass that has yet to begin serves every change made before it."""
    waiting = Job.objects.filter(kind="relist", study_id=study.pk, state=Job.State.QUEUED, started=None)
    return waiting.select_for_update().first() or queue.enqueue("relist", study.pk)


@cached_until_write(4)
def often_replaced(samples: QuerySet[Sample]) -> list[tuple[str, int]]:
    """Names that many participants use, with how many: more likely a story's character than an identifier."""
    speakers: dict[tuple[str, ...], set[int]] = defaultdict(set)
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    samples = samples.filter(risk__gt=0).order_by("-pk")[:_SURVEYED]
    for participant, original, spans in samples.values_list("participant", "original", "spans").iterator(200):
        for span in spans:
            if span["kind"] in NAMED and span["reason"] not in ("listed", "known", "decided"):
                text = original[span["start"] : span["end"]]
                speakers[key(text)].add(participant)
                spellings[key(text)][text] += 1
    counts = Counter({spellings[name].most_common(1)[0][0]: len(people) for name, people in speakers.items()})
    return [(name, count) for name, count in counts.most_common(20) if count >= SMALLEST_SHOWN]
