"""Evidence: each class's and gender's best patterns over the folds, and how held-out people use them."""

from collections import Counter, defaultdict
from itertools import count
from typing import Any

import numpy as np

from features.text.sequence import SEQUENCE
from modeling.arrays import Integers
from modeling.evaluation.method import Evidence, Findings
from modeling.evidence.by_gender import in_totals, shown_genders
from modeling.figures import topic_graph
from modeling.fitting.model import Model
from modeling.representations.patterns.matching import Matcher
from modeling.representations.patterns.mining import EVERYONE, FACTORS, Miner, PatternRates
from modeling.representations.table import Table
from modeling.statistics.means import Mean
from studies.exports.masking import SMALLEST_SHOWN

SHOWN, FILLERS_SHOWN, PAIRS_SHOWN = 50, 8, 30
Chosen = dict[str, Any]  # one fold's ranking for a class and gender


def _of_fold(model: Model, held_out: Table) -> dict[str, Any]:
    """The models hold the cases' patterns. The controls' come from the same people, with the roles swapped."""
    miners = []
    for search in model.parts.values():
        fitted = (each.features.transformer for each in search.candidates.values())
        miners += [each.miner_ for each in fitted if isinstance(each, PatternRates)][:1]
    wanted = [(miner, gender) for miner in miners for gender in miner.genders]
    if miners and model.own and model.spec.separate == "gender":
        _, first = np.unique(model.samples.person, return_index=True)
        miners = [Miner(model.samples.only([SEQUENCE]).by_person(), model.y[first], miners[0].mining, False)]
    wanted += [(miner, EVERYONE) for miner in miners]
    rankings = [
        {"label": label, "gender": gender, **vars(miner.ranking(label, gender))}
        for miner, gender in wanted
        for label in (1, 0)
    ]
    return {"held_out": np.unique(held_out.person), "rankings": rankings}


def _summarise(findings: Findings) -> dict[str, Any] | None:
    folds, y = findings.folds, findings.cohort.y
    chosen: dict[tuple[str, int], list[tuple[int, Chosen]]] = defaultdict(list)
    for number, fold in enumerate(folds):
        for ranking in fold["rankings"]:
            chosen[ranking["gender"], ranking["label"]].append((number, ranking))
    if not chosen:
        return None
    people = findings.cohort.samples.only([SEQUENCE]).by_person()
    genders = [EVERYONE, *shown_genders(people.gender, y)]
    lists, numbers = [], count()
    for gender, label in sorted(chosen, key=lambda key: (key[0], -key[1])):
        entries = _usage(_over_folds(chosen[gender, label], len(folds)), folds, people, y, genders)
        _add_fillers(entries, people.take((y == label) & _among(people, gender)))
        for entry in entries:
            rates = next((each["classes"] for each in entry["rates"] if each["gender"] == gender), None)
            own, other = (rates[n]["value"] if rates else None for n in (label, 1 - label))
            entry["ratio"] = own / other if own is not None and other else None
            entry["alone"] = bool(own) and other == 0
            entry["number"] = next(numbers)
        lists.append({"gender": gender, "label": label, "patterns": entries, "pairs": _pairs(chosen[gender, label])})
    lists = consistent(lists)
    return {"lists": lists, "top": _top(lists), "warnings": _warnings(lists, people, findings)}


