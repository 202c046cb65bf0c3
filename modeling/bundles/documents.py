"""What model files, protocols and summaries share: plain JSON that says what it is, with a checksum. Free of Django."""

import hashlib
import json
from pathlib import Path
from typing import IO, Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from loquela.errors import UserError
from modeling.records.estimate import Estimate

_PRINTABLE = r"^[^\x00-\x08\x0b-\x1f\x7f-\x9f]*$"  # these reach terminals and the database
Name = Annotated[str, Field(max_length=500, pattern=_PRINTABLE)]
Text = Annotated[str, Field(max_length=5000, pattern=_PRINTABLE)]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Count = Annotated[int, Field(ge=0, le=10**9)]
KINDS = {"model": "a model file", "protocol": "a protocol", "summary": "a site's summary"}
_UNREADABLE = (ValueError, RecursionError, KeyError, TypeError)


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Interval(Record):
    """A value with its 95% interval."""

    value: float = Field(ge=-1e12, le=1e12)
    low: float = Field(ge=-1e12, le=1e12)
    high: float = Field(ge=-1e12, le=1e12)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.low <= self.value <= self.high:
            raise ValueError("the value lies outside its interval")
        return self

    @classmethod
    def of(cls, estimate: Estimate) -> Self | None:
        return None if estimate["value"] is None else cls(**estimate)

    @property
    def estimate(self) -> Estimate:
        return Estimate(value=self.value, low=self.low, high=self.high)


def intervals(estimates: dict[str, Estimate]) -> dict[str, Interval]:
    """Those that could be estimated."""
    return {name: interval for name, estimate in estimates.items() if (interval := Interval.of(estimate))}


class Document(Record):
    KIND: ClassVar[str]
    FORMAT: ClassVar[int] = 1
    LARGEST: ClassVar[int] = 50 * 10**6  # bytes

    @property
    def digest(self) -> str:
        return checksum(self.model_dump(mode="json"))

    def written(self) -> bytes:
        content = self.model_dump(mode="json")
        envelope = {"loquela": self.KIND, "format": self.FORMAT, "sha256": checksum(content), "content": content}
        return (_laid_out(envelope) + "\n").encode()

    @classmethod
    def read(cls, file: IO[bytes], name: str = "This file") -> Self:
        written = file.read(cls.LARGEST + 1)
        if len(written) > cls.LARGEST:
            raise UserError(f"{name} is too large: {KINDS[cls.KIND]} may have {cls.LARGEST // 10**6} MB at most.")
        content = cls._content(written, name)
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ascii(".".join(map(str, first["loc"]))[:100])
            raise UserError(f"{name} is damaged at {place}. Ask its sender for it again.") from None

    @classmethod
    def open(cls, path: Path) -> Self:
        if not path.is_file():
            raise UserError(f"{path} is not a file.")
        with path.open("rb") as file:
            return cls.read(file, path.name)

    @staticmethod
    def kind_of(written: bytes) -> Any:
        """What a file says that it is, if it can be read at all."""
        try:
            return json.loads(written)["loquela"]
        except _UNREADABLE:
            return None

    @classmethod
    def _content(cls, written: bytes, name: str) -> Any:
        try:
            envelope = json.loads(written)
            kind, version, content = envelope["loquela"], envelope["format"], envelope.get("content")
            what, is_later, actual = KINDS[kind], version > cls.FORMAT, checksum(content)
        except _UNREADABLE:
            raise UserError(
                f"{name} is damaged, or is not {KINDS[cls.KIND]} of Loquela's. Ask its sender for it again."
            ) from None
        if kind != cls.KIND:
            raise UserError(f"{name} is {what}, and {KINDS[cls.KIND]} is needed here.")
        if is_later:
            raise UserError(f"{name} has a later format than this installation can read. Upgrade Loquela.")
        if version != cls.FORMAT or envelope.get("sha256") != actual:
            raise UserError(f"{name} is damaged: it has changed since it was written. Ask its sender for it again.")
        return content


def checksum(content: Any) -> str:
    """Of the values, so that other line endings or spacing do no harm. It shows accidents, and is no signature."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _laid_out(value: Any, indent: str = "") -> str:
    """Indented for reading, with each list of numbers or words on one line."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        entries = (f"{inner}{_laid_out(key)}: {_laid_out(each, inner)}" for key, each in value.items())
        return "{\n" + ",\n".join(entries) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(inner + _laid_out(each, inner) for each in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)
