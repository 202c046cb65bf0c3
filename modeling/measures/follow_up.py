"""The three further questions of the measures page. Each gives one entry a measure, the surest first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from modeling.arrays import Floats, Names
from modeling.evaluation.balance import differs
from modeling.measures.sample_values import SampleValues
from modeling.records.estimate import UNKNOWN, Estimate, Z, estimate
from modeling.representations.scaling import Descriptors
from modeling.representations.table import Table
from modeling.statistics import associations
from modeling.statistics.differences import Differences, differences, false_discovery_rates


def _matrix(table: Table) -> Floats:
    column: Any = table.columns["values"]
    return column.matrix


def _ranked(table: Table, entries: Sequence[dict[str, Any] | None]) -> list[dict[str, Any]]:
    """`entries` go through the measures in their order, once or several times."""
    names = table.columns["values"].names  # type: ignore[union-attr]
    known = [
        entry | {"measure": names[place % len(names)], "column": place % len(names)}
        for place, entry in enumerate(entries)
        if entry and np.isfinite(entry["p"])
    ]
    rates = false_discovery_rates(np.array([entry["p"] for entry in known]))
    return sorted(
        (entry | {"q": float(q)} for entry, q in zip(known, rates, strict=True)), key=lambda entry: entry["p"]
    )


def first_visits(values: SampleValues, groups: Sequence[str]) -> Table:
    return values.at_first_visits(groups).by_person()


def with_score(people: Table, score: str) -> list[dict[str, Any]]:
    """Partial on group and language, since pooling either would make a correlation out of a difference."""
    design = Descriptors(["language", "group"]).fit_transform(replace(people, covariates={"group": people.group}))
    target = people.age if score == "age" else people.covariates[score]
    correlations = (associations.correlation(column, target, design, people.cv_group) for column in _matrix(people).T)
    return _ranked(people, [{"estimate": r, "p": p} for r, p in correlations])


def differing(people: Table, cases: Sequence[str]) -> list[str]:
    """The facts in which cases and the others differ within any site, and which are therefore held equal in all."""
    sites = [people.take(people.site == name) for name in np.unique(people.site)]
    return [
        fact
        for fact in ("age", "gender", "transcriber", "interviewer")
        if any(differs(getattr(site, fact), np.isin(site.group, cases).astype(np.intp)) for site in sites)
    ]


def site_effects(site: Table, cases: Sequence[str], held_equal: Sequence[str]) -> Differences:
    """Of the cases from the others in each measure, among one site's people."""
    design = Descriptors([*held_equal, "language"]).fit_transform(site)
    return differences(_matrix(site), np.isin(site.group, cases), design, site.cv_group)


def by_site(people: Table, cases: Sequence[str], held_equal: Sequence[str] = ()) -> list[dict[str, Any]]:
    sites = np.unique(people.site)
    per_site = [site_effects(people.take(people.site == name), cases, held_equal) for name in sites]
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
        rows = values.by_visit()
        self.person = values.table.person[place]
        self.rows = replace(rows, group=first.group[np.searchsorted(first.person, self.person)])
        self.label: Names = np.array([labels[visit] for visit in visits], dtype=object)
        self.visits = [label for label in order if label in self.label]

    def pair(self, start: str = "", end: str = "") -> tuple[str, str]:
        """The two visits that were asked for, as far as they have values. Otherwise the first, and the one after it."""
        if len(self.visits) < 2:
            return "", ""
        start = start if start in self.visits else self.visits[0]
        if end not in self.visits or end == start:
            place = self.visits.index(start)
            end = self.visits[place + 1 if place + 1 < len(self.visits) else place - 1]
        return start, end

    def changes(self, start: str = "", end: str = "") -> list[dict[str, Any]]:
        """For each group and measure, among those seen at both visits."""
        start, end = self.pair(start, end)
        if not start:
            return []
        before, after = np.flatnonzero(self.label == start), np.flatnonzero(self.label == end)
        _, in_before, in_after = np.intersect1d(self.person[before], self.person[after], return_indices=True)
        first, second = self.rows.take(before[in_before]), self.rows.take(after[in_after])
        entries = []
        for group in np.unique(first.group):
            own = first.group == group
            entries += [entry | {"group": group} for entry in _paired(first.take(own), second.take(own))]
        return _ranked(self.rows, entries)

    def means(self, column: int, group: str) -> list[tuple[str, Estimate, int]]:
        """Each visit that has values, the group's mean there with its interval, and how many people it rests on."""
        values, means = _matrix(self.rows)[:, column], []
        for visit in self.visits:
            own = values[(self.label == visit) & (self.rows.group == group) & np.isfinite(values)]
            if len(own):
                reach = stats.t.ppf(0.975, len(own) - 1) * stats.sem(own) if len(own) > 1 else 0
                means.append((visit, estimate(own.mean(), own.mean() - reach, own.mean() + reach), len(own)))
        return means

    def paths(self, column: int, group: str) -> list[list[tuple[str, float]]]:
        """Each person's visits with their values."""
        values, by_person = _matrix(self.rows)[:, column], dict[int, list[tuple[str, float]]]()
        for visit in self.visits:
            own = (self.label == visit) & (self.rows.group == group) & np.isfinite(values)
            for person, value in zip(self.person[own].tolist(), values[own].tolist(), strict=True):
                by_person.setdefault(person, []).append((visit, value))
        return list(by_person.values())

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


def _paired(before: Table, after: Table) -> list[dict[str, Any]]:
    """An entry for each measure. The two tables hold the same people in the same order."""
    known = np.isfinite(_matrix(before) + _matrix(after))
    first, second = (np.where(known, _matrix(each), np.nan) for each in (before, after))
    later, cv_group = np.repeat([False, True], len(before)), np.tile(before.cv_group, 2)
    changed = differences(np.vstack((first, second)), later, np.empty((len(later), 0)), cv_group)
    for language in set(before.language):  # languages that differ would make any measure look reliable
        own = before.language == language
        for matrix in (first, second):
            matrix[own] -= np.nansum(matrix[own], axis=0) / known[own].sum(axis=0).clip(1)
    return [
        {
            "estimate": estimate(g, changed.low[column], changed.high[column]) if np.isfinite(g) else UNKNOWN,
            "difference": float(changed.difference[column]),
            "people": int(known[:, column].sum()),
            "p": changed.p[column],
            "reliability": associations.reliability(first[:, column], second[:, column]),
        }
        for column, g in enumerate(changed.g)
    ]
