"""What the job table calls."""

from jobs.attempt import Attempt, Next
from jobs.models import Job
from studies import consent
from studies.models import Purpose, Transcription, TranscriptionPart


def transcribe(attempt: Attempt) -> Next | None:
    from studies.transcription import recognising  # loads the recogniser, which only workers need

    return recognising.run(attempt)


def note_stop(job: Job) -> None:
    """What was recognised is kept for another try, unless consent has ended."""
    stopped = Transcription.objects.filter(job=job, state=Transcription.State.WORKING)
    consenting = consent.permitted(job.study_id or 0, Purpose.VOICE)
    TranscriptionPart.objects.filter(
        transcription__in=stopped.exclude(recording__sample__participant__in=consenting)
    ).delete()
    stopped.update(state=Transcription.State.STOPPED, error=job.error or "It was cancelled.")
