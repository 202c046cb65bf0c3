"""Doubts about an import as a whole. Each is asked once, however many rows it touches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from studies.corrections.names import Names
from studies.corrections.typos import is_typo
from studies.formats.records import Problem, quoted
from studies.importing.surveying.people import Person

FEWEST_LOST_ROWS, SMALLEST_GROUP = 10, 3  # a handful of bad rows is plain from the list of problems
_MOST_NAMES = 200  # compared in pairs


def ask_whose_groups_count(people: list[Person]) -> None:
    disputed = [person for person in people if person.dispute and not person.conflict]
    disputes = [person.dispute for person in disputed if person.dispute]
    if not disputes:
        return
    in_files, in_table = (_listing(each[side].name for each in disputes) for side in (0, 1))
    who = f"{len(disputes):,} participants are" if len(disputes) > 1 else "this participant is"
    question = (
        f"{who} in two groups: {in_files} by their samples' files or folders, and {in_table} by "
        f"{disputes[0][1].file}. Say which counts (--groups-from files, or --groups-from table)."
    )
    for person in disputed:
        person.ask(question)


def ask_about_typos(people: list[Person], names: Names, meant: set[str]) -> None:
    """A new group or site that is one slip away from a commoner one. The names that are `meant` pass."""
    for kind in ("group", "site"):
        members = defaultdict(list)
        for person in people:
            for name in {person.site} if kind == "site" else {each.group for each in person.occasions.values()}:
                members[name].append(person)
        held = [row.name for row in names.rows[kind].values()]
        for name in [name for name in members if name and name not in held and name not in meant][:_MOST_NAMES]:
            commoner = [other for other in members if len(members[other]) > 2 * len(members[name])]
            near = next((other for other in [*held, *commoner] if is_typo(name, other)), "")
            if near and (near in commoner or not any(_stored(p, kind, names) == near for p in members[name])):
                for person in members[name]:
                    person.ask(
                        f"the {kind} {quoted(name)} looks like a slip for {quoted(near)}. Correct it, or say what it "
                        f"means in the mapping (--value '{kind}:{name}={near}'). If it is another {kind}, add it first "
                        f"under Settings (--value '{kind}:{name}={name}')."
                    )


def near_misses(kind: str, given: Iterable[str], held: Iterable[str]) -> Iterator[Problem]:
    """Notices for the stories, visits or genders that are new, and one slip away from another."""
    counts, known = Counter(filter(None, given)), list(held)
    for name, _ in counts.most_common(_MOST_NAMES):
        if name not in known:
            if near := next((other for other in known if is_typo(name, other)), ""):
                message = f"The {kind} {quoted(name)} is new, and is spelled nearly as {quoted(near)}."
                yield Problem("", None, f"{message} If they are the same, correct the file or merge them.", notice=True)
            known.append(name)


def reason_to_stop(kept: list[Person], lost: list[Person], lost_rows: int, lost_groups: Counter[str]) -> str:
    """Why the rest should not be stored unasked. The last two count the rows that never became a person's."""
    kept_rows = sum(person.rows or 1 for person in kept)
    lost_rows += sum(person.rows or 1 for person in lost)
    sizes = lost_groups + Counter(person.group for person in lost if person.group)
    present = {occasion.group for person in kept for occasion in person.occasions.values()}
    groups = [name for name, size in sizes.items() if size >= SMALLEST_GROUP and name not in present]
    if kept and groups:
        loss = f"everyone in the group {_listing(groups)}"
    elif kept and lost_rows > max(kept_rows, FEWEST_LOST_ROWS - 1):
        loss = f"{lost_rows:,} of {lost_rows + kept_rows:,} rows or files"
    else:
        return ""
    return f"Nothing is stored, because {loss} would be left out. Settle the problems, or ask for the rest (--partial)."


def _stored(person: Person, kind: str, names: Names) -> str:
    return names.by_number[kind][getattr(person.existing, f"{kind}_id")] if person.existing else ""


def _listing(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    return " or ".join(map(quoted, distinct[:6])) + (" and others" if len(distinct) > 6 else "")
