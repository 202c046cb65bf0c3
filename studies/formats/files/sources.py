"""The files of an import, with zips opened. Nothing is ever written under a name that came with the upload."""

import codecs
import io
import posixpath
import shutil
import struct
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO

import chardet

from studies.formats import limits, values
from studies.formats.files.seekable import Seekable
from studies.formats.limits import Allowance
from studies.formats.records import Problem, Unreadable

ROOT = "/./"  # in a name, marks the folder below which a layout applies
DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, RuntimeError, OverflowError)
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "icon\r"}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "mac-roman", "cp1251"]
_BLOCK = 1 << 16
_MOST_COMPRESSION = 200  # prose packs to about a third


@dataclass(frozen=True)
class Source:
    path: str
    size: int
    open: Callable[[], IO[bytes]]

    @cached_property
    def name(self) -> str:
        printable = self.path.encode(errors="replace").decode().replace("\0", "?")
        return unicodedata.normalize("NFC", posixpath.normpath(printable))

    @cached_property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()

    @cached_property
    def stem(self) -> str:
        return posixpath.splitext(posixpath.basename(self.name))[0]

    @cached_property
    def below(self) -> list[str]:
        """Its path without the extension: below its root, and then with more and more of the folders above."""
        parts = [part.removesuffix(".zip") for part in [*self.name.split("/")[:-1], self.stem]]
        least = posixpath.normpath(self.path.rpartition(ROOT)[2]).count("/") + 1
        return ["/".join(parts[-count:]) for count in range(min(least, len(parts)), len(parts) + 1)]

    @cached_property
    def encoding(self) -> str:
        """Told from the first block that is not plain ASCII."""
        with self.open() as file:
            while (block := file.read(_BLOCK)) and block.isascii() and block.count(b"\0") < 3:
                pass
        if not block:
            return "utf-8-sig"
        # CHAT's marks for times would make it look binary.
        name = chardet.detect(block.replace(b"\x15", b" "), include_encodings=_ENCODINGS)["encoding"]
        if not name:
            raise Unreadable("this is not a text file. Check its extension, or save it again as UTF-8.")
        return "utf-8-sig" if name == "utf-8" else codecs.lookup(name).name

    def lines(self) -> IO[str]:
        errors = "replace" if self.encoding.startswith("utf-16") else "surrogateescape"
        return io.TextIOWrapper(self.open(), self.encoding, errors)

    def text(self) -> str:
        self.within(limits.TRANSCRIPT_BYTES)
        with self.lines() as file:
            return values.plain_spaces(file.read())

    def bytes(self, limit: int = limits.TRANSCRIPT_BYTES) -> bytes:
        self.within(limit)
        with self.open() as file:
            return file.read()

    def within(self, limit: int) -> None:
        if self.size > limit:
            raise Unreadable(f"a file of this kind may have {limits.in_words(limit)} at most. Split it.")


class _Window(Seekable):
    def __init__(self, whole: IO[bytes], offset: int, size: int) -> None:
        super().__init__(size)
        self._whole, self._offset = whole, offset

    def fetch(self, position: int, most: int) -> bytes:
        self._whole.seek(self._offset + position)
        return self._whole.read(most)


def window(whole: IO[bytes], offset: int, size: int, buffer: int = _BLOCK) -> IO[bytes]:
    """A stretch of a longer file, read as a file of its own."""
    return io.BufferedReader(_Window(whole, offset, size), min(max(size, 1), buffer))


def is_clutter(path: str) -> bool:
    """What operating systems and editors leave beside people's files."""
    parts = [part for part in path.rpartition(ROOT)[2].split("/") if part not in (".", "..")]
    return any(part.casefold() in _CLUTTER or part.startswith((".", "~$")) for part in parts)


def rooted(paths: list[str]) -> list[str]:
    """If all folders lie in one, that one is the root."""
    tops = {path.partition("/")[0] for path in paths if "/" in path and not is_clutter(path)}
    return [path.replace("/", ROOT, 1) for path in paths] if len(tops) == 1 else paths


class Unpacking:
    """Puts each zip's members in its place, within the limits for the whole import."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.files = Allowance(
            limits.FILES, f"An import may hold {limits.FILES:,} files at most. Send them in several."
        )
        most = limits.in_words(limits.UNPACKED_BYTES)
        self.bytes = Allowance(limits.UNPACKED_BYTES, f"An import may unpack to {most} at most. Send several.")

    def __call__(self, sources: Iterable[Source], depth: int = 0) -> Iterator[Source | Problem]:
        sources = [source for source in sources if not is_clutter(source.path)]
        self.files.spend(len(sources))
        self.bytes.spend(sum(source.size for source in sources))
        for source in sources:
            try:
                if depth:
                    _verify(source)
                if source.suffix != ".zip":
                    yield source
                elif depth > 1:
                    yield Problem(source.name, None, "zips may lie two deep at most. Unpack this one.")
                else:
                    yield from self._members(source, depth)
            except DAMAGED_ZIP:
                yield Problem(source.name, None, "it is damaged, or has a password. Zip it again, without one.")

    def _members(self, source: Source, depth: int) -> Iterator[Source | Problem]:
        file = self.stack.enter_context(source.open())
        if depth:  # seeking in a packed member would unpack it again each time
            packed, file = file, self.stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(packed, file)
        archive = zipfile.ZipFile(file)
        members = []
        for info in archive.infolist():
            if not (path := _member_path(info)).endswith("/"):
                if fault := _fault(info, path):
                    yield Problem(f"{source.name}/{path}", None, fault)
                else:
                    members.append((posixpath.normpath(path), info))
        if not archive.infolist():
            yield Problem(source.name, None, "the zip is empty. Zip the files again.")
        paths = (path if ROOT in path else f"./{path}" for path in rooted([path for path, _ in members]))
        inside = (
            Source(f"{source.name}/{path}", info.file_size, partial(archive.open, info))
            for path, (_, info) in zip(paths, members, strict=True)
        )
        yield from self(sorted(inside, key=lambda member: member.name), depth + 1)


def _member_path(info: zipfile.ZipInfo) -> str:
    path = info.filename
    if not info.flag_bits & 0x800 and not path.isascii():  # macOS writes UTF-8 and does not say so
        retried = path.encode("cp437", "replace").decode(errors="replace")
        path = path if "\ufffd" in retried else retried
    return path.replace("\\", "/")


def _fault(info: zipfile.ZipInfo, path: str) -> str:
    if path.startswith("/") or ".." in path.split("/") or (info.external_attr >> 28) == 0xA:
        return "it is a link, or its path leads out of the zip. Zip the file itself."
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or info.header_offset < 0:
        return "it is packed by an unusual method. Zip it again with the ordinary one (Deflate)."
    if info.file_size > max(limits.TRANSCRIPT_BYTES, _MOST_COMPRESSION * info.compress_size):
        return f"it unpacks to more than {_MOST_COMPRESSION} times its size. Upload it without zipping."
    return ""


def _verify(member: Source) -> None:
    """Damage shows now, and not halfway through a table."""
    with member.open() as file:
        while file.read(_BLOCK):
            pass
