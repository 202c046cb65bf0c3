"""Lines of text, cues or segments become turns with their speakers and times."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

from studies.formats.records import quoted
from studies.formats.transcripts import speakers
from studies.formats.transcripts.transcript import Line, Transcript, without_remarks
from studies.formats.transcripts.typed import openings, residue, stamps
from studies.formats.transcripts.typed.openings import Opening
from studies.formats.values import fold

_COUNTER = re.compile(r"\[?(\d{1,5})[.)\]]?(?:\s+|$)")
_INLINE_LABEL = re.compile(r"(?<=\s)((?:\[?[A-ZÀ-Þ]|\d)[\w’'\]]{0,30}(?: [A-ZÀ-Þ\d][\w’']{0,30}){0,2}): ")
_SETTLED = re.compile(r"[.?!…\])\"”#]$")


@dataclass
class _Row:
    text: str
    start: float | None = None
    end: float | None = None
    stamped: bool = False  # it has a time of its own, and so starts a line of the transcript
    opening: Opening | None = None


def read(lines: list[Line]) -> Transcript:
    """Lines of one cue have the same times. If the file says who speaks, their text is not searched for labels."""
    if any(line.speaker for line in lines):
        return Transcript(stamps.from_the_recording(_by_cue(lines)))
    lines = [part for line in lines for part in _parts(line) if part.text and not residue.is_signature(part.text)]
    if not (rows := _rows(lines)):
        return Transcript(lines, as_typed=lines)
    texts = [row.text for row in rows]
    cast = _open(rows)
    _lift_stamps_after_labels(rows)
    transcript = Transcript(as_typed=lines)
    in_cues = any(line.start is not None for line in lines)
    if cast or (_keeps_time(rows) and not in_cues):
        rows = _above_closing_lines(_below_heading(rows, transcript), cast, transcript)
        turns = _turns(rows, cast, transcript)
        transcript.lines = [replace(turn, text=_spoken(turn.text)) for turn in turns]
    else:
        turns = lines
        transcript.lines = _by_cue(lines) if in_cues else lines
    transcript.lines = stamps.from_the_recording(transcript.lines)
    hidden = residue.labels(texts) if sum(bool(row.opening) for row in rows) < len(rows) / 3 else ""
    transcript.doubt = hidden or residue.doubt(turns, cast) or residue.markup(lines)
    return transcript


def _parts(line: Line) -> list[Line]:
    return [replace(line, text=text.strip()) for text in line.text.split("\n")] if "\n" in line.text else [line]


def _by_cue(lines: list[Line]) -> list[Line]:
    cues: list[tuple[Line, list[str]]] = []
    for line in lines:
        if not cues or line.start is None or _place(line) != _place(cues[-1][0]):
            cues.append((line, []))
        cues[-1][1].append(line.text.strip().removeprefix("- ").removeprefix(">> "))
    return [replace(line, text=_spoken(" ".join(texts))) for line, texts in cues]


def _place(line: Line) -> tuple[str, float | None, float | None]:
    return line.speaker, line.start, line.end


def _rows(lines: list[Line]) -> list[_Row]:
    """Without the lines' numbers and leading stamps. A stamp on a line of its own goes to the next."""
    texts = _uncounted([line.text.strip() for line in lines])
    split = [stamps.leading(text) for text in texts]
    believed = stamps.believed([stamp for stamp, _ in split], share=0.25)
    rows: list[_Row] = []
    waiting = previous = None
    for line, text, (stamp, rest), is_time in zip(lines, texts, split, believed, strict=True):
        if stamp and (is_time or (":" in stamp.spelling and openings.of(rest, "colon"))):
            waiting, text = stamp, rest
        if text:
            new_cue = line.start is not None and (line.start, line.end) != previous
            times = waiting or line
            rows.append(_Row(text, times.start, times.end, stamped=bool(waiting) or new_cue))
            waiting, previous = None, (line.start, line.end)
    if waiting and rows and rows[-1].end is None:
        rows[-1].end = waiting.start
    return _apart(rows)


def _uncounted(texts: list[str]) -> list[str]:
    matches = [_COUNTER.match(text) for text in texts]
    numbers = [int(match[1]) for match in matches if match]
    rising = sum(earlier < later for earlier, later in pairwise(numbers))
    if len(numbers) < max(2, len(texts) / 4) or rising < 0.8 * (len(numbers) - 1):
        return texts
    return [text[match.end() :] if match else text for text, match in zip(texts, matches, strict=True)]


