"""Whatever a file holds, it gives records that can be stored or a problem that names it."""

import io
import zipfile

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.studies.formats.files import OTHERS, TRANSCRIPTS, as_bytes, read, zipped

FILES = TRANSCRIPTS | OTHERS
BESIDE = {
    "truth.txt": {"pan.xml": FILES["pan.xml"]},
    "labels.txt": {"erisk.xml": FILES["erisk.xml"]},
    "dictionary.csv": {"data.csv": "nr,q1\n5,0\n"},
    "list.csv": {"a/take.txt": "One."},
}
_MARKUP = [*'\n\t\r"<>[](){}:;,|@*%&+-$=/\\0 \x15\0é', "-->", "1e999", "9" * 30, "\\ud800", "null", "<v ", "[/]", "NA"]
_PIECES = st.one_of(st.sampled_from([piece.encode() for piece in _MARKUP]), st.binary(max_size=6))


@st.composite
def damaged(draw, content):
    """Random bytes seldom get past a reader's first line, so most examples are a good file with a few edits."""
    if draw(st.integers(0, 9)) == 9:
        return draw(st.binary(max_size=200))
    for _ in range(draw(st.integers(1, 5))):
        start = draw(st.integers(0, len(content)))
        content = content[:start] + draw(_PIECES) + content[start + draw(st.sampled_from([0, 1, 1, 2, 5, 30, 10**6])) :]
    return content


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_any_bytes_give_records_or_a_located_problem(name, data):
    beside = BESIDE.get(name, {})
    content = as_bytes(FILES[name])
    if name.endswith((".docx", ".xlsx", ".ods")) and data.draw(st.booleans()):  # or the zip's checksum would stop all
        package = zipfile.ZipFile(io.BytesIO(content))
        parts = {part: package.read(part) for part in package.namelist()}
        main = next(part for part in parts if part.endswith(("document.xml", "sheet1.xml", "content.xml")))
        content = zipped(parts | {main: data.draw(damaged(parts[main]))})
    else:
        content = data.draw(damaged(content))
    records, problems = read({name: content} | beside)
    assert records or problems or name.endswith(".zip")
    for problem in problems:
        assert problem.notice or problem.file.startswith((name, *beside))
        assert msgpack.packb(str(problem))
    for record in records:
        assert record.participant
        assert msgpack.packb([record.text, record.names, record.covariates, [vars(turn) for turn in record.turns]])
        assert not record.turns or sum(turn.own for turn in record.turns) == len(record.text.split("\n"))
