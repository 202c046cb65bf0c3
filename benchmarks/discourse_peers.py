"""Speech graphs as a script would compute them, with NetworkX. The tests use this as their oracle."""

from itertools import pairwise

import networkx as nx
import numpy as np


def _of_window(words: list[str]) -> list[int]:
    graph = nx.MultiDiGraph(list(pairwise(words)))
    simple = nx.DiGraph(graph)
    linked = nx.to_numpy_array(simple)
    np.fill_diagonal(linked, 0)
    return [
        max(map(len, nx.weakly_connected_components(graph))),
        max(map(len, nx.strongly_connected_components(graph))),
        graph.number_of_edges() - simple.number_of_edges(),
        nx.number_of_selfloops(graph),
        *(np.linalg.matrix_power(linked, length).trace() / length for length in (2, 3)),
    ]


def graph_attributes(words: list[str]) -> list[float]:
    return np.mean([_of_window(words[start : start + 30]) for start in range(len(words) - 29)], axis=0).tolist()
