"""How much one import may hold. docs/importing.md states each of these."""

UPLOAD_BYTES = 20 * 10**9
UNPACKED_BYTES = 50 * 10**9
FILES = 100_000
TABLE_BYTES = 5 * 10**9  # delimited text and JSON Lines, which are read a row at a time
WORKBOOK_BYTES = 10**9  # unpacked
WORKBOOK_CELLS = 30_000_000
TRANSCRIPT_BYTES = 50 * 10**6  # and whatever else is read whole
COLUMNS = 10_000
LONGEST_TEXT = 1_000_000
LONGEST_NAME = 200


def in_words(size: int) -> str:
    return f"{size / 10**9:g} GB" if size >= 10**9 else f"{size / 10**6:g} MB"
