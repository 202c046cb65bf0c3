"""Expression trees as arrays in postfix order, and what is done to one tree.

A node below zero is an operator. Any other is a row of the table of values, which holds the features, then a pool of
constants, then room for partial results.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

ADD, SUBTRACT, MULTIPLY, DIVIDE = -1, -2, -3, -4
MOST_NODES, MOST_HEIGHT = 350, 12
SMALLEST_DIVISOR = np.float32(1e-6)  # division by less gives 1
LANES = 32  # rows are padded to whole vector registers
compiled = njit(cache=True, nogil=True, error_model="numpy")
inlined = njit(cache=True, nogil=True, error_model="numpy", inline="always")


def table_of(X: Any, constants: Any) -> Any:
    rows, features = X.shape
    table = np.zeros((features + len(constants) + 2 * (MOST_HEIGHT + 1), -(-rows // LANES) * LANES), np.float32)
    table[:features, :rows], table[features : features + len(constants)] = X.T, constants[:, None]
    return table


@compiled
def evaluate(trees: Any, tree: int, size: int, table: Any, stack: Any) -> int:
    """The row of the table that then holds the tree's values."""
    depth, spare = 0, len(table) - 2 * (MOST_HEIGHT + 1)
    for place in range(size):
        node = trees[tree, place]
        if node >= 0:
            stack[depth] = node
            depth += 1
            continue
        depth -= 1
        # Each depth has two rows to write in by turns: a loop that overwrites its input is not vectorised.
        free = spare + 2 * (depth - 1)
        free += stack[depth - 1] == free
        a, b, out = np.uintp(stack[depth - 1]), np.uintp(stack[depth]), np.uintp(free)
        if node == ADD:
            for n in range(table.shape[1]):
                table[out, n] = table[a, n] + table[b, n]
        elif node == SUBTRACT:
            for n in range(table.shape[1]):
                table[out, n] = table[a, n] - table[b, n]
        elif node == MULTIPLY:
            for n in range(table.shape[1]):
                table[out, n] = table[a, n] * table[b, n]
        else:
            for n in range(table.shape[1]):
                quotient = table[a, n] / table[b, n]
                table[out, n] = quotient if abs(table[b, n]) > SMALLEST_DIVISOR else np.float32(1)
        stack[depth - 1] = free
    return stack[0]


@inlined
def height(trees: Any, tree: int, size: int, stack: Any) -> int:
    """A leaf's is 1."""
    depth = 0
    for place in range(size):
        if trees[tree, place] >= 0:
            stack[depth] = 1
            depth += 1
        else:
            depth -= 1
            stack[depth - 1] = max(stack[depth - 1], stack[depth]) + 1
    return stack[0]


@inlined
def subtree_start(trees: Any, tree: int, root: int) -> int:
    start, wanted = root + 1, 1
    while wanted:
        start -= 1
        wanted += 1 if trees[tree, start] < 0 else -1
    return start


def values(tree: Any, X: Any, constants: Any) -> Any:
    table = table_of(X, constants)
    return table[evaluate(tree[None], 0, len(tree), table, np.empty(MOST_NODES, np.intp)), : len(X)].astype(float)


def written(tree: Any, names: Sequence[str], constants: Any) -> str:
    """In the usual notation, with only the brackets that it needs."""
    stack: list[tuple[str, int]] = []  # the text, and how tightly it binds
    for node in tree.tolist():
        if node >= 0:
            stack.append((names[node] if node < len(names) else f"{constants[node - len(names)]:.2f}", 3))
            continue
        (right, right_binds), (left, left_binds) = stack.pop(), stack.pop()
        binds = 1 if node in (ADD, SUBTRACT) else 2
        left = f"({left})" if left_binds < binds else left
        right = f"({right})" if right_binds < binds + (node != ADD) else right
        stack.append((f"{left} {'+−×÷'[-node - 1]} {right}", binds))
    return stack[0][0]