def _apart(rows: list[_Row]) -> list[_Row]:
    """Where line breaks were lost, turns follow each other within a line."""
    first = [openings.of(row.text, "colon") for row in rows]
    heads = Counter(fold(opening.label) for opening in first if opening)
    inner = [list(_INLINE_LABEL.finditer(opening.words)) if opening else [] for opening in first]
    counts = heads + Counter(fold(match[1].strip("[]")) for matches in inner for match in matches)
    parted = []
    for row, opening, matches in zip(rows, first, inner, strict=True):
        cuts = [0]
        for match in matches:
            assert opening
            label, cut = fold(match[1].strip("[]")), len(row.text) - len(opening.words) + match.start()
            settled = _SETTLED.search(row.text[max(cut - 5, 0) : cut].rstrip())
            likely = counts[label] > 1 or speakers.is_role(label) or (len(counts) == 2 and len(heads) == 1)
            quoted_by = row.text[max(cut - 20, 0) : cut].rstrip().rpartition(" ")[2] in openings.NARRATION
            regular = (label in heads or counts[label] > 2) and not quoted_by
            if openings.of(match[0], "colon") and (regular or (settled and likely)):
                cuts.append(cut)
        for start, end in pairwise([*cuts, len(row.text)]):
            part = replace(row, text=row.text[start:end].strip())
            parted.append(replace(part, start=None, stamped=False) if start and row.end is None else part)
    return parted


def _open(rows: list[_Row]) -> set[str]:
    """Gives each row that opens a turn its opening, and returns the speakers."""
    best: list[Opening | None] = []
    cast: set[str] = set()
    for form in openings.FORMS:
        candidates = [openings.of(row.text, form) for row in rows]
        timed = False
        if form == "colon":
            candidates = _without_words(candidates)
        if form == "stamp":
            believed = stamps.believed([opening.stamp if opening else None for opening in candidates], share=0)
            candidates = [opening if is_time else None for opening, is_time in zip(candidates, believed, strict=True)]
        if form == "alone":
            candidates, timed = _above_words(candidates, rows)
        labels = openings.cast(candidates, form, timed=timed)
        chosen = [opening if opening and fold(opening.label) in labels else None for opening in candidates]
        if sum(map(bool, chosen)) > sum(map(bool, best)):
            best, cast = chosen, labels
        if best and all(best):
            break
    for row, opening in zip(rows, best, strict=False):
        row.opening = opening or _in_another_form(row.text, cast)
        if row.opening:
            row.text = row.opening.words
            if stamp := row.opening.stamp:
                row.start, row.end, row.stamped = stamp.start, stamp.end, True
    return cast


def _without_words(candidates: list[Opening | None]) -> list[Opening | None]:
    """Where labels stand above their words, a colon among those words opens no turn."""
    present = [opening for opening in candidates if opening]
    if 2 * sum(not opening.words for opening in present) <= len(present):
        return candidates
    return [
        None if above and not above.words and opening and opening.words else opening
        for above, opening in zip([None, *candidates], candidates, strict=False)
    ]


def _above_words(candidates: list[Opening | None], rows: list[_Row]) -> tuple[list[Opening | None], bool]:
    """The labels that stand on a line of their own, and whether each has a stamp that its words lack."""
    pairs = list(zip(candidates, rows, [*rows[1:], _Row("", stamped=True)], strict=True))
    stamped = [opening if row.stamped and not below.stamped else None for opening, row, below in pairs]
    if sum(map(bool, stamped)) >= max(2, 0.8 * sum(row.stamped for row in rows)):
        return stamped, True
    counts = Counter(opening.label for opening in candidates if opening)
    kept: list[Opening | None] = []
    for opening, row, below in pairs:
        fills_its_cue = row.end is not None and below.stamped
        likely = opening and not fills_its_cue and (counts[opening.label] > 1 or speakers.is_role(opening.label))
        kept.append(opening if likely and not (kept and kept[-1]) else None)
    return kept, False


def _in_another_form(text: str, cast: set[str]) -> Opening | None:
    """A typist may set off a known speaker in another way now and then."""
    for form in openings.FORMS:
        if (opening := openings.of(text, form)) and form != "dot":
            label = fold(opening.label)
            if label in cast and (len(label) > 1 or form in ("colon", "tab")):
                return opening
            if form == "colon" and len(label) > 1 and speakers.is_role(label):
                return opening
    return None


def _lift_stamps_after_labels(rows: list[_Row]) -> None:
    """One that follows the label starts the turn, and one that ends the line ends it."""
    opened = [row for row in rows if row.opening]
    split = [stamps.leading(row.text) for row in opened]
    believed = stamps.believed([stamp for stamp, _ in split], share=0.7)
    for row, (stamp, rest), is_time in zip(opened, split, believed, strict=True):
        if stamp and is_time:
            if row.start is None:
                row.start, row.end, row.stamped = stamp.start, stamp.end, True
            elif row.end is None:
                row.end = stamp.start
            row.text = rest
    split = [stamps.trailing(row.text) for row in rows]
    believed = stamps.believed([stamp for stamp, _ in split], share=0.7 * (len(opened) or len(rows)) / (len(rows) or 1))
    for row, (stamp, rest), is_time in zip(rows, split, believed, strict=True):
        if stamp and is_time:
            row.text = rest
            if stamp.end is not None and row.start is None:
                row.start, row.end, row.stamped = stamp.start, stamp.end, True
            elif row.end is None:
                row.end = stamp.start


