"""What transcription adds to the study's list of things that need attention."""

from collections.abc import Iterator

from django.urls import reverse

from studies.access import Access
from studies.attention import MOST_LISTED, Doubts, Item
from studies.models import Transcription

State = Transcription.State
_KINDS = (
    (
        State.WAITING,
        "Recordings in which the participant is unclear",
        "Nothing of them is analysed until someone listens and says who is who.",
    ),
    (
        State.STOPPED,
        "Transcriptions that stopped",
        "Each page gives the cause. What was already recognised is kept for the next try.",
    ),
    (
        State.EMPTY,
        "Recordings without speech",
        "No word was heard in them. Upload the right file, or delete the sample.",
    ),
    (
        State.UNCHECKED,
        "Machine transcripts that nobody has checked",
        "They are analysed as they are, but measures that depend on exact wording are missing until they are checked.",
    ),
)


def of_transcripts(access: Access) -> Iterator[Doubts]:
    for state, title, advice in _KINDS:
        samples = access.recordings().filter(recording__transcription__state=state).order_by("pk")
        items = [
            Item(f"Sample {pk} of {code}", reverse("transcript", args=[access.study.slug, pk]))
            for pk, code in samples.values_list("pk", "participant__code")[:MOST_LISTED]
        ]
        yield Doubts(title, advice, samples.count(), items)
