"""What an import's paths say about its files, by a layout that is given, remembered or guessed."""

from studies.formats import values
from studies.formats.contents import Contents
from studies.formats.files import layouts
from studies.formats.files.layouts import Layout
from studies.formats.files.sources import Source
from studies.formats.records import Problem, Record, Unreadable
from studies.formats.tables import labels
from studies.formats.tables.plain_table import Table
from studies.formats.values.fields import Fields
from studies.formats.values.ids import canonical

_OF_A_LISTED_FILE = (
    "participant",
    "site",
    "group",
    "visit",
    "story",
    "order",
    "date",
    "language",
    "transcriber",
    "interviewer",
)


class Paths:
    def __init__(self, contents: Contents, asked: str) -> None:
        """`asked` is the user's layout. The one in the contents' mapping may be only remembered."""
        self._contents = contents
        sources = [*contents.transcripts, *(source for source, table in contents.tables if table.is_transcript)]
        if not sources and not any("audio" in table.roles for _, table in contents.tables):
            sources = list(contents.recordings.named.values())
        known = contents.mapping.layout
        self.given = bool(asked or (known and sources and all(Layout(known).match(s.below) for s in sources)))
        self._above = 0  # how many folders above a file's root a guessed layout takes in
        self.layout = Layout(known if self.given else self._guess(sources))
        if example := next(iter(sources or contents.timelines), None):
            fitting = next((path for path in example.below if self.given and self.layout.spans(path)), "")
            contents.understood.layout = self.layout.pattern
            contents.understood.example_path = fitting or self._path(example)

    def of_table(self, source: Source, table: Table) -> dict[str, str]:
        named = self._contents.groups_by_name.get(table.name)
        return ({"group": named} if named else {}) | (self._said(source) or {} if self.given else {})

    def apply(self, source: Source, record: Record, fields: Fields) -> dict[str, str]:
        """Returns what is certain. What is only assumed goes into the record, for the file's header to correct."""
        assumed, said = {"participant": layouts.bare(source.stem)}, dict[str, str]()
        if row := self._contents.listed.get(source.name):
            for name in _OF_A_LISTED_FILE:
                setattr(record, name, getattr(row, name))
        if not self.given:
            assumed |= self._singular(self.layout.match([layouts.bare(self._path(source))]) or {})
        elif (matched := self._said(source)) is not None:
            said = matched
        else:
            raise Unreadable(f"its path does not fit the layout {self.layout.pattern}. Move it, or change the layout.")
        for name, value in assumed.items():
            if name not in said and not getattr(record, name):
                fields.assign(record, name, values.split_in(value) if name == "split" else value)
        return said | {"participant": row.participant} if row else said

    def _said(self, source: Source) -> dict[str, str] | None:
        parts = self.layout.match(source.below)
        return parts and self._singular(parts)

    def _singular(self, said: dict[str, str]) -> dict[str, str]:
        """A folder is named for all who are in it, and a group for one of them. The mapping can say otherwise."""
        if (folder := said.get("group")) and values.fold(folder) not in self._contents.mapping.meanings("group"):
            return said | {"group": values.singular(folder)}
        return said

    def _path(self, source: Source) -> str:
        return source.below[: self._above + 1][-1]

    def _guess(self, sources: list[Source]) -> str:
        pattern = self._shown_by(sources)
        if "{group}" not in pattern:  # each group may have been given as a folder or a zip of its own
            self._above = 1
            if (wider := self._shown_by(sources)).startswith("{group}"):
                pattern = wider
            else:
                self._above = 0
        if pattern != "{participant}":
            message = f"The paths were read as {pattern}. The mapping can say otherwise (--layout)."
            self._contents.problems.append(Problem("", None, message, notice=True))
        return pattern

    def _shown_by(self, sources: list[Source]) -> str:
        contents = self._contents
        ids = {canonical(record.participant) for record in contents.described}
        grouped = any("group" in table.roles for _, table in contents.tables) or bool(contents.groups_by_name)
        paths = [layouts.bare(self._path(source)) for source in sources if source.name not in contents.listed]
        if paths or grouped:
            return layouts.guess(paths, ids, with_group=not grouped)
        unlabelled = not ids and not any(labels.of_folder(source.name) for source in contents.timelines)
        return layouts.guess_folders([self._path(source) for source in sources or contents.timelines * unlabelled])