def _keeps_time(rows: list[_Row]) -> bool:
    """Without speakers, times must be those of a recording: a diary's 7:30 and a heading's 1.1 are text."""
    times = [time for row in rows for time in (row.start, row.end) if time is not None]
    return bool(times) and (any(row.end is not None for row in rows) or (len(times) > 1 and times[0] < 120))


def _below_heading(rows: list[_Row], transcript: Transcript) -> list[_Row]:
    counts = Counter(fold(row.opening.label) for row in rows if row.opening)
    regulars = {label for label, count in counts.items() if count > 1 or speakers.is_role(label)}
    if counts:
        wanted = regulars if len(regulars) > 1 else set(counts)
        first = next(n for n, row in enumerate(rows) if row.opening and fold(row.opening.label) in wanted)
    else:
        first = next((n for n, row in enumerate(rows[:8]) if row.stamped), 0)
    spoken = [
        row.start is not None or len(row.text.split()) > 25 or (not counts and row.text[-1] in ".?!")
        for row in rows[:first]
    ]
    if any(spoken):
        first = spoken.index(True)
    if any(row.text != "WEBVTT" for row in rows[:first]):
        transcript.notices.append("what stands above the first turn was taken for a heading, and left out.")
    return rows[first:]


def _above_closing_lines(rows: list[_Row], cast: set[str], transcript: Transcript) -> list[_Row]:
    """Without what a program adds below the last turn. Teams starts it with a name, in the language of its user."""
    for number in range(max(len(rows) - 3, 1), len(rows)):
        row = rows[number]
        if not rows[number - 1].text or any(later.opening or later.stamped for later in rows[number:]):
            continue
        named = any(fold(row.text).startswith(f"{label} ") for label in cast if len(label) > 2)
        if named and len(row.text.split()) < 12 and not _SETTLED.search(row.text):
            return rows[:number]
        if cast and residue.is_a_programs(row.text) and _SETTLED.search(rows[number - 1].text):
            transcript.notices.append(f"the closing line {quoted(row.text)} was taken for a program's, and left out.")
            return rows[:number]
    return rows


def _turns(rows: list[_Row], cast: set[str], transcript: Transcript) -> list[Line]:
    spelling: dict[str, str] = {}
    turns: list[Line] = []
    parts: list[list[str]] = []
    continues = _unlabelled_lines_continue(rows, cast)
    for row in rows:
        current = turns[-1] if turns else None
        if row.opening:
            speaker = spelling.setdefault(fold(row.opening.label), row.opening.label)
        elif current and not any(parts[-1]):  # the label stood on a line of its own
            speaker = current.speaker
            current.start = row.start if current.start is None else current.start
            row.stamped = False
        elif current and (continues or not (row.stamped or (len(cast) == 1 and _SETTLED.search(parts[-1][-1])))):
            speaker = current.speaker
        else:
            speaker = ""
        closed = current and not cast and current.start is None and current.end is not None
        if not current or row.opening or row.stamped or speaker != current.speaker or closed:
            turns.append(Line(speaker, "", row.start))
            parts.append([])
        parts[-1].append(row.text)
        turns[-1].end = row.end
    for turn, texts in zip(turns, parts, strict=True):
        turn.text = " ".join(filter(None, texts))
    counts = Counter(turn.speaker for turn in turns)
    strangers = [name for name in spelling.values() if counts[name] == 1 and not speakers.is_role(name)]
    if len(spelling) > 2 and strangers:
        transcript.notices.append(f"{quoted(strangers[0])} opens one line only, and was taken for a speaker.")
    _fill_times(turns)
    return turns


def _unlabelled_lines_continue(rows: list[_Row], cast: set[str]) -> bool:
    """Not if only one side has a label, nor if the file labels each cue, as Zoom does where it knows who speaks."""
    if len(cast) == 1:
        return speakers.is_participant(next(iter(cast)))
    cues = [row.opening and row.opening.label for row in rows if row.stamped]
    again = sum(bool(label) and label == following for label, following in pairwise(cues))
    return again <= cues.count(None)


def _fill_times(turns: list[Line]) -> None:
    """A turn lasts until the next, and where only ends are marked it starts with the end of the last."""
    if turns and turns[0].start is None and turns[0].end is not None:
        turns[0].start = 0.0
    for turn, following in pairwise(turns):
        if following.start is None and following.end is not None:
            following.start = turn.end
        if turn.end is None and turn.start is not None and (following.start or 0) > turn.start:
            turn.end = following.start


def _spoken(text: str) -> str:
    if "#" in text:  # other stamps among the words are in brackets, like any remark
        text = stamps.ANY.sub(lambda match: " " if match[0][0] == "#" else match[0], text)
    return without_remarks(text)
