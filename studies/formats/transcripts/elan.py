"""ELAN's annotation files."""

import posixpath
from urllib.parse import unquote

from studies.formats import values
from studies.formats.files import markup
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.transcripts import speakers, tiers
from studies.formats.transcripts.transcript import Line, Transcript


def read(source: Source) -> Transcript:
    document = markup.parse(source.text())
    if document.tag != "ANNOTATION_DOCUMENT":
        raise Unreadable("this is not an ELAN file. Save it again from ELAN.", 1)
    slots = {slot.get("TIME_SLOT_ID"): values.number(slot.get("TIME_VALUE", "")) for slot in document.iter("TIME_SLOT")}
    times = {
        note.get("ANNOTATION_ID"): [slots.get(note.get(f"TIME_SLOT_REF{end}")) for end in (1, 2)]
        for note in document.iter("ALIGNABLE_ANNOTATION")
    }
    found: dict[str, list[Line]] = {}
    roles, dependent = {}, set()
    for tier in document.iter("TIER"):
        name = tier.get("TIER_ID") or "tier"
        roles[name] = tier.get("PARTICIPANT", "").strip()
        if tier.get("PARENT_REF"):
            dependent.add(name)
        for note in tier.iterfind("ANNOTATION/*"):
            span = times.get(note.get("ANNOTATION_REF") or note.get("ANNOTATION_ID"), [None, None])
            start, end = (None if time is None else time / 1000 for time in span)
            found.setdefault(name, []).append(Line(name, markup.text_of(note), start, end))
    transcript = tiers.transcript_of(found, roles, dependent)
    transcript.names = [name for name in dict.fromkeys(roles.values()) if not speakers.is_impersonal(name)]
    if (media := document.find("HEADER/MEDIA_DESCRIPTOR")) is not None:
        transcript.media = posixpath.basename(unquote(media.get("MEDIA_URL", "")))
    return transcript
