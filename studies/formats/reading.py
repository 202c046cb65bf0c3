"""Read all the files of an import: send each to its reader, with what its path says and with its recording."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, Self

from studies.formats import kinds, limits, values
from studies.formats.contents import Contents, Knows
from studies.formats.files import recordings
from studies.formats.files.sources import Source, Unpacking
from studies.formats.limits import TooMuch
from studies.formats.paths import Paths
from studies.formats.records import Item, Problem, Record, Turn, Unreadable, guarded, quoted
from studies.formats.tables import grids, labels, workbooks
from studies.formats.tables.plain_table import Table
from studies.formats.transcripts import choosing, stories, timelines
from studies.formats.transcripts.transcript import Transcript
from studies.formats.values import ids
from studies.formats.values.fields import Fields
from studies.formats.values.mapping import Mapping, Understanding


class Reading:
    """A context, within which `samples` may be read any number of times."""

    def __init__(
        self, sources: Iterable[Source], mapping: Mapping, remembered: Mapping | None = None, knows: Knows | None = None
    ) -> None:
        """What is `remembered` applies only where it fits these files."""
        self._given, self._asked = sources, mapping
        self.mapping = mapping.over(remembered) if remembered else mapping
        self.understood = Understanding()
        self.contents = Contents(self.mapping, self.understood, knows)
        self._stack = ExitStack()
        self._files: list[Source | Problem] = []

    def __enter__(self) -> Self:
        try:
            self._files = list(Unpacking(self._stack)(self._given))
            self.contents.sort(self._files, self._asked.columns)
            self._paths = Paths(self.contents, self._asked.layout)
        except (Unreadable, TooMuch) as error:  # of the import as a whole
            earlier = [] if isinstance(error, TooMuch) else self.contents.problems
            self.contents = Contents(self.mapping, self.understood)
            self.contents.problems = [*earlier, Problem("", None, str(error))]
        except BaseException:
            self._stack.close()
            raise
        spoken = [
            *self.contents.transcripts,
            *(source for source, table in self.contents.tables if table.is_transcript),
        ]
        self._stems = Counter(recordings.stem_of(source.stem) for source in spoken)
        one_of_many = len(spoken) > 1 or any(not table.is_transcript for _, table in self.contents.sample_tables)
        self._casting = choosing.Casting(self.mapping, self._asked, self.understood, one_of_many=one_of_many)
        return self

    def __exit__(self, *_: Any) -> None:
        self._stack.close()

    def samples(self) -> Iterator[Item]:
        self.understood.forget_speakers()
        self.contents.recordings.claimed.clear()
        for _, table in self.contents.tables:
            table.describe(self.understood)
        unmatched, heard = self._unmatched_speakers
        for name in unmatched:
            labels = f"The speakers are {', '.join(map(quoted, heard[:12]))}" if heard else "No speakers were found"
            message = f"No transcript has the speaker {quoted(name)}. {labels}. Correct the name (--speaker)."
            yield Problem("", None, message, question=True)
        if unmatched and len(unmatched) == len(self._casting.named):
            return
        interviewers = {
            (ids.canonical(row.participant), values.fold(row.site), values.fold(row.visit)): row.interviewer
            for row in self.contents.described
            if row.interviewer
        }
        for item in self._samples():
            if isinstance(item, Record):
                if item.audio:
                    self.contents.recordings.check(item)
                if interviewers:
                    item.interviewer = _listed_interviewer(item, interviewers) or item.interviewer
            yield item

    @cached_property
    def _unmatched_speakers(self) -> tuple[list[str], list[str]]:
        """The speakers that the user named and no transcript has, and then those that there are."""
        wanted, heard = list(self._casting.named), dict[str, None]()
        if not wanted:
            return [], []
        for transcript, record in self._transcripts():
            cast = choosing.Speakers(transcript)
            heard |= dict.fromkeys(filter(None, cast.speaking if len(heard) < 12 else []))
            if not (wanted := [name for name in wanted if not self._casting.fits(name, cast, record)]):
                break
        return wanted, list(heard)

    def _transcripts(self) -> Iterator[tuple[Transcript, Record]]:
        for source in self.contents.transcripts:
            with suppress(Unreadable, RecursionError):
                yield kinds.read_transcript(source), Record(source.name, None)
        for source, table in self.contents.sample_tables:
            with suppress(Unreadable, RecursionError):
                for item in table.read(Understanding()):
                    if isinstance(item, Transcript) and item.about:
                        yield item, Record(source.name, None) if table.is_transcript else item.about

    def _samples(self) -> Iterator[Item]:
        contents = self.contents
        for source, table in contents.sample_tables:
            yield from guarded(table.name, self._rows(source, table))
        for source in contents.transcripts:
            yield from guarded(source.name, self._transcript(source))
        shared = posixpath.commonprefix([source.name.split("/")[:-1] for source in contents.timelines])
        # eRisk's folders say 0 or 1. They may stand beside label files only if those say the same.
        by_folder = {record.group for record in contents.described} <= {"", *map(self._meant_group, "01")}
        for source in contents.timelines:
            yield from guarded(source.name, self._timeline(source, len(shared), by_folder))
        named_by_table = any("audio" in table.roles for _, table in contents.tables)
        for name, source in contents.recordings.named.items():
            if name in contents.recordings.claimed:
                continue
            if named_by_table:
                yield Problem(name, None, "no row that could be read names this recording, so it was left out.", True)
            else:
                yield from guarded(name, self._recording(source))

    def named_recordings(self) -> Iterator[str]:
        """The paths that tables give for recordings, which the command then adds to the import."""
        for source, table in self.contents.sample_tables:
            if "audio" not in table.roles:
                continue
            with suppress(Unreadable):
                for item in table.read(self.understood):
                    record = item.about if isinstance(item, Transcript) else item
                    if isinstance(record, Record) and record.audio:
                        yield recordings.path_from(source.name, record.audio)

    def cells(self, name: str, lines: set[int | None]) -> Iterator[str]:
        """The short cells in these rows of a table, as typed. With None among the lines, in all its rows."""
        for source in self._files:
            if isinstance(source, Source) and name.startswith(source.name) and source.suffix in grids.SUFFIXES:
                with suppress(Unreadable, TooMuch):
                    for grid in grids.of(source, len, workbooks.Room()):
                        for line, row in grid.all_rows():
                            if isinstance(row, list) and lines & {line, None}:
                                yield from (cell for cell in row if len(cell) <= limits.LONGEST_NAME)

    def _meant_group(self, label: str) -> str:
        return self.mapping.meanings("group").get(label, label)

    def _fields(self) -> Fields:
        return Fields(self.mapping, self.understood)

    def _rows(self, source: Source, table: Table) -> Iterator[Item]:
        fields, said = self._fields(), {}
        if table.is_transcript:
            source.within(limits.TRANSCRIPT_BYTES)
        else:
            said = {k: v for k, v in self._paths.of_table(source, table).items() if k not in table.roles}
        for item in table.read(self.understood):
            if isinstance(item, Problem):
                yield item
                continue
            record = item if isinstance(item, Record) else item.about
            assert record
            try:
                for name, value in said.items():
                    fields.assign(record, name, value)
                if record.audio:
                    record.audio = self.contents.recordings.of_row(source.name, record.audio)
                if isinstance(item, Record):
                    yield item
                elif table.is_transcript:
                    record.line = None
                    yield from self._stories(source, item, record)
                else:
                    yield from stories.records(item, record, {}, self._casting)
            except Unreadable as error:
                yield error.problem(table.name, record.line)

    def _transcript(self, source: Source) -> Iterator[Item]:
        self._recording_of(source)  # claimed first, so that that of a faulty transcript does not come in on its own
        transcript = kinds.read_transcript(source)
        yield from (Problem(source.name, line, fault) for line, fault in transcript.faults)
        yield from self._stories(source, transcript, Record(source.name, None))

    def _recording_of(self, source: Source, media: str = "") -> str:
        unique = self._stems[recordings.stem_of(source.stem)] == 1
        return self.contents.recordings.of_transcript(source, media, unique=unique)

    def _stories(self, source: Source, found: Transcript, about: Record) -> Iterator[Record]:
        audio = about.audio or self._recording_of(source, found.media)
        said = self._paths.apply(source, about, self._fields())
        told = list(stories.records(found, about, said, self._casting))
        _check_id(about)
        # Without times, a recording of several stories belongs to none of them.
        whole = len(told) > 1 and not all(any(t.own and t.end for t in story.turns) for story in told)
        yield from (replace(story, audio="" if whole else audio) for story in told)
        if whole and audio:
            others = any(not turn.own for story in told for turn in story.turns)
            yield replace(about, audio=audio, notices=[], turns=[Turn("Other", False)] if others else [])

    def _timeline(self, source: Source, shared_folders: int, labelled_by_folder: bool) -> Iterator[Item]:
        fields, about = self._fields(), Record(source.name, None)
        folders = source.name.split("/")[:-1]
        hints = (*folders[shared_folders:], source.stem.partition("subject")[0], *reversed(folders[:shared_folders]))
        about.split = next(filter(None, map(values.split_in, hints)), "")
        if labelled_by_folder:
            fields.assign(about, "group", labels.of_folder(source.name))
        self._about(source, about, fields)
        yield from timelines.read(source, about, fields)

    def _recording(self, source: Source) -> Iterator[Record]:
        record = Record(source.name, None, audio=source.name)
        self._about(source, record, self._fields())
        yield record

    def _about(self, source: Source, record: Record, fields: Fields) -> None:
        for name, value in self._paths.apply(source, record, fields).items():
            fields.assign(record, name, value)
        _check_id(record)


def _listed_interviewer(record: Record, interviewers: dict[tuple[str, str, str], str]) -> str:
    """From the participants table's row for this visit, or for the person."""
    person = ids.canonical(record.participant)
    for site, visit in product((values.fold(record.site), ""), (values.fold(record.visit), "")):
        if code := interviewers.get((person, site, visit)):
            return code
    return ""


def _check_id(record: Record) -> None:
    if not record.participant:
        raise Unreadable("its name gives no participant. Rename it, or change the layout.")
