"""Genetic programming that selects features while it evolves a classifier, after Muni, Pal and Das (2006)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from modeling.classifiers.expressions import (
    MOST_HEIGHT,
    MOST_NODES,
    compiled,
    evaluate,
    height,
    inlined,
    subtree_start,
    table_of,
)

CROSSOVER, MUTATION = 0.80, 0.15  # the rest is reproduction
OPERATOR_IN_CROSSOVER, OPERATOR_IN_MUTATION = 0.8, 0.7
TOURNAMENT = 10
FIRST_HEIGHTS = (2, 6)
CONSTANTS, LARGEST_CONSTANT, CONSTANT_SHARE = 256, 10, 0.15  # the share is of new leaves
_WEIGHT = 1 << 30  # whole-number weights add up to the same accuracy in any order


class Population(NamedTuple):
    trees: Any
    sizes: Any
    features: Any  # each tree's distinct features
    counts: Any  # how many those are
    signatures: Any  # equal for trees with the same features
    accuracy: Any

    @classmethod
    def empty(cls, size: int, most_features: int) -> "Population":
        trees, features = np.zeros((size, MOST_NODES), np.int32), np.zeros((size, most_features), np.int32)
        sizes, counts, signatures = np.zeros((3, size), np.int64)
        return cls(trees, sizes, features, counts, signatures, np.zeros(size))


@dataclass(frozen=True)
class Evolved:
    tree: Any  # the most accurate of all generations; of equals, the one with fewest features and then fewest nodes
    constants: Any
    features: Any
    accuracy: float
    history: Any  # generations × (best fitness, mean fitness, best accuracy, mean number of features)
    usage: Any  # for each feature, the share of the last generation's trees that use it


def evolve(
    X: Any,
    positive: Any,
    weights: Any,
    rng: np.random.Generator,
    *,
    population: int,
    generations: int,
    most_features: int,
    parsimony: float,
    similarity: float,
) -> Evolved:
    """`generations` counts the first, random one."""
    features, cap = X.shape[1], min(most_features, X.shape[1])
    constants = rng.uniform(0, LARGEST_CONSTANT, CONSTANTS).round(2)
    table, keys = table_of(X, constants), rng.integers(1 << 56, size=features)
    gains = np.zeros(table.shape[1], np.int32)
    gains[: len(X)] = np.where(positive, 1, -1) * np.round(weights / weights.sum() * _WEIGHT)
    now, following = Population.empty(population, cap), Population.empty(population, cap)
    subset_sizes = np.arange(1, cap + 1)
    chances = 2 * (cap - subset_sizes + 1) / (cap * (cap + 1))
    _plant(now.trees, now.sizes, rng.choice(subset_sizes, population, p=chances), features, rng)
    history, champions = [], []
    for generation in range(1, generations + 1):
        _assess(*now, table, gains, keys)
        progress = generation / generations
        fitness = now.accuracy * (1 + parsimony * (1 - progress) * np.exp(-now.counts / cap))
        equals = np.flatnonzero(now.accuracy == now.accuracy.max())
        best = equals[np.lexsort((now.sizes[equals], now.counts[equals]))[0]]
        rank = (now.accuracy[best], -now.counts[best], -now.sizes[best])
        champions.append((rank, now.trees[best, : now.sizes[best]].copy()))
        history.append((fitness.max(), fitness.mean(), now.accuracy[best], now.counts.mean()))
        if generation < generations:
            order = np.argsort(now.signatures, kind="stable")
            _, first, kind, alike = np.unique(now.signatures[order], True, True, True)
            kin = np.empty((population, 2), np.intp)
            kin[order] = np.column_stack((first[kind], alike[kind]))
            lucky = rng.choice(population, population, p=(fitness + 1e-9) / (fitness + 1e-9).sum())
            mating = (fitness, order, kin, lucky, progress, similarity)
            _breed(now.trees, now.sizes, now.features, now.counts, *mating, features, *following[:2], rng)
            now, following = following, now
    (accuracy, *_), tree = max(champions, key=lambda champion: champion[0])
    usage = np.bincount(now.features[np.arange(cap) < now.counts[:, None]], minlength=features) / population
    used = np.unique(tree[(tree >= 0) & (tree < features)])
    return Evolved(tree, constants, used, float(accuracy), np.array(history), usage)


@inlined
def _below(rng: Any, limit: int) -> int:
    return int(rng.random() * limit)


@compiled
def _plant(trees: Any, sizes: Any, subset_sizes: Any, features: int, rng: Any) -> None:
    """Ramped half and half, each tree from a random subset of the features. Trees are written from the root back."""
    shuffled, pending = np.arange(features), np.empty(MOST_NODES, np.intp)
    for tree in range(len(trees)):
        for place in range(subset_sizes[tree]):
            other = place + _below(rng, features - place)
            shuffled[place], shuffled[other] = shuffled[other], shuffled[place]
        tallest, full = FIRST_HEIGHTS[0] + tree // 2 % (FIRST_HEIGHTS[1] - FIRST_HEIGHTS[0] + 1), tree % 2 == 0
        pending[0], waiting, size = 1, 1, 0
        while waiting:
            waiting, size = waiting - 1, size + 1
            level = pending[waiting]
            if level < tallest and (full or level == 1 or rng.random() < 0.5):
                trees[tree, MOST_NODES - size] = -1 - _below(rng, 4)
                pending[waiting], pending[waiting + 1] = level + 1, level + 1
                waiting += 2
            elif rng.random() < CONSTANT_SHARE:
                trees[tree, MOST_NODES - size] = features + _below(rng, CONSTANTS)
            else:
                trees[tree, MOST_NODES - size] = shuffled[_below(rng, subset_sizes[tree])]
        sizes[tree] = size
        for place in range(size):
            trees[tree, place] = trees[tree, MOST_NODES - size + place]


@compiled
def _assess(
    trees: Any, sizes: Any, used: Any, counts: Any, signatures: Any, accuracy: Any, table: Any, gains: Any, keys: Any
) -> None:
    """`gains` holds each row's weight, negated for the rows whose value should not be positive."""
    stack, seen_in = np.empty(MOST_NODES, np.intp), np.full(len(keys), -1)
    negatives, total = 0, 0
    for gain in gains:
        negatives, total = negatives + max(-gain, 0), total + abs(gain)
    for tree in range(len(trees)):
        count, signature = 0, 0
        for place in range(sizes[tree]):
            node = trees[tree, place]
            if 0 <= node < len(keys) and seen_in[node] != tree:
                seen_in[node], used[tree, count] = tree, node
                count, signature = count + 1, signature ^ keys[node]
        row, right = np.uintp(evaluate(trees, tree, sizes[tree], table, stack)), negatives
        for n in range(len(gains)):
            right += gains[n] * (table[row, n] > 0)
        counts[tree], signatures[tree], accuracy[tree] = count, signature, right / total


