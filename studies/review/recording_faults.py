"""Recordings that get no acoustic measures, for the study's list of things that need attention."""

from collections.abc import Iterator

from django.urls import reverse

from studies.access import Access
from studies.attention import MOST_LISTED, Doubts, Item
from studies.formats.files.recordings import FAULTS

_KINDS = (
    (
        ["shared"],
        "Recordings that hold another voice, without times",
        "They get no acoustic measures, since the interviewer's voice would be measured too. Upload transcripts with "
        "times, or let Loquela align the transcript with its recording on the sample's page.",
    ),
    (
        [fault for fault in FAULTS if fault != "shared"],
        "Recordings that cannot be measured",
        "They get no acoustic measures. Upload a good copy, or delete the sample.",
    ),
)


def of_recordings(access: Access) -> Iterator[Doubts]:
    for faults, title, advice in _KINDS:
        samples = access.recordings().filter(recording__fault__in=faults).order_by("pk")
        items = [
            Item(f"Sample {pk} of {code}: {FAULTS[fault].lower()}", reverse("sample", args=[access.study.slug, pk]))
            for pk, code, fault in samples.values_list("pk", "participant__code", "recording__fault")[:MOST_LISTED]
        ]
        yield Doubts(title, advice, samples.count(), items)
