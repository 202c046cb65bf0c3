from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

from ninja import Field, Schema

from jobs.models import Job
from studies.exports import spreadsheets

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


Format = Literal["json", "csv", "csv-semicolons", "xlsx", "sav", "dta", "zip"]


def tabled(name: str, table: Iterable[list[Any]], meaning: Callable[[str], str], file_format: Format) -> Any:
    """As a file, or as JSON with one object a row."""
    if file_format != "json":
        return spreadsheets.attachment(name, table, meaning, file_format)
    header, *rows = table
    return [dict(zip(header, row, strict=True)) for row in rows]
