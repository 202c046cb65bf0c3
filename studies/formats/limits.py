"""How much one import may hold. docs/formats.md states each of these."""

UPLOAD_BYTES = 20 * 10**9
UNPACKED_BYTES = 50 * 10**9
FILES = 100_000
TABLE_BYTES = 5 * 10**9  # delimited text and JSON Lines, which are read a row at a time
# These are held in memory, so they count for the whole import.
WORKBOOK_BYTES = 300 * 10**6  # unpacked
WORKBOOK_CELLS = 10_000_000
PARTICIPANT_VALUES = 4_000_000
VALUES_OF_A_ROW = 20  # a participant takes as much memory as this many of their values
TRANSCRIPT_BYTES = 50 * 10**6  # and whatever else is read whole
COLUMNS = 10_000
LONGEST_TEXT = 1_000_000
LONGEST_NAME = 200


class TooMuch(Exception):
    """The whole import is beyond a limit."""


class Allowance:
    def __init__(self, most: int, refusal: str) -> None:
        self._left, self._refusal = most, refusal

    def spend(self, amount: int) -> None:
        self._left -= amount
        if self._left < 0:
            raise TooMuch(self._refusal)


def in_words(size: int) -> str:
    return f"{size / 10**9:g} GB" if size >= 10**9 else f"{size / 10**6:g} MB"
