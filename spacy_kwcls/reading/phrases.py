"""Finding the phrases of a table in a row of numbered words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..compiled import inner, kernel
from .lexis import JOINER

Array = np.ndarray

NOTHING = -1
_MAX_JOINERS = 3


class Phrases(NamedTuple):
    """A tree of phrases, in which each word leads from one node to the next. Node 0 is its root."""

    edges: Array
    """A hash table. Its rows are a node, a word, and the node that they lead to.

    A fourth column has, in each word's own row, where it leads from the root.
    """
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
    listed = np.array(list(edges), np.int32).reshape(-1, 2)
    size = max(3 * len(edges), int(listed[:, 1].max(initial=0)) - JOINER) + 1
    table = np.full((1 << size.bit_length(), 4), NOTHING, np.int32)
    _fill(table, listed)
    return Phrases(table, by_node)


@kernel
def _fill(table: Array, edges: Array) -> None:
    for i in range(len(edges)):
        row = _row(table, edges[i, 0], edges[i, 1])
        table[row, 0], table[row, 1], table[row, 2] = edges[i, 0], edges[i, 1], i + 1
        if not edges[i, 0]:
            table[edges[i, 1], 3] = i + 1


@inner
def _row(table: Array, node: int, word: int) -> int:
    row = ((node * 40_503 + word) * 2_654_435_761 >> 7) & (len(table) - 1)
    while table[row, 0] != NOTHING and (table[row, 0] != node or table[row, 1] != word):
        row = (row + 1) & (len(table) - 1)
    return row


@inner
def follow(edges: Array, node: int, word: int) -> int:
    """The node that `word` leads to, or `NOTHING`."""
    return edges[_row(edges, node, word), 2] if node else from_root(edges, word)


@inner
def from_root(edges: Array, word: int) -> int:
    """The last rows are no word's own, so they serve for any other number."""
    return edges[min(word, len(edges) - 1), 3]


@inner
def find_openers(tokens: Array, edges: Array, openers: Array) -> int:
    """Fill in the tokens whose form starts a phrase, and return how many they are.

    It has no branch for the processor to guess wrongly, and most tokens start none.
    """
    count = 0
    for i in range(len(tokens)):
        openers[count] = i
        count += from_root(edges, tokens[i].form) != NOTHING
    return count


@inner
def longest(edges: Array, values: Array, tokens: Array, i: int, uncut: bool) -> tuple[int, int]:
    """The value and end of the longest phrase of forms from token `i` on, or `NOTHING` and `i`.

    It lies within a clause, once those are numbered, and if `uncut` it crosses no cut.
    """
    value, end, node, joiners = NOTHING, i, 0, 0
    for j in range(i, len(tokens)):
        form = tokens[j].form
        if (tokens[j].clause != tokens[i].clause) | uncut & tokens[j].cut & (j > i):
            break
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
    openers, count, reach = np.empty(len(tokens), np.int32), 0, 0
    found = np.empty((find_openers(tokens, edges, openers), 3), np.int32)
    for i in openers[: len(found)]:
        if tokens[i].clause == NOTHING or (i < reach and not overlapping):
            continue
        value, end = longest(edges, values, tokens, i, False)
        if value != NOTHING and end > reach:
            found[count, 0], found[count, 1], found[count, 2] = i, end, value
            count, reach = count + 1, end
    return found[:count]
