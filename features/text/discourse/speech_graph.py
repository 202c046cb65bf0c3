"""Speech graphs: a node for each word type and an edge for each consecutive pair, in every window of 30 words."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from features.text.discourse.family import Family, Measure, Values
from features.text.discourse.transcript import Transcript

WINDOW = 30
_AT_ONCE = 500  # windows, which bounds the memory
_WINDOWED = "None: every window is equally long."


def attributes(windows: NDArray[np.intp]) -> dict[str, NDArray[np.generic]]:
    """Of each row's graph. A row holds the type numbers of consecutive words."""
    count, size = windows.shape
    place, row = np.arange(size), np.arange(count)[:, None]
    node = (windows[:, :, None] == windows[:, None, :]).argmax(axis=2)  # named by the word's first place
    is_new = node == place
    # The text is one walk through its graph, so a strong component ends wherever no later word goes back before it.
    earliest_ahead = np.minimum.accumulate(node[:, ::-1], axis=1)[:, ::-1]
    seen = np.cumsum(is_new, axis=1)
    seen_before_component = np.maximum.accumulate(np.where(earliest_ahead == place, seen - 1, 0), axis=1)
    linked = np.zeros((count, size, size), dtype=np.float32)
    linked[row, node[:, :-1], node[:, 1:]] = 1
    edges = linked.sum(axis=(1, 2))
    linked[:, place, place] = 0
    back = linked.transpose(0, 2, 1)
    return {
        "graph_lcc": seen[:, -1],
        "graph_lsc": (seen - seen_before_component).max(axis=1),
        "graph_repeated_edges": size - 1 - edges,
        "graph_loops_1": (node[:, :-1] == node[:, 1:]).sum(axis=1),
        "graph_loops_2": np.einsum("wij,wij->w", linked, back) / 2,
        "graph_loops_3": np.einsum("wij,wij->w", linked @ linked, back) / 3,
    }


def window_means(types: NDArray[np.intp]) -> Values:
    windows = sliding_window_view(types, WINDOW)
    parts = [attributes(windows[start : start + _AT_ONCE]) for start in range(0, len(windows), _AT_ONCE)]
    return {key: sum(float(np.sum(part[key], dtype=float)) for part in parts) / len(windows) for key in parts[0]}


def _of_text(text: Transcript) -> Values:
    return window_means(text.types)


def _measure(key: str, title: str, formula: str, *, verbatim: bool = False) -> Measure:
    return Measure(
        key, title, f"{formula} Mean over all windows of {WINDOW} words.", _WINDOWED, words=WINDOW, verbatim=verbatim
    )


GRAPH = Family(
    "graph",
    "Speech graph",
    "After Mota et al. 2012 and 2014",
    (
        _measure(
            "graph_lcc",
            "Largest connected component",
            "Nodes in the largest weakly connected component. A window is one unbroken walk, so that is all of them.",
        ),
        _measure("graph_lsc", "Largest strong component", "Nodes in the largest set that can all reach each other."),
        _measure("graph_repeated_edges", "Repeated edges", "Word pairs that have occurred earlier in the window."),
        _measure("graph_loops_1", "Loops of one word", "Edges from a word to itself.", verbatim=True),
        _measure("graph_loops_2", "Loops of two words", "Distinct cycles through two nodes."),
        _measure("graph_loops_3", "Loops of three words", "Distinct cycles through three nodes."),
    ),
    _of_text,
)
