from typing import Annotated, Any

from ninja import Field, Schema

from jobs.models import Job

Slug = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,80}$")]
Number = Annotated[int, Field(ge=1, lt=2**63)]


class Progress(Schema):
    id: int
    state: Job.State
    stage: str
    done: int
    total: int
    error: str


def progress(pk: int, job: Job | None) -> dict[str, Any]:
    assert job
    return {"id": pk} | {name: getattr(job, name) for name in ("state", "stage", "done", "total", "error")}
