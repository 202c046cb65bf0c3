"""The files that a command is pointed at."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from loquela.errors import UserError
from studies.formats.files import recordings
from studies.formats.files.sources import ROOT, Source, is_clutter
from studies.formats.reading import Reading
from studies.formats.tables import grids
from studies.formats.values.mapping import Mapping
from studies.importing.staging import check_size


def collect(paths: list[Path], tables: list[Path], mapping: Mapping) -> tuple[list[Source], Mapping]:
    """Every file of these paths, the participants `tables`, and the recordings that tables name."""
    for path in (*paths, *tables):
        if not path.is_file() and (path in tables or not path.is_dir()):
            raise UserError(f"{path} is not a file{'' if path in tables else ' or a folder'}.")
    given = {path: Path(os.path.abspath(path)) for path in (*paths, *tables)}  # noqa: PTH100 (links keep their names)
    base = Path(os.path.commonpath([given[path].parent for path in paths or tables]))
    by_path: dict[Path, Source] = {}
    for path in paths:
        name = given[path].relative_to(base).as_posix()
        for file in _walk(given[path]) if path.is_dir() else [given[path]]:
            below = file.relative_to(given[path]).as_posix() if path.is_dir() else file.name
            folder = name if path.is_dir() else posixpath.dirname(name)
            by_path.setdefault(file, _source(f"{folder or '.'}{ROOT}{below}", file))
            check_size(len(by_path), 0)
    for table in tables:
        by_path.setdefault(given[table], _source(table.name, table))
    mapping = replace(mapping, participants=[by_path[given[table]].name for table in tables])
    with Reading(
        [source for source in by_path.values() if source.suffix in {*grids.SUFFIXES, ".txt"}], mapping
    ) as read:
        for name in dict.fromkeys(read.named_recordings()):
            file = Path(os.path.normpath(base / name))
            if file not in by_path and file.suffix.lower() in recordings.SUFFIXES and os.path.isfile(file):  # noqa: PTH113
                by_path[file] = _source(name, file)
    check_size(len(by_path), sum(source.size for source in by_path.values()))
    return list(by_path.values()), mapping


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename} cannot be read: {error.strerror}.")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        yield from (Path(parent, name) for name in sorted(files) if not is_clutter(name))


def _source(name: str, file: Path) -> Source:
    if not file.is_file() or not os.access(file, os.R_OK):
        raise UserError(f"{file} cannot be read. Check its permissions, or move it out of the folder.")
    return Source(name, file.stat().st_size, lambda: file.open("rb"))
