"""What became, or would become, of each file and row."""

from collections import Counter, defaultdict
from dataclasses import asdict, replace
from typing import Any

from studies.formats.records import Problem
from studies.importing.people import Person

MOST_PROBLEMS = 10_000
MOST_FILES = 2_000


class Outcome:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.unlisted = Counter[bool]()  # by whether they are notices
        self.files: dict[str, Counter[str]] = defaultdict(Counter)  # samples, repeats, rows, rejected, notices
        self.people: dict[int, Person] = {}  # who is new, or has a new sample
        self.updated = 0
        self._again: dict[tuple[str, str], list[int]] = {}
        self._listed = Counter[bool]()

    def note(self, problem: Problem) -> None:
        """A question or a notice is listed once for its file, however many rows raise it."""
        self.files[problem.file]["notices" if problem.notice else "rejected"] += 1
        if again := self._again.get(key := (problem.file, problem.message)):
            again[1] += 1
        elif self._listed[problem.notice] >= MOST_PROBLEMS:
            self.unlisted[problem.notice] += 1
        else:
            if problem.notice or problem.question:
                self._again[key] = [len(self.problems), 0]
            self._listed[problem.notice] += 1
            self.problems.append(problem)

    def total(self, what: str) -> int:
        return sum(counts[what] for counts in self.files.values())

    def report(self, formats: dict[str, str], *, every_file: bool) -> dict[str, Any]:
        """File names often hold ids, so an import that has ended names only the files that had a problem."""
        problems = list(self.problems)
        for index, more in self._again.values():
            if more:
                problems[index] = replace(
                    problems[index], message=f"{problems[index].message} ({more:,} more like it.)"
                )
        problems.sort(key=lambda problem: (problem.notice, problem.file, problem.line or 0))
        for notice, count in self.unlisted.items():
            problems.append(Problem("", None, f"{count:,} more {'notices' if notice else 'problems'}.", notice))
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
        return {
            "participants": len(self.people),
            "samples": self.total("samples"),
            "groups": dict(Counter(name for person in self.people.values() if (name := _group(person)))),
            "repeats": self.total("repeats"),
            "updated": self.updated,
            "rejected": self.total("rejected"),
            "problems": [asdict(problem) for problem in problems],
            "files": named,
            "other_files": [{"format": kind, **counts} for kind, counts in others.items()],
        }


def _group(person: Person) -> str:
    return person.existing.group.name if person.existing and person.existing.group else person.group
