"""What became, or would become, of each file and row."""

from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

from studies.formats.records import Problem, place
from studies.importing.surveying.changes import Change
from studies.importing.surveying.people import Person

MOST_PROBLEMS = 10_000
MOST_CHANGES = 500
MOST_FILES = 2_000


def listed(problem: Problem, participant: str = "", code: str = "") -> dict[str, Any]:
    """As a report holds it: with the site's id and the code of whom it is about, where those are known."""
    return asdict(problem) | {"participant": participant, "code": code}


def in_words(problem: dict[str, Any]) -> str:
    who = " ".join(filter(None, (problem["participant"], problem["code"] and f"({problem['code']})")))
    where = ", ".join(filter(None, (place(problem["file"], problem["line"]), who and f"participant {who}")))
    return f"{where}: {problem['message']}" if where else problem["message"]


def summary(report: dict[str, Any]) -> dict[str, Any]:
    """For the command and the API. Only an import that met changes speaks of them."""
    shown = {key: report[key] for key in ("participants", "samples", "groups", "problems")}
    if report.get("changes"):
        shown["changes"] = list(map(_plain, report["changes"]))
    return shown


def _plain(change: dict[str, Any]) -> dict[str, Any]:
    sides = {side: " ".join(words for _, words in change[side]) for side in ("old", "new")}
    return {key: value for key, value in change.items() if key != "key"} | sides


class Outcome:
    def __init__(self) -> None:
        self.problems: list[dict[str, Any]] = []
        self.unlisted = Counter[bool]()  # by whether they are notices
        # Each counts its samples (the new ones), repeats, changed, completed, rows, rejected and notices.
        self.files: dict[str, Counter[str]] = defaultdict(Counter)
        self.people: dict[int, Person] = {}  # who is new, or has a new sample
        self.updated = 0  # people of the study who gain details
        self.changes: list[Change] = []  # the first of them
        self.change_keys: dict[str, bool] = {}  # all of them, with whether each is applied
        self.asks: set[str] = set()  # the options that would make a difference
        self.stopped = ""  # why nothing is stored
        self._again: dict[tuple[str, str], list[int]] = {}
        self._listed = Counter[bool]()

    @property
    def lists_more_changes(self) -> bool:
        return len(self.changes) < MOST_CHANGES

    def note(self, problem: Problem, person: Person | None = None) -> None:
        """A notice is listed once for its file, and a question once for all files, however many rows raise it."""
        self.files[problem.file]["notices" if problem.notice else "rejected"] += 1
        # The readers' questions about one file may each need an answer of their own.
        key = ("" if problem.question and (person or problem.line is None) else problem.file, problem.message)
        if again := self._again.get(key):
            again[1] += 1
        elif self._listed[problem.notice] >= MOST_PROBLEMS:
            self.unlisted[problem.notice] += 1
        else:
            if problem.notice or problem.question:
                self._again[key] = [len(self.problems), 0]
            self._listed[problem.notice] += 1
            code = person.existing.code if person and person.existing else ""
            self.problems.append(listed(problem, person.local_id if person else "", code))

    def total(self, what: str) -> int:
        return sum(counts[what] for counts in self.files.values())

    def report(self, formats: dict[str, str], *, ended: bool) -> dict[str, Any]:
        """File names often hold ids, so an import that has `ended` names only the files that had a problem."""
        applied = sum(self.change_keys.values())
        report = {
            "participants": len(self.people),
            "samples": self.total("samples"),
            "groups": dict(Counter(name for person in self.people.values() if (name := _group(person)))),
            "repeats": self.total("repeats"),
            "completed": self.total("completed"),
            "updated": self.updated,
            "applied": applied,
            "unapplied": len(self.change_keys) - applied,
            "rejected": self.total("rejected"),
            "stopped": self.stopped,
            "problems": self._problems(),
            "changes": [asdict(change) for change in self.changes],
            **self._files(formats, every_file=not ended),
        }
        return report if ended else report | {"change_keys": list(self.change_keys), "asks": sorted(self.asks)}

    def _problems(self) -> list[dict[str, Any]]:
        problems = [problem.copy() for problem in self.problems]
        for index, more in self._again.values():
            if more:
                problems[index]["message"] += f" ({more:,} more like it.)"
        unapplied = [change for change in self.changes if not change.applied]
        for change in unapplied:
            message = f"{change.message}. The study's value stays, unless you apply the change (--replace)."
            problem = listed(Problem(change.file, change.line, message), change.participant, change.code)
            problems.append(problem | {"change": True})
        problems.sort(key=lambda problem: (problem["notice"], problem["file"], problem["line"] or 0))
        if more := list(self.change_keys.values()).count(False) - len(unapplied):
            problems.append(listed(Problem("", None, f"{more:,} more changes are left out.")) | {"change": True})
        for notice, count in self.unlisted.items():
            problems.append(listed(Problem("", None, f"{count:,} more {'notices' if notice else 'problems'}.", notice)))
        return [listed(Problem("", None, self.stopped, question=True)), *problems] if self.stopped else problems

    def _files(self, formats: dict[str, str], *, every_file: bool) -> dict[str, Any]:
        sheets = {name.rpartition(" [")[0] for name in formats if name.endswith("]")}
        files: list[dict[str, Any]] = [
            {"name": name, "format": kind, **self.files.get(name, {})}
            for name, kind in formats.items()
            if name not in sheets
        ]
        named = [file for file in files if every_file or file.get("rejected") or file.get("notices")]
        named.sort(key=lambda file: (not file.get("rejected"), not file.get("notices")))
        named, shown = named[:MOST_FILES], {file["name"] for file in named[:MOST_FILES]}
        others: dict[str, Counter[str]] = defaultdict(Counter)
        for file in (file for file in files if file["name"] not in shown):
            others[file["format"]].update(self.files.get(file["name"], {}), files=1)
        return {"files": named, "other_files": [{"format": kind, **counts} for kind, counts in others.items()]}


def _group(person: Person) -> str:
    return person.existing.group.name if person.existing and person.existing.group else person.group
