"""Build a topic graph and score its words, beside Counter with networkx, from the same words.

python -m benchmarks.word_graph
"""

import time
from collections import Counter
from itertools import pairwise

import networkx
import numpy as np

from benchmarks.harness import CORPORA, read_table
from features.extractor import Material
from features.text.sequence import BREAK, written
from language import pipeline
from modeling.representations.patterns.word_graph import TopicGraph
from modeling.representations.sequences import Sequences

Scores = dict[str, tuple[float, ...]]  # each word's centrality without and with weights, and its clustering coefficient


def networkx_graph(cases: list[str], controls: list[str]) -> networkx.DiGraph:
    def weights(people: list[str]) -> dict[tuple[str, str], float]:
        frequency, users = Counter(), Counter()
        for text in people:
            own = Counter(pair for pair in pairwise(text.split()) if BREAK not in pair)
            frequency.update(own)
            users.update(own.keys())
        total = sum(count * users[pair] for pair, count in frequency.items())
        return {pair: count * users[pair] / total for pair, count in frequency.items()}

    usual, graph = weights(controls), networkx.DiGraph()
    gaps = ((*pair, weight - usual.get(pair, 0)) for pair, weight in weights(cases).items())
    graph.add_weighted_edges_from(edge for edge in gaps if edge[2] > 0)
    return graph


def with_networkx(cases: list[str], controls: list[str], **precision: float) -> Scores:
    directed, graph = networkx_graph(cases, controls), networkx.Graph()
    graph.add_nodes_from(directed)
    heaviest = max(weight for _, _, weight in directed.edges(data="weight"))
    for first, second, weight in directed.edges(data="weight"):
        if first != second:
            back = graph.get_edge_data(first, second, {}).get("weight", 0)
            graph.add_edge(first, second, weight=back + weight / heaviest)
    plain, weighted = (networkx.eigenvector_centrality(graph, weight=by, **precision) for by in (None, "weight"))
    clustering = networkx.clustering(graph)
    return {word: (plain[word], weighted[word], clustering[word]) for word in graph}


def with_loquela(cases: list[str], controls: list[str]) -> Scores:
    people = Sequences.of([*cases, *controls])
    graph = TopicGraph.of(*map(people.take, np.split(np.arange(len(people)), [len(cases)])))
    scores = zip(graph.centrality(weighted=False), graph.centrality(weighted=True), graph.clustering(), strict=True)
    return dict(zip(people.corpus.names[graph.words], scores, strict=True))


def main() -> None:
    rows, texts = read_table(CORPORA / "risk-timelines" / "samples.csv"), {}
    for row, tokens in zip(rows, pipeline.tokenise((row["text"] for row in rows), "en"), strict=True):
        sample = Material("en")
        sample.tokens = tokens
        texts.setdefault(row["group"], {}).setdefault(row["participant"], []).append(written(sample))
    groups = [[f" {BREAK} ".join(posts) for posts in texts[group].values()] for group in ("risk", "no-risk")]
    found = []
    for name, build in (("first call", with_loquela), ("Loquela", with_loquela), ("networkx", with_networkx)):
        started = time.perf_counter()
        found.append((build(*groups), time.perf_counter() - started))
        print(f"{name:<12}{found[-1][1]:8.3f} s")
    _, (ours, seconds), (theirs, peer_seconds) = found
    gaps = np.abs([np.subtract(ours[word], theirs[word]) for word in ours.keys() | theirs.keys()]).max(axis=0)
    print(f"{peer_seconds / seconds:.0f} times as fast, over {len(ours):,} words. The first call also loads numba.")
    print(f"Largest difference: centrality {max(gaps[:2]):.1e}, clustering {gaps[2]:.1e}")


if __name__ == "__main__":
    main()
