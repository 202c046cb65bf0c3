"""The three further questions of the measures page. Each gives one entry a measure, the surest first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from modeling.arrays import Floats, Names
from modeling.measures.sample_values import SampleValues
from modeling.records.estimate import UNKNOWN, Z, estimate
from modeling.representations.scaling import Descriptors
from modeling.representations.table import Table
from modeling.statistics import associations
from modeling.statistics.differences import differences, false_discovery_rates


def _matrix(table: Table) -> Floats:
    column: Any = table.columns["values"]
    return column.matrix


def _ranked(table: Table, entries: list[dict[str, Any] | None]) -> list[dict[str, Any]]:
    measures: Any = table.columns["values"]
    known = [
        e | {"measure": measures.names[n], "column": n} for n, e in enumerate(entries) if e and np.isfinite(e["p"])
    ]
    rates = false_discovery_rates(np.array([entry["p"] for entry in known]))
    return sorted(
        (entry | {"q": float(q)} for entry, q in zip(known, rates, strict=True)), key=lambda entry: entry["p"]
    )


def first_visits(values: SampleValues, groups: Sequence[str]) -> Table:
    return values.table.take(values.is_first_visit & np.isin(values.table.group, groups)).by_person()


def with_score(people: Table, score: str) -> list[dict[str, Any]]:
    """Partial on group and language, since pooling either would make a correlation out of a difference."""
    design = Descriptors(["language", "group"]).fit_transform(replace(people, covariates={"group": people.group}))
    target = people.age if score == "age" else people.covariates[score]
    correlations = (associations.correlation(column, target, design, people.cv_group) for column in _matrix(people).T)
    return _ranked(people, [{"estimate": r, "p": p} for r, p in correlations])


def by_site(people: Table, cases: Sequence[str]) -> list[dict[str, Any]]:
    sites, per_site = np.unique(people.site), []
    for site in (people.take(people.site == name) for name in sites):
        design = Descriptors(["language"]).fit_transform(site)
        per_site.append(differences(_matrix(site), np.isin(site.group, cases), design, site.cv_group))
    entries = []
    for column in range(_matrix(people).shape[1]):
        g, low, high = (np.array([getattr(each, part)[column] for each in per_site]) for part in ("g", "low", "high"))
        own = [(site, estimate(*row)) for site, *row in zip(sites, g, low, high, strict=True) if np.isfinite(row[0])]
        pooled = associations.across_sites(g, (high - low) / (2 * Z))
        entries.append(pooled and pooled | {"sites": own})
    return _ranked(people, entries)


class Course:
    """One row for each visit of each person, from the stories that recur. The group is the first visit's."""

    def __init__(self, values: SampleValues, labels: dict[int, str], order: list[str], groups: Sequence[str]) -> None:
        first = first_visits(values, groups)
        values = values.take(np.isin(values.table.person, first.person))
        # Otherwise a story that is told at only one visit would pass for a change.
        story, later = values.table.story, ~values.is_first_visit
        repeated = list(set(story[later]) & set(story[~later]))
        values = values.take(np.isin(story, repeated) if repeated else ~later)
        visits, place = np.unique(values.visit, return_index=True)
        rows = replace(values.table, person=values.visit).by_person()
        self.person = values.table.person[place]
        self.rows = replace(rows, group=first.group[np.searchsorted(first.person, self.person)])
        self.label: Names = np.array([labels[visit] for visit in visits], dtype=object)
        self.visits = [label for label in order if label in self.label]

    def changes(self) -> list[dict[str, Any]]:
        """From the first visit to the second, among those seen at both."""
        if len(self.visits) < 2:
            return []
        before, after = (np.flatnonzero(self.label == label) for label in self.visits[:2])
        _, a, b = np.intersect1d(self.person[before], self.person[after], return_indices=True)
        first, second = _matrix(self.rows)[before[a]], _matrix(self.rows)[after[b]]
        both = np.where(np.tile(np.isfinite(first + second), (2, 1)), np.vstack((first, second)), np.nan)
        later, cv_group = np.repeat([False, True], len(a)), np.tile(self.rows.cv_group[before[a]], 2)
        changed = differences(both, later, np.empty((len(both), 0)), cv_group)
        # Groups and languages that differ would make any measure look reliable.
        cell = (self.rows.group + "/" + self.rows.language)[before[a]]
        for here in (cell == name for name in set(cell)):
            for matrix in (first, second):
                matrix[here] -= np.nansum(matrix[here], axis=0) / np.isfinite(matrix[here]).sum(axis=0).clip(1)
        return _ranked(
            self.rows,
            [
                {"estimate": estimate(g, low, high) if np.isfinite(g) else UNKNOWN, "p": p}
                | {"reliability": associations.reliability(first[:, n], second[:, n])}
                for n, (g, low, high, p) in enumerate(zip(changed.g, changed.low, changed.high, changed.p, strict=True))
            ],
        )

    def model(self, column: int, groups: Sequence[str]) -> dict[str, Any]:
        """Visit, group, their interaction and language, against the first of each."""
        base, *others = [group for group in groups if group in self.rows.group]
        at = {visit: self.label == visit for visit in self.visits[1:]}
        terms = {f"Change by {visit}" + (f" in {base}" if others else ""): here for visit, here in at.items()}
        for group in others:
            terms[f"{group} against {base}, at {self.visits[0]}"] = self.rows.group == group
            terms |= {f"Further change by {v} in {group}": here & (self.rows.group == group) for v, here in at.items()}
        terms |= {f"Language {code}": self.rows.language == code for code in np.unique(self.rows.language)[1:]}
        named = np.isin(self.label, self.visits)
        values = np.where(named, _matrix(self.rows)[:, column], np.nan)
        return associations.mixed_model(values, {name: here * 1.0 for name, here in terms.items()}, self.person)