@inlined
def _node(trees: Any, tree: int, size: int, operator_chance: float, rng: Any) -> int:
    operator = size > 1 and rng.random() < operator_chance
    place = _below(rng, size)
    while (trees[tree, place] < 0) != operator:
        place = _below(rng, size)
    return place


@inlined
def _copy(trees: Any, tree: int, start: int, end: int, children: Any, child: int, to: int) -> int:
    for place in range(end - start):
        children[child, np.uintp(to + place)] = trees[tree, np.uintp(start + place)]
    return to + end - start


@compiled
def _breed(
    trees: Any,
    sizes: Any,
    used: Any,
    counts: Any,
    fitness: Any,
    order: Any,
    kin: Any,
    lucky: Any,
    progress: float,
    similarity: float,
    features: int,
    children: Any,
    child_sizes: Any,
    rng: Any,
) -> None:
    """`kin` gives the start and length of the part of `order` whose trees have a tree's features. `lucky` was drawn
    in proportion to fitness. A child that breaks a limit is replaced by its parent."""
    population, stack = len(trees), np.empty(MOST_NODES, np.intp)
    in_parent, in_child = np.full(features, -1), np.full(features + CONSTANTS, -1)
    mother, father, mine, theirs, twin = 0, 0, 0, 0, False
    for child in range(population):
        operation = 0.0 if twin else rng.random()
        if twin:
            mother, father, mine, theirs, twin = father, mother, theirs, mine, False
        elif operation < CROSSOVER:
            mother = _below(rng, population)
            for _ in range(TOURNAMENT - 1):
                rival = _below(rng, population)
                mother = rival if fitness[rival] > fitness[mother] else mother
            for place in range(counts[mother]):
                in_parent[used[mother, place]] = child
            homogeneous, best = rng.random() < progress and kin[mother, 1] > 1, -1.0
            for _ in range(TOURNAMENT):
                if homogeneous:
                    rival = order[kin[mother, 0] + _below(rng, kin[mother, 1])]
                    merit = fitness[rival]
                else:
                    rival, shared = _below(rng, population), 0
                    for place in range(counts[rival]):
                        shared += in_parent[used[rival, place]] == child
                    merit = fitness[rival] + similarity * shared / max(counts[mother], counts[rival], 1)
                if merit > best:
                    father, best = rival, merit
            mine = _node(trees, mother, sizes[mother], OPERATOR_IN_CROSSOVER, rng)
            theirs, twin = _node(trees, father, sizes[father], OPERATOR_IN_CROSSOVER, rng), True
        else:
            mother = _below(rng, population) if operation < CROSSOVER + MUTATION else lucky[child]

        size = sizes[mother]
        if operation < CROSSOVER:
            cut, graft = subtree_start(trees, mother, mine), subtree_start(trees, father, theirs)
            size += (theirs - graft) - (mine - cut)
            if size <= MOST_NODES:
                end = _copy(trees, mother, 0, cut, children, child, 0)
                end = _copy(trees, father, graft, theirs + 1, children, child, end)
                _copy(trees, mother, mine + 1, sizes[mother], children, child, end)
        else:
            _copy(trees, mother, 0, size, children, child, 0)
            if operation < CROSSOVER + MUTATION:
                place = _node(trees, mother, size, OPERATOR_IN_MUTATION, rng)
                if trees[mother, place] < 0:
                    children[child, place] = -1 - _below(rng, 4)
                elif rng.random() < CONSTANT_SHARE:
                    children[child, place] = features + _below(rng, CONSTANTS)
                else:
                    children[child, place] = _below(rng, features)

        allowed, distinct = size <= MOST_NODES and height(children, child, size, stack) <= MOST_HEIGHT, 0
        if allowed and size // 2 + 1 > used.shape[1]:
            for place in range(size):
                node = children[child, place]
                if node >= 0:
                    distinct += node < features and in_child[node] != child
                    in_child[node] = child
        if not allowed or distinct > used.shape[1]:
            size = _copy(trees, mother, 0, sizes[mother], children, child, 0)
        child_sizes[child] = size
