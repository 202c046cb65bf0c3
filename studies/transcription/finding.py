"""A sample's transcription, for those who may hear its recording."""

from studies.access import Access
from studies.models import Sample, Transcription


def sample_of(access: Access, pk: int) -> Sample:
    return access.get(access.recordings().select_related("recording", "participant__study"), pk=pk)


def of_sample(sample: Sample) -> Transcription | None:
    """Its own, or the one in which its recording is one speaker's file."""
    light = Transcription.objects.defer("lines", "outline")
    return light.filter(recording=sample.recording).first() or light.filter(files=sample.recording).first()


def transcription_of(access: Access, pk: int) -> Transcription:
    transcription = of_sample(sample_of(access, pk))
    access.require(transcription is not None)
    assert transcription is not None
    return transcription
