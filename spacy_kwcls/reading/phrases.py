"""Finding the phrases of a table in a row of numbered words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from .lexis import JOINER

Array = np.ndarray

NOTHING = -1
_MAX_JOINERS = 3


class Phrases(NamedTuple):
    """A tree of phrases, in which each word leads from one node to the next. Node 0 is its root."""

    edges: Array
    """A hash table. Its rows are a node, a word, and the node that they lead to."""
    values: Array
    """For each node, the value of the phrase that ends there, or `NOTHING`."""


def build_phrases(entries: Iterable[tuple[Sequence[int], int]]) -> Phrases:
    """Each entry is a phrase's words and its value. Of two equal phrases the later one holds."""
    edges: dict[tuple[int, int], int] = {}
    values = {}
    for words, value in entries:
        node = 0
        for word in words:
            node = edges.setdefault((node, word), len(edges) + 1)
        values[node] = value
    by_node = np.full(len(edges) + 1, NOTHING, np.int32)
    by_node[list(values)] = list(values.values())
    table = np.full((1 << (3 * len(edges) + 1).bit_length(), 3), NOTHING, np.int32)
    _fill(table, np.array(list(edges), np.int32).reshape(-1, 2))
    return Phrases(table, by_node)


@kernel
def _fill(table: Array, edges: Array) -> None:
    for i in range(len(edges)):
        row = _row(table, edges[i, 0], edges[i, 1])
        table[row, 0], table[row, 1], table[row, 2] = edges[i, 0], edges[i, 1], i + 1


@kernel
def _row(table: Array, node: int, word: int) -> int:
    row = ((node * 40_503 + word) * 2_654_435_761 >> 7) & (len(table) - 1)
    while table[row, 0] != NOTHING and (table[row, 0] != node or table[row, 1] != word):
        row = (row + 1) & (len(table) - 1)
    return row


@kernel
def follow(edges: Array, node: int, word: int) -> int:
    """The node that `word` leads to, or `NOTHING`."""
    return edges[_row(edges, node, word), 2]


@kernel
def longest(edges: Array, values: Array, tokens: Array, i: int, stop: int) -> tuple[int, int]:
    """The value and end of the longest phrase of forms from token `i` on, or `NOTHING` and `i`."""
    value, end, node, joiners = NOTHING, i, 0, 0
    for j in range(i, stop):
        form = tokens[j].form
        if form == JOINER and node and joiners < _MAX_JOINERS:
            joiners += 1
            continue
        node, joiners = (follow(edges, node, form) if form >= 0 else NOTHING), 0
        if node == NOTHING:
            break
        if values[node] != NOTHING:
            value, end = values[node], j + 1
    return value, end


@kernel
def find_phrases(tokens: Array, edges: Array, values: Array, overlapping: bool) -> Array:
    """Rows of a first token, an end and a value: the longest phrases, each within one clause.

    With `overlapping`, one may start inside the one before it, if it ends later.
    """
    found = np.empty((len(tokens), 3), np.int32)
    count = reach = stop = 0
    for i in range(len(tokens)):
        token = tokens[i]
        if token.form < 0 or token.clause == NOTHING or (i < reach and not overlapping):
            continue
        while stop <= i or (stop < len(tokens) and tokens[stop].clause == token.clause):
            stop += 1
        value, end = longest(edges, values, tokens, i, stop)
        if value != NOTHING and end > reach:
            found[count, 0], found[count, 1], found[count, 2] = i, end, value
            count, reach = count + 1, end
    return found[:count]
