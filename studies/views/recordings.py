import mimetypes
import re
from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.views.decorators.http import require_safe

from accounts import audit
from studies import access as rules
from studies.access import Right
from studies.models import Recording
from studies.storage.encrypted_files import CHUNK

_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})", re.ASCII)


@require_safe
def audio(request: HttpRequest, study: str, pk: int) -> HttpResponseBase:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    sample = access.get(access.recordings(), pk=pk)
    recording, size = sample.recording, sample.recording.size
    asked = asked_range(request.headers.get("Range", ""), size)
    if asked is not None and not asked:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    part = asked or range(size)
    audit.record(access.user, "recording.play", access.study.pk, sample, start=part.start)
    # The name is the uploader's, so it may choose among sounds, and never make this a page.
    kind = mimetypes.guess_type(recording.name)[0] or ""
    headers = {"Accept-Ranges": "bytes", "Content-Length": str(len(part))}
    if asked:
        headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    return StreamingHttpResponse(
        _read(recording, part),
        content_type=kind if kind.startswith(("audio/", "video/")) else "application/octet-stream",
        status=206 if asked else 200,
        headers=headers,
    )


def asked_range(header: str, size: int) -> range | None:
    """Empty if it lies beyond the file. None if there is no single, well-formed range: that gets the whole."""
    match = _RANGE.fullmatch(header)
    first, last = match.groups() if match else ("", "")
    if not first:
        return range(max(size - int(last), 0), size) if last else None
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def _read(recording: Recording, part: range) -> Iterator[bytes]:
    with recording.open() as file:
        file.seek(part.start)
        for position in part[::CHUNK]:
            yield file.read(min(CHUNK, part.stop - position))