def consistent(lists: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Without what the lists themselves contradict. Pages call it too, for the runs of release 0.1.0.

    A pattern goes if held-out people in its group use it no more than the others. A pair that some folds found in one
    group and some in the other stays only where it weighs more, with the difference.
    """
    pairs = {(each["gender"], each["label"]): each["pairs"] for each in lists}
    kept = []
    for each in lists:
        against = {tuple(pair["words"]): pair["weight"] for pair in pairs.get((each["gender"], 1 - each["label"]), [])}
        net = [pair | {"weight": pair["weight"] - against.get(tuple(pair["words"]), 0)} for pair in each["pairs"]]
        heavier = sorted((pair for pair in net if pair["weight"] > 0), key=lambda pair: -pair["weight"])
        commoner = [entry for entry in each["patterns"] if entry["ratio"] is None or entry["ratio"] > 1]
        best = max((entry["score"] for entry in commoner), default=0) or 1
        patterns = [e | {"per_thousand": 1000 * e["score"], "of_best": e["score"] / best} for e in commoner]
        kept.append(each | {"patterns": patterns, "pairs": heavier[:PAIRS_SHOWN]})
    return kept


def _over_folds(rankings: list[tuple[int, Chosen]], folds: int) -> list[dict[str, Any]]:
    """Those that most folds find commoner in the class. Factors are geometric means, so they still multiply."""
    by_list: dict[str, dict[int, Any]] = defaultdict(dict)
    votes: Counter[str] = Counter()
    for number, ranking in rankings:
        for name, logs, leans in zip(ranking["names"], np.log(ranking["factors"]), ranking["leans"], strict=True):
            by_list[name][number] = logs
            votes[name] += 1 if leans else -1
    entries: list[dict[str, Any]] = []
    for name, logs in by_list.items():
        factors = np.exp(np.mean(list(logs.values()), axis=0))
        attention, share = float(factors.prod()), len(logs) / folds
        entry = {"name": name, "attention": attention, "folds": share, "score": attention * share, "by": list(logs)}
        entries.append(entry | dict(zip(FACTORS, factors.tolist(), strict=True)))
    leaning = (entry for entry in entries if votes[entry["name"]] > 0)
    return sorted(leaning, key=lambda entry: (-entry["score"], entry["name"]))[: 2 * SHOWN]


def _usage(
    entries: list[dict[str, Any]], folds: list[Any], people: Table, y: Integers, genders: list[str]
) -> list[Any]:
    """Those that enough people use, with matches per 1,000 words among the people held out of folds that chose it."""
    words = people[SEQUENCE]
    counts, lengths = Matcher.of([entry["name"] for entry in entries], words.corpus).counts(words), words.lengths()
    common = [pair for pair in zip(entries, counts.T, strict=True) if np.count_nonzero(pair[1]) >= SMALLEST_SHOWN]
    counted = in_totals(people.gender, y)
    cells = {gender: [(y == label) & _among(people, gender) & counted for label in (0, 1)] for gender in genders}
    for entry, matches in common[:SHOWN]:
        unseen = np.unique(np.concatenate([folds[number]["held_out"] for number in entry.pop("by")]))
        unseen = unseen[lengths[unseen] > 0]
        rates = np.full(len(people), np.nan)
        rates[unseen] = 1000 * matches[unseen] / lengths[unseen]
        entry["rates"] = [
            {"gender": gender, "classes": [Mean(rates[who], people.cv_group[who]).interval() for who in classes]}
            for gender, classes in cells.items()
        ]
    return [entry for entry, _ in common[:SHOWN]]


def _add_fillers(entries: list[dict[str, Any]], people: Table) -> None:
    corpus = people[SEQUENCE].corpus
    pattern, word, users = Matcher.of([entry["name"] for entry in entries], corpus).fillers(people[SEQUENCE])
    for number, entry in enumerate(entries):
        common = np.flatnonzero((pattern == number) & (users >= SMALLEST_SHOWN))
        usual = common[np.argsort(-users[common], stable=True)[:FILLERS_SHOWN]]
        entry["fillers"] = [{"word": corpus.names[word[n]], "share": float(users[n] / len(people))} for n in usual]


def _pairs(rankings: list[tuple[int, Chosen]]) -> list[dict[str, Any]]:
    weights: Counter[str] = Counter()
    for _, ranking in rankings:
        weights.update(ranking["pairs"])
    folds = len({number for number, _ in rankings})
    return [{"words": pair.split(), "weight": weight / folds} for pair, weight in weights.most_common()]


def _among(people: Table, gender: str) -> Any:
    return (people.gender == gender) | (gender == EVERYONE)


def _top(lists: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of the genders' own lists, if there are any. The controls' patterns have negative scores."""
    own = [each for each in lists if each["gender"]] or lists
    scores: dict[str, float] = {}
    entries = ((entry, each["label"]) for each in own for entry in each["patterns"][:10])
    for entry, label in sorted(entries, key=lambda pair: -pair[0]["score"]):
        scores.setdefault(entry["name"], entry["score"] if label else -entry["score"])
    return [{"name": name, "score": score} for name, score in scores.items()]


def _warnings(lists: list[dict[str, Any]], people: Table, findings: Findings) -> list[str]:
    warnings, options = [], findings.plan.options
    own = {each["gender"] for each in lists} - {EVERYONE}
    if "gendered" in options["representations"] and set(people.gender) - own:
        few = f"has fewer than {options['gender_minimum']} training participants in a class"
        warnings.append(
            f"People whose gender is unknown or {few} are covered by the patterns of everyone."
            if own
            else f"The patterns were found without gender, because each gender is unknown or {few}."
        )
    if not any(each["patterns"] for each in lists):
        warnings.append(f"No pattern is used by {SMALLEST_SHOWN} or more people, so none is shown.")
    return warnings


TOP_PATTERNS = Evidence("patterns", _summarise, per_fold=_of_fold, figures=topic_graph.of_classes, needs=(SEQUENCE,))
