"""ELAN's annotation files."""

import posixpath
from urllib.parse import unquote

from studies.formats import values
from studies.formats.files import markup
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts import speakers, tiers
from studies.formats.transcripts.transcript import Line, Transcript

_DEEPEST = 6  # references that are followed to the annotation that has the times


def read(source: Source) -> Transcript:
    document = markup.parse(source.text())
    if document.tag != "ANNOTATION_DOCUMENT":
        raise Unreadable("this is not an ELAN file. Save it again from ELAN.", 1)
    media = document.find("HEADER/MEDIA_DESCRIPTOR")
    sounds = [each for each in document.iter("MEDIA_DESCRIPTOR") if each.get("MIME_TYPE", "").startswith("audio")]
    media = sounds[0] if sounds else media
    # The annotations' time 0 lies this far into the recording.
    origin = (values.number(media.get("TIME_ORIGIN", "")) if media is not None else 0) or 0
    slots = {}
    for slot in document.iter("TIME_SLOT"):
        time = values.number(slot.get("TIME_VALUE", ""))
        slots[slot.get("TIME_SLOT_ID")] = None if time is None else (time + origin) / 1000
    notes = {note.get("ANNOTATION_ID"): note for note in document.iterfind("TIER/ANNOTATION/*")}
    lines: dict[str, list[Line]] = {}
    roles, parents = {}, {}
    for tier in document.iter("TIER"):
        name = tier.get("TIER_ID") or "tier"
        roles[name] = tier.get("PARTICIPANT", "").strip()
        if parent := tier.get("PARENT_REF"):
            parents[name] = parent
        for note in tier.iterfind("ANNOTATION/*"):
            aligned = note
            for _ in range(_DEEPEST):
                aligned = notes.get(aligned.get("ANNOTATION_REF", ""), aligned)
            start, end = (slots.get(aligned.get(f"TIME_SLOT_REF{side}")) for side in (1, 2))
            lines.setdefault(name, []).append(Line(name, markup.text_of(note), start, end))
    transcript = tiers.transcript_of(lines, roles, parents)
    transcript.names = [name for name in dict.fromkeys(roles.values()) if not speakers.is_impersonal(name)]
    if media is not None:
        transcript.media = posixpath.basename(unquote(media.get("MEDIA_URL", "")))
    return transcript
