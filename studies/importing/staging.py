"""An import's files wait in the store as one encrypted run of bytes, however many they are."""

import io
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import IO, Any

from loquela.errors import UserError
from studies.formats import limits
from studies.formats.files.sources import ROOT, Source, window
from studies.formats.reading import Reading
from studies.formats.records import Problem
from studies.formats.tables import grids
from studies.formats.values import fold, ids
from studies.importing.options import Options
from studies.models import Import, Participant, Upload
from studies.models.people import Alias
from studies.participants import identity

MOST_NAMED = 3


def check_size(files: int, size: int) -> None:
    if files > limits.FILES:
        raise UserError(f"An import may hold {limits.FILES:,} files at most. Send them in several.")
    if size > limits.UPLOAD_BYTES:
        raise UserError(
            f"An import may hold {limits.in_words(limits.UPLOAD_BYTES)} at most. Send the files in several."
        )


class _Joined(io.RawIOBase):
    def __init__(self, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        self._files = iter(files)
        self._current: IO[bytes] | None = None
        self._position = 0
        self.parts: list[list[Any]] = []

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (part := self._current.read(len(buffer)) if self._current is not None else b""):
            path, self._current = next(self._files, ("", None))
            if self._current is None:
                return 0
            self.parts.append([path.encode(errors="replace").decode(), self._position, 0])
        buffer[: len(part)] = part
        self._position += len(part)
        self.parts[-1][2] += len(part)
        check_size(len(self.parts), self._position)
        return len(part)


def stage(batch: Import, files: Iterable[tuple[str, IO[bytes]]]) -> None:
    upload, joined = Upload.objects.create(batch=batch), _Joined(files)
    try:
        upload.write(io.BufferedReader(joined))
    except OSError as error:
        raise UserError(f"The files could not be stored: {error.strerror}. Nothing was imported.") from error
    upload.parts = joined.parts
    upload.save(update_fields=["size", "parts"])
    batch.file_names = _first_names([path for path, *_ in joined.parts])
    batch.save(update_fields=["file_names"])


def _first_names(paths: list[str]) -> list[str]:
    """What was chosen: folders and tables first, and loose transcripts by name only if there are few."""
    chosen = dict.fromkeys(map(_chosen, paths))
    ordered = sorted(chosen, key=lambda name: not name.lower().endswith(("/", ".zip", *grids.SUFFIXES)))
    return ordered if len(ordered) <= MOST_NAMED else [*ordered[:2], f"{len(ordered) - 2:,} more"]


def _chosen(path: str) -> str:
    folder, _, below = path.rpartition(ROOT)
    if "/" in below:
        return f"{posixpath.basename(folder.strip('.')) or below.partition('/')[0]}/"
    return below


@contextmanager
def reading(batch: Import) -> Iterator[Reading]:
    options = Options.load(batch.options)
    upload = batch.uploads.first()
    if upload is None:
        raise UserError("The uploaded files are no longer here. Upload them again.")
    with ExitStack() as stack:
        whole = stack.enter_context(upload.open())
        sources = [Source(path, size, partial(window, whole, offset, size)) for path, offset, size in upload.parts]
        knows = partial(identity.is_known, batch.study, options.sites)
        yield stack.enter_context(Reading(sources, options.mapping, options.remembered, knows))


def holds(batch: Import, participant: Participant) -> bool:
    """Whether an unfinished import has this person in a file's name, in a record, or in a row that cannot be read."""
    if participant.batch_id == batch.pk or participant.pk in batch.changes.get("people", ()):
        return True
    if not batch.uploads.exists():
        return False
    records: list[Participant | Alias] = [participant, *participant.aliases.all()]
    wanted, chosen_site = {ids.canonical(each.local_id) for each in records}, batch.site.name if batch.site else ""
    their_site = {"", *(fold(each.site.name) for each in records)}
    with reading(batch) as files:
        unread: dict[str, set[int | None]] = defaultdict(set)
        for item in chain(files.contents.problems, files.contents.details, files.samples()):
            if isinstance(item, Problem):
                unread[item.file].add(item.line)
            elif ids.canonical(item.participant) in wanted and fold(item.site or chosen_site) in their_site:
                return True
        for name, lines in unread.items():
            if any(ids.is_within(each.local_id, name) for each in records):
                return True
            if any(ids.canonical(cell) in wanted for cell in files.cells(name, lines)):
                return True
    return False
