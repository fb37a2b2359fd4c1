"""The measures behind the report's figures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..corpus.scores import f1, ranked_hits
from .evaluate import Outcome

Array = np.ndarray

RESAMPLES = 500
_BANDS = [1, 50, 500, 5000], [1, 5, 20, 100], [1, 3, 10, 30]


class Band(NamedTuple):
    name: str
    reports: int
    accuracy: float


def f1_intervals(outcomes: Sequence[Outcome]) -> dict[str, tuple[float, float]]:
    """95% bootstrap intervals of micro and macro F1, over resampled reports.

    A resample lacks some rare classes, which lifts its macro F1. So the intervals have the
    resamples' spread, about the measured value.
    """
    cells = Counter((one.gold, one.guess or "") for one in outcomes)
    names, numbers = np.unique(list(cells), return_inverse=True)
    gold, guess = numbers.reshape(-1, 2).T
    counts = np.array(list(cells.values()))

    def scores(weights: Array) -> tuple[float, float]:
        right = np.bincount(gold, weights * (gold == guess), len(names))
        sizes = np.array([np.bincount(side, weights, len(names)) for side in (gold, guess)])
        present = sizes.any(axis=0) & (names != "")
        return right.sum() / weights.sum(), f1(right[present], *sizes[:, present]).mean()

    draws = np.random.default_rng(0).multinomial(len(outcomes), counts / counts.sum(), RESAMPLES)
    resampled = np.array([scores(draw) for draw in draws])
    spread = np.quantile(resampled - resampled.mean(axis=0), [0.025, 0.975], axis=0)
    micro, macro = (spread + scores(counts)).clip(0, 1).T.tolist()
    return {"micro_f1": tuple(micro), "macro_f1": tuple(macro)}


def accuracy_by_count(outcomes: Sequence[Outcome], counts: Mapping[str, int]) -> list[Band]:
    """Accuracy by the true class's training count. A large corpus gets the paper's bands."""
    edges = next((own for own in _BANDS if own[-1] <= max(counts.values())), _BANDS[-1])
    names = ["0", *(f"{a:,} to {b - 1:,}" for a, b in pairwise(edges)), f"{edges[-1]:,}+"]
    bands = np.searchsorted(edges, [counts.get(one.gold, 0) for one in outcomes], side="right")
    right = np.array([one.gold == one.guess for one in outcomes])
    return [
        Band(names[b], int((bands == b).sum()), right[bands == b].mean()) for b in np.unique(bands)
    ]


def ranked_curve(scores: Array, hits: Array) -> tuple[Array, Array]:
    """The counts of `ranked_hits`, thinned to as many points as a chart can show."""
    _, taken, found = ranked_hits(scores, hits)
    shown = np.unique(np.linspace(0, len(taken) - 1, 400).astype(int))
    return taken[shown], found[shown]


def confusions(outcomes: Sequence[Outcome], top: int) -> list[tuple[str, str, int]]:
    errors = Counter((one.gold, one.guess or "") for one in outcomes if one.gold != one.guess)
    return [(gold, guess, count) for (gold, guess), count in errors.most_common(top)]
