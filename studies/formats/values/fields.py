"""Put typed values into a record, whether they come from a cell, a header or a path."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from language.catalogue import LanguageError, code_of
from studies.formats import values
from studies.formats.records import Record, Unreadable, quoted
from studies.formats.values import columns, dates, fold
from studies.formats.values.mapping import Mapping, Understanding

CODED = ("group", "gender", "site", "visit", "story", "split")  # the preview lists their values
_PARSERS: dict[str, Callable[[str], Any]] = {
    "group": values.without_period,
    "visit": values.without_period,
    "gender": values.gender,
    "order": values.order,
    "split": values.split,
    "language": code_of,
    "interviewer": values.interviewer_code,
}


class Fields:
    def __init__(
        self, mapping: Mapping, understood: Understanding, date_order: str = "", codes: dict[str, Any] | None = None
    ) -> None:
        """`date_order` and `codes` are what the file itself shows. The mapping overrides them."""
        self.mapping, self.understood = mapping, understood
        self.date_order = mapping.date_order or date_order
        self._codes = codes or {}
        self._meanings: dict[str, dict[str, str]] = {}
        self._recodes_dates = bool(mapping.meanings("date"))
        self.read = lru_cache(maxsize=2048)(self._read)

    def assign(self, record: Record, role: str, raw: str, header: str = "") -> None:
        if role == "participant":
            record.participant = self.read(role, raw)
        elif role == "date" and (moment := dates.standard(raw)) and not self._recodes_dates:
            record.date = moment  # each post has its own, so the cache cannot help
        elif role == columns.IGNORE or self._is_missing(header if role == columns.COVARIATE else role, raw):
            return
        elif role == columns.IDENTIFIER:
            record.names.append(" ".join(values.text(raw).split()))
        elif role == columns.COVARIATE:
            if not self._is_missing(header, meant := self._meaning(header, raw)):
                record.covariates[header] = values.text(meant)
        elif role == "age" and (unit := columns.age_unit(header)) and values.number(self._meaning(role, raw)):
            self.assign(record, role, f"{raw} {unit}")
        elif (value := self.read(role, raw)) is not None:
            setattr(record, role, value)
            if role == "interviewer" and len(raw) > 2 and not any(map(str.isdigit, raw)):
                record.names.append(values.name(raw))
        elif role == "age" and self._meaning(role, raw):
            record.notices.append(f"the age {quoted(raw)} is no number of years from 0 to 125, and was left empty.")

    def _is_missing(self, name: str, raw: str) -> bool:
        """A code that the file itself explains is a value, as "-" is beside "+"."""
        return values.is_missing(raw) and not self._codes.get(name, {}).get(fold(raw))

    def _meaning(self, name: str, raw: str) -> str:
        if name not in self._meanings:
            self._meanings[name] = self.mapping.meanings(name)
        said, shown = self._meanings[name], self._codes.get(name)
        if not said and not shown:
            return raw
        decoded = shown.get(fold(raw), raw) if shown else raw
        return said.get(fold(raw), said.get(fold(decoded), decoded))

    def _read(self, name: str, raw: str) -> Any:
        raw = values.whole(values.name(raw))
        meant, value = self._meaning(name, raw), None
        if name == "participant":
            return "" if values.is_missing(meant) else meant
        try:
            value = "" if self._is_missing(name, meant) else self._parse(name, values.name(meant))
        except LanguageError as error:
            raise Unreadable(str(error)) from None
        finally:
            if name in CODED:
                self.understood.saw(name, raw, value)
        return None if value == "" else value

    def _parse(self, name: str, value: str) -> Any:
        if name in ("date", "birth"):
            self.understood.numeric_dates |= bool(dates.NUMERIC.search(value))
            return dates.read(value, self.date_order)
        return values.age(value) if name == "age" else _PARSERS.get(name, str)(value)
