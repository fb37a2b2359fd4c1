"""One small model for each kind of choice: a weight for each feature, none of which names a class.

A candidate's probability is the softmax of its score among those of its tumour, and a score for
"none of these".
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..regression import fit_choices
from .tables import ranges

Array = np.ndarray
Weights = Mapping[str, float]

NONE = "none of these"
_VALUES = 100_000
_STRENGTH = 1.0


class Candidates(NamedTuple):
    """The values that each tumour might take for one task, in the order of the tumours."""

    tumor: Array
    value: Array
    span: Array
    """The first and the end token of its best mention, or -1."""
    features: dict[str, Array]

    def take(self, kept: Array) -> "Candidates":
        features = {name: values[kept] for name, values in self.features.items()}
        return Candidates(self.tumor[kept], self.value[kept], self.span[kept], features)


class Choices(NamedTuple):
    """By tumour."""

    value: Array
    """-1 where there is no candidate."""
    probability: Array
    span: Array
    candidates: Candidates
    probabilities: Array
    """By candidate."""


def tally(
    tumor: Array, value: Array, spans: Array, merit: Array, mentions: Mapping[str, Array]
) -> Candidates:
    """A candidate for each distinct tumour and value. A feature is `log(1 + x)` of a column's sum.

    Of its mentions, the first of the greatest `merit` is its best.
    """
    keys = tumor.astype(np.int64) * _VALUES + value
    order = np.lexsort((-merit, keys))
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    table = np.array(list(mentions.values()), np.float32).reshape(len(mentions), -1)[:, order]
    sums = np.log1p(np.add.reduceat(table, starts, axis=1)) if len(starts) else table
    best = order[starts]
    return Candidates(tumor[best], value[best], spans[best], dict(zip(mentions, sums, strict=True)))


def greatest(tumor: Array, values: Array, count: int, least: float = 0) -> Array:
    """For each of `count` tumours, the greatest of its `values`, or `least`."""
    top = np.full(count, least, np.float64)
    np.maximum.at(top, tumor, values.astype(np.float64))
    return top


def choose(candidates: Candidates, weights: Weights, count: int) -> Choices:
    """The likeliest candidate of each of `count` tumours."""
    tumor, features = candidates.tumor, candidates.features
    table = np.array(list(features.values()), np.float64).reshape(len(features), -1)
    # Not a matrix product, whose sum for a report would depend on its batch.
    odds = np.exp((table * [[weights.get(name, 0.0)] for name in features]).sum(axis=0))
    probabilities = odds / (np.bincount(tumor, odds, count) + np.exp(weights.get(NONE, 0.0)))[tumor]
    order = np.lexsort((-probabilities, tumor))
    best = order[np.flatnonzero(np.diff(tumor[order], prepend=-1))]
    value, probability, span = np.full(count, -1), np.zeros(count), np.full((count, 2), -1)
    own = tumor[best]
    value[own], probability[own], span[own] = (
        candidates.value[best],
        probabilities[best],
        candidates.span[best],
    )
    return Choices(value, probability, span, candidates, probabilities)


def fit_ranker(candidates: Candidates, right: Array) -> dict[str, float]:
    """The weights under which the `right` candidates are likeliest. A tumour may have none."""
    _, starts, rows = np.unique(candidates.tumor, return_index=True, return_inverse=True)
    columns = 1 + np.arange(len(rows)) - starts[rows]
    names = [*candidates.features, NONE]
    # The last feature marks the places that a tumour with fewer candidates leaves empty.
    table = np.zeros((len(names) + 1, len(starts), columns.max() + 1))
    table[:-2, rows, columns] = list(candidates.features.values())
    table[-2, :, 0] = table[-1, :, 1:] = 1
    table[-1, rows, columns] = 0
    gold = np.zeros(len(starts), int)
    gold[rows[right]] = columns[right]
    fitted = fit_choices(table, gold, np.append(np.zeros(len(names)), -50), _STRENGTH)
    return {name: round(weight, 3) for name, weight in zip(names, fitted.tolist(), strict=False)}


def rivalries(candidates: Candidates) -> tuple[Array, Array]:
    """Every ordered pair of candidates of one tumour."""
    tumor = candidates.tumor
    return ranges(np.searchsorted(tumor, tumor), np.searchsorted(tumor, tumor, "right"))
