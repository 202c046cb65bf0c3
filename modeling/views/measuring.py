from collections.abc import Sequence

from django.http import HttpRequest

from features.extractor import Extractor
from jobs import queue
from jobs.models import Job


def job_for(request: HttpRequest, study_id: int, sample_id: int, extractors: Sequence[Extractor]) -> Job:
    """The job that measures a sample for its panel.

    A failed one is shown to whoever waited for it, and tried again when the page is next opened.
    """
    lock = f"sample:{sample_id}:{extractors[0].key}"
    job = Job.objects.filter(study_id=study_id, lock=lock).order_by("pk").last()
    if job and (job.active or "waiting" in request.GET):
        return job
    return queue.enqueue("extract", study_id, lock=lock, samples=[sample_id], extractors=[e.key for e in extractors])
