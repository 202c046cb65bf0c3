"""Lines such as "Diagnosis: AD" at the top are facts, as is a title or any other `Key: value` among them."""

from collections import Counter

from studies.formats.transcripts import speakers
from studies.formats.transcripts.typed import openings, stamps
from studies.formats.values import columns

MOST_LINES = 40


def split(lines: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """The header's facts, and the lines below it."""
    pairs = [_pair(line) for line in lines]
    keys = Counter(key for key, _ in pairs)
    facts: list[tuple[str, str]] = []
    people: list[tuple[str, str]] = []
    end = strays = 0
    for index, (line, (key, value)) in enumerate(zip(lines[:MOST_LINES], pairs, strict=False)):
        role = columns.role_of(key) if key and value else columns.COVARIATE
        is_code = role in ("participant", "interviewer") and " " not in value and any(map(str.isdigit, value))
        terse = 0 < len(value.split()) <= 4 and value[-1] not in ".?!,"
        if key and speakers.is_role(key) and not (is_code and terse and not stamps.leading(value)[0]):
            initials = value.isupper() and " " not in value
            if not (terse and (value.istitle() or initials)) or stamps.ANY.search(value):
                break
            # "Interviewer: Ana Ruiz" is of the header if it is a full name, or more of the header follows.
            people.append((key if role == "interviewer" else "name", value))
            if " " in value and (end or len(people) > 1):
                end, facts, people = index + 1, facts + people, []
        elif (
            role not in (columns.COVARIATE, "text", "speaker")
            and columns.key(key)
            and (keys[key] == 1 or terse)
            and (len(value.split()) <= 10 or role == columns.IGNORE)
        ):
            end, strays, facts, people = index + 1, 0, [*facts, *people, (key, value)], []
        elif terse and keys[key] == 1:
            end += end == index > 0
        elif (strays := strays + 1) > 2 or len(line) > 80 or (not key and line[-1] in ".?!"):
            break
    return facts, lines[end:]


def _pair(line: str) -> tuple[str, str]:
    match = openings.FORMS["colon"].match(line[: openings.LONGEST]) if ":" in line or "：" in line else None
    if not match or match["stamp"] or stamps.leading(line)[0]:
        return "", ""
    return match["label"].strip("*_ "), line[match.end() :].strip()
