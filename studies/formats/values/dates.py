"""Dates in any usual spelling."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

from studies.formats.records import Unreadable, quoted
from studies.formats.values import fold

NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([/. -])(\d{1,2})\2(\d{4}|\d{2})(?![\d:])")
_SERIAL = re.compile(r"\d{5}(?:\.\d+)?")  # days, as spreadsheets count them
_EPOCH = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?")
_YEARS = range(1880, 2201)
_ORDERS = {"dmy": "day first", "mdy": "month first"}


class _Words(parser.parserinfo):
    """English, Spanish and Portuguese."""

    JUMP = [*parser.parserinfo.JUMP, "de", "del", "o"]
    MONTHS = [
        (*english, *others.split())  # type: ignore[misc]
        for english, others in zip(
            parser.parserinfo.MONTHS,
            (
                *("ene enero janeiro", "fev febrero fevereiro", "marzo marco", "abr abril", "mai mayo maio"),
                *("junio junho", "julio julho", "ago agosto", "set septiembre setiembre setembro"),
                *("out octubre outubro", "noviembre novembro", "dic dez diciembre dezembro"),
            ),
            strict=True,
        )
    ]


_PARSER = parser.parser(_Words())


def order_of(typed: Iterable[str]) -> str:
    """ "dmy" or "mdy" if some of these dates can be read only that way, and none only the other."""
    orders = {_only_order(match) for value in typed if (match := NUMERIC.search(value))} - {""}
    return orders.pop() if len(orders) == 1 else ""


def standard(value: str) -> datetime | None:
    """If it is written year-month-day, as most exports do."""
    if value[4:5] != "-" or value[7:8] != "-":
        return None
    try:
        parsed = datetime.fromisoformat(value)
    except ValueError:
        return None
    return parsed if parsed.year in _YEARS else None


def read(value: str, order: str) -> datetime:
    numeric = NUMERIC.search(value)
    needed = _only_order(numeric) if numeric else ""
    if needed and order and needed != order:
        raise Unreadable(f"the date {quoted(value)} is not {_ORDERS[order]}. Correct it, or change the date order.")
    if numeric and not (order or needed) and int(numeric[1]) != int(numeric[3]):
        raise Unreadable(
            "dates such as 03/04/2021 could be day first or month first, and this file does not show which. "
            "Choose the date order (--date-order).",
            question=True,
        )
    try:
        parsed = _parse(value, day_first=bool(numeric) and (order or needed) == "dmy")
        if parsed and parsed.year in _YEARS and parsed.timestamp() is not None:
            return parsed
    except (ValueError, ArithmeticError):
        pass
    raise Unreadable(f"{quoted(value)} is not a full date. Write it as year-month-day, or leave it empty.")


def years_between(birth: datetime, then: datetime) -> float | None:
    """To a tenth, so that the age and the date do not give the birthday back."""
    years = (then.date() - birth.date()).days / 365.25
    years += 100 * (years < -1)  # a two-digit year that was put in the wrong century
    return int(years * 10 + 0.03) / 10 if 0 <= years <= 125 else None


def _only_order(numeric: re.Match[str]) -> str:
    first, second = int(numeric[1]), int(numeric[3])
    return "dmy" if first > 12 >= second else "mdy" if second > 12 >= first else ""


def _parse(value: str, *, day_first: bool) -> datetime | None:
    if parsed := standard(value):
        return parsed
    if _SERIAL.fullmatch(value):
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(value) * 86_400))
    if epoch := _EPOCH.fullmatch(value):
        return datetime.fromtimestamp(int(epoch[1]), UTC)
    if len(value) > 80 or (value.isdigit() and len(value) == 6):
        return None
    with warnings.catch_warnings(action="ignore"):  # of a time zone's name that it does not know
        # Whatever the value leaves out would come from the default, so two defaults expose it.
        first, second = (
            _PARSER.parse(fold(value).upper(), default=default, dayfirst=day_first)
            for default in (datetime(2000, 1, 1), datetime(2001, 3, 2))
        )
    return first if first == second else None
