"""What the editor's script fetches and sends."""

import base64

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from accounts import audit
from language.recognition.words import DOUBTS
from loquela.errors import UserError
from studies import access as rules
from studies.access import Right
from studies.transcription import correcting, finding
from studies.views.recordings import asked_range


@require_safe
def lines(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    transcription = finding.transcription_of(access, pk)
    audit.record(access.user, "original.read", access.study.pk, transcription.recording.sample)
    return JsonResponse(
        {
            "lines": transcription.lines,
            "revision": transcription.revision,
            "participant": transcription.participant,
            "seconds": transcription.seconds,
            "outline": base64.b64encode(transcription.outline).decode(),
            "doubts": DOUBTS,
        }
    )


@require_POST
def save(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.CONTRIBUTE)
    transcription = finding.transcription_of(access, pk)
    if request.content_type != "application/json":
        return JsonResponse({"error": "Send the change as JSON."}, status=400)
    try:
        saved = correcting.save(transcription, correcting.Change.model_validate_json(request.body), access.user)
    except ValidationError:
        return JsonResponse({"error": "A word is too long, or holds a character that cannot be stored."}, status=400)
    except UserError as error:
        return JsonResponse({"error": str(error)}, status=409)
    return JsonResponse({"revision": saved.revision})


@require_safe
def sound(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    from studies.transcription import playback  # loads FFmpeg

    access = rules.to(request.user, study, Right.CONTRIBUTE)
    transcription = finding.transcription_of(access, pk)
    size = playback.size(transcription)
    asked = asked_range(request.headers.get("Range", ""), size)
    if asked is not None and not asked:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    part = (asked or range(size))[: playback.MOST_AT_ONCE]
    audit.record(access.user, "recording.play", access.study.pk, transcription.recording.sample, start=part.start)
    response = HttpResponse(playback.read(transcription, part), "audio/wav", headers={"Accept-Ranges": "bytes"})
    if asked or len(part) < size:
        response.status_code = 206
        response["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    return response
