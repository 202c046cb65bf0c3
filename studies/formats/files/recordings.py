"""Which recording belongs to which transcript or row."""

import posixpath
import unicodedata
from collections import defaultdict

from language import audio
from studies.formats.files import layouts
from studies.formats.files.sources import Source
from studies.formats.records import Record, Unreadable, hides_another_voice

SUFFIXES = {".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus", ".aac", ".aif", ".aiff", ".webm", ".mp4"}
SUFFIXES |= {".mov", ".mkv", ".mka", ".m4v", ".oga", ".weba", ".wma", ".wmv", ".avi", ".caf", ".amr", ".3gp"}


def path_from(table: str, cell: str) -> str:
    """Where a table's cell says that its recording is."""
    path = posixpath.join(posixpath.dirname(table), cell.replace("\\", "/"))
    return unicodedata.normalize("NFC", posixpath.normpath(path))


def stem_of(name: str) -> str:
    base, suffix = posixpath.splitext(name := posixpath.basename(name))
    return layouts.bare(base if suffix.lower() in SUFFIXES else name).casefold()


class Recordings:
    def __init__(self, sources: list[Source]) -> None:
        self.named = {source.name: source for source in sources}
        self.claimed: set[str] = set()
        self._by_stem: dict[str, list[Source]] = defaultdict(list)
        self._faults: dict[str, tuple[str, str]] = {}
        for source in sources:
            self._by_stem[stem_of(source.name)].append(source)

    def check(self, record: Record) -> None:
        """Notes on the record why its recording cannot be measured, if it cannot."""
        if record.audio not in self._faults:
            self._faults[record.audio] = audio.fault_of(self.named[record.audio].open)
        record.audio_fault, cause = self._faults[record.audio]
        if not cause and hides_another_voice(record.turns):
            record.audio_fault = "shared"
            cause = "It holds another voice, and the transcript does not say when. Add times, or transcribe it here."
        if cause:
            record.notices = [*record.notices, f"its recording will get no acoustic measures. {cause}"]

    def of_row(self, table: str, cell: str) -> str:
        path = path_from(table, cell)
        if path not in self.named:  # files that were picked one by one have lost their folders
            alike = self._by_stem.get(stem_of(path), [])
            base = posixpath.basename(path).casefold()
            same_name = [
                each for each in alike if base in (f"{each.stem}{each.suffix}".casefold(), each.stem.casefold())
            ]
            folder = posixpath.basename(posixpath.dirname(path))
            if len(same_name) != 1 or (
                posixpath.dirname(same_name[0].name) and "/" in cell and folder not in same_name[0].name
            ):
                raise Unreadable("its recording is not among the files. Add it, or correct its name.")
            path = same_name[0].name
        self.claimed.add(path)
        return path

    def of_transcript(self, transcript: Source, media: str = "", *, unique: bool) -> str:
        """The one of its name in its folder; else elsewhere, if no other transcript could claim it."""
        folder = posixpath.dirname(transcript.name)
        for stem in filter(None, (stem_of(transcript.stem), stem_of(media))):
            alike = self._by_stem.get(stem, [])
            beside = [each for each in alike if posixpath.dirname(each.name) == folder]
            mirrored = [each for each in alike if len(_parts(each) ^ _parts(transcript)) <= 2]
            for nearby in (beside, alike if unique and len(alike) == 1 else [], mirrored if len(alike) > 1 else []):
                if nearby and (nearby is beside or len(nearby) == 1):
                    self.claimed.update(each.name for each in nearby)
                    return max(nearby, key=lambda each: each.size).name
        return ""


def _parts(source: Source) -> set[str]:
    """audio/AD/7.wav and text/AD/7.cha differ in one folder only."""
    return set(source.name.split("/")[:-1])
