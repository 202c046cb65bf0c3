"""The type and the level of an import's further columns."""

import math
from dataclasses import dataclass, field

from studies.corrections.names import Names
from studies.formats import values
from studies.formats.values import fold
from studies.models import Covariate

Level = Covariate.Level
_MISSING_CODES = {-88, -99, -888, -999, -9999, 888, 999, 9999, 99999}
_MISSING_WORDS = {"unknown", "missing", "refused", "not done", "nd", "n/d", "none", "desconocido", "#div/0!", "#value!"}
_MOST_CATEGORIES = 1000


@dataclass
class Column:
    name: str
    known: Covariate | None
    level: str = Level.PARTICIPANT
    numbers: int = 0
    words: int = 0
    low: float = math.inf
    high: float = -math.inf
    spellings: dict[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return fold(self.name)

    def count(self, raw: str) -> None:
        if (number := values.number(raw)) is None:
            self.words += fold(raw) not in _MISSING_WORDS
            if len(self.spellings) < _MOST_CATEGORIES:
                self.spellings.setdefault(fold(raw), raw)
        else:
            self.numbers += 1
            if number not in _MISSING_CODES:
                self.low, self.high = min(self.low, number), max(self.high, number)

    def varies_by(self, level: str) -> None:
        self.level = max(self.level, level, key=Level.values.index)

    @property
    def numeric(self) -> bool:
        """A few words among numbers are strays."""
        if self.known:
            return self.known.numeric
        return self.numbers > self.words and self.words <= max(1, self.numbers / 4)

    def typed(self, raw: str) -> float | str | None:
        """None for a stray word, and for a code such as 999 that lies far outside the other numbers."""
        if not self.numeric:
            return self.spellings.get(fold(raw), raw)
        number = values.number(raw)
        if number in _MISSING_CODES and number and (self.high < number / 2 if number > 0 else self.low > number / 2):
            return None
        return number


class Covariates(dict[str, Column]):
    """By folded name."""

    def __init__(self, names: Names) -> None:
        self._names = names

    def column(self, header: str) -> Column:
        name = self._names.spelled("covariate", header)
        if fold(name) not in self:
            known = self._names.find("covariate", name)
            self[fold(name)] = Column(name, known, known.level) if known else Column(name, None)
        return self[fold(name)]

    def typed(self, raw: dict[str, str], level: str = "") -> dict[str, float | str]:
        """Those of one `level`, or all."""
        columns = [(self.column(name), value) for name, value in raw.items()]
        typed = {column.name: column.typed(value) for column, value in columns if level in ("", column.level)}
        return {name: value for name, value in typed.items() if value is not None}


def same(first: object, second: object) -> bool:
    if first == second:
        return True
    one, other = values.number(str(first)), values.number(str(second))
    return one == other if one is not None else fold(str(first)) == fold(str(second))
