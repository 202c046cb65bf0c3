"""Pool sites' summaries by random effects, as "Site by site" pools the sites of one study. Free of Django."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from loquela.errors import UserError
from modeling.bundles.documents import Interval
from modeling.bundles.sites.format import Comparison, SiteSummary
from modeling.records.estimate import UNKNOWN, Estimate, Z, estimate, in_words
from modeling.statistics.associations import across_sites
from modeling.statistics.differences import false_discovery_rates

DISAGREEMENT = 0.05  # the p of Cochran's Q below which the sites are said to differ


@dataclass(frozen=True)
class Pooled:
    estimate: Estimate
    sites: list[tuple[str, Estimate]]
    # These need two sites:
    i2: float | None = None
    heterogeneity_p: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class PooledEffect:
    set: str
    measure: str
    label: str
    g: Pooled
    q: float

    @property
    def key(self) -> str:
        return f"{self.set}/{self.measure}"


class Pooling:
    def __init__(self, summaries: Sequence[tuple[str, SiteSummary]]) -> None:
        """Each summary comes with the name of its file."""
        require_alike(summaries)
        self.first = summaries[0][1]
        self.sites = _named([summary for _, summary in summaries])
        tested = {name: each for name, each in self.sites.items() if "auc" in each.metrics}
        self.auc = _aucs({name: (each.metrics["auc"], each.people) for name, each in tested.items()})
        self.held_equal = sorted({fact for each in tested.values() for fact in each.held_equal})
        self.adjusted = None
        if self.held_equal:
            alike = {name: each.adjusted if each.held_equal else each.metrics["auc"] for name, each in tested.items()}
            self.adjusted = _aucs({name: (auc, tested[name].people) for name, auc in alike.items() if auc})
        needed: dict[str, set[str]] = defaultdict(set)
        for summary in self.sites.values():
            for comparison in summary.own_comparisons:
                needed[comparison.set].update(comparison.adjusted_for)
        self.adjusted_for = sorted(set().union(*needed.values()))
        self.effects = _effects(self.sites, needed)

    @property
    def people(self) -> int:
        return sum(sum(each.people) for each in self.sites.values())

    @property
    def sentence(self) -> str:
        count = len(self.sites)
        sentences = [f"{count:,} {'site' if count == 1 else 'sites'} sent summaries of {self.people:,} people."]
        if self.adjusted and self.auc:
            alike = " and ".join(self.held_equal)
            sentences.append(
                f"The model's pooled AUC is {in_words(self.adjusted.estimate)}, with {alike} held equal wherever the "
                f"groups differed. Unadjusted, it is {in_words(self.auc.estimate)}."
            )
        elif self.auc:
            sentences.append(f"The model's pooled AUC is {in_words(self.auc.estimate)}.")
            if self.held_equal:
                sentences.append(f"No site could separate language from {' and '.join(self.held_equal)}.")
        if self.auc and self.auc.heterogeneity_p is not None and self.auc.heterogeneity_p < DISAGREEMENT:
            sentences.append("It differs between the sites by more than chance.")
        if self.effects:
            differing = sum(each.q < 0.05 for each in self.effects)
            sentences.append(
                f"Of {len(self.effects):,} measures, {differing:,} differed between {self.first.classes[1]} and "
                f"{self.first.classes[0]} across the sites, at a false-discovery rate of 5%."
            )
        return " ".join(sentences)

    def as_json(self) -> dict[str, Any]:
        auc = self.auc or Pooled(UNKNOWN, [])
        return {
            "protocol": self.first.protocol,
            "title": self.first.title,
            "sentence": self.sentence,
            "participants": self.people,
            "sites": [
                {"name": name, "participants": sum(each.people), "warnings": each.warnings}
                | {"metrics": {key: interval.estimate for key, interval in each.metrics.items()}}
                for name, each in self.sites.items()
            ],
            "metrics": {"auc": auc.estimate},
            "adjusted": {"auc": self.adjusted and self.adjusted.estimate, "by": self.held_equal},
            "heterogeneity": {"i2": auc.i2, "p": auc.heterogeneity_p},
            "effects_adjusted_for": self.adjusted_for,
            "effects": [
                {"set": each.set, "measure": each.measure, "g": each.g.estimate, "p": each.g.p, "q": each.q}
                | {"heterogeneity": {"i2": each.g.i2, "p": each.g.heterogeneity_p}, "sites": dict(each.g.sites)}
                for each in self.effects
            ],
        }


def require_alike(summaries: Sequence[tuple[str, SiteSummary]]) -> None:
    (first_file, first), seen = summaries[0], dict[str, str]()
    for file, summary in summaries:
        if (summary.protocol, summary.classes) != (first.protocol, first.classes):
            raise UserError(
                f"{file} was made under another protocol or model than {first_file}, so they cannot be pooled. "
                "Send every site the same file."
            )
        if summary.source in seen:
            raise UserError(
                f"{file} and {seen[summary.source]} come from the same site, whose people would count twice. "
                "Use only its latest summary."
            )
        seen[summary.source] = file


def _named(summaries: list[SiteSummary]) -> dict[str, SiteSummary]:
    """Sites may have chosen the same name."""
    uses, named = Counter(each.site for each in summaries), {}
    for each in summaries:
        named[each.site if uses[each.site] == 1 else f"{each.site} ({each.source[:4]})"] = each
    return named


def _aucs(by_site: dict[str, tuple[Interval, list[int]]]) -> Pooled | None:
    """On the logit scale, on which AUCs are nearest to normal between sites (Snell et al. 2018)."""
    sites = [(name, auc.estimate) for name, (auc, _) in by_site.items()]
    if len(sites) < 2:
        return Pooled(sites[0][1], sites) if sites else None
    values, errors = np.array([_on_logit_scale(auc, people) for auc, people in by_site.values()]).T
    pooled: Any = across_sites(values, errors)
    ends = expit([pooled["estimate"][end] for end in ("value", "low", "high")])
    return Pooled(estimate(*ends), sites, pooled["i2"], pooled["heterogeneity_p"], pooled["p"])


def _on_logit_scale(auc: Interval, people: list[int]) -> tuple[float, float]:
    """The value and its standard error. A perfect AUC counts as if one pair had tied."""
    edge = 0.5 / (min(people) * (sum(people) - min(people)) + 1)
    value, low, high = logit(np.clip([auc.value, auc.low, auc.high], edge, 1 - edge))
    # Near an end the interval is cut short on one side. Where all scores tie it has no width, but chance has.
    error = (value - low if value > 0 else high - value) / Z
    at_chance = 4 * np.sqrt((1 / min(people) + 1 / (sum(people) - min(people))) / 12)
    return value, error if error > 1e-9 else at_chance


def _chosen(summary: SiteSummary, adjusted_for: dict[str, set[str]]) -> list[Comparison]:
    """For each set, the site's comparison that holds equal the most of what any site needs, and nothing else."""
    fitting = [each for each in summary.comparisons if adjusted_for[each.set].issuperset(each.adjusted_for)]
    return list({each.set: each for each in sorted(fitting, key=lambda each: len(each.adjusted_for))}.values())


def _effects(sites: dict[str, SiteSummary], adjusted_for: dict[str, set[str]]) -> list[PooledEffect]:
    """The surest first. A measure needs two sites."""
    by_measure: dict[tuple[str, str], list[tuple[str, Interval]]] = defaultdict(list)
    labels = {}
    for name, summary in sites.items():
        for comparison in _chosen(summary, adjusted_for):
            for effect in comparison.effects:
                by_measure[comparison.set, effect.measure].append((name, effect.g))
                labels[comparison.set, effect.measure] = effect.label
    pooled = {}
    for key, own in by_measure.items():
        g, errors = np.array([(each.value, (each.high - each.low) / (2 * Z)) for _, each in own]).T
        if joined := across_sites(g, errors):
            named = [(name, each.estimate) for name, each in own]
            pooled[key] = Pooled(joined["estimate"], named, joined["i2"], joined["heterogeneity_p"], joined["p"])
    rates = false_discovery_rates(np.array([each.p for each in pooled.values()], dtype=float))
    effects = [PooledEffect(*key, labels[key], g, float(q)) for (key, g), q in zip(pooled.items(), rates, strict=True)]
    return sorted(effects, key=lambda each: each.g.p or 0)
