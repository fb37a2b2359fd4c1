"""Joining the channels (network, n-grams, keyword matches) into class probabilities.

Each channel gives features, and each feature has one weight.
The weights are shared by all classes, so a class with one report profits from what the common
ones teach about how far a keyword match is to be trusted.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..keywords.matching import FEATURES as MATCH_FEATURES
from ..regression import fit_choices, log_softmax, log_totals

Array = np.ndarray
# Each is texts by classes, or broadcasts to that.
Features = dict[str, Array]

# Where fitting starts, and what it falls back on where the dev set says little.
# Saved models rely on it for unseen codes, so a change needs a new format version.
PRIOR = {
    "network": 0.4,
    "ngrams": 2.1,
    "count": 0.0,
    "share": 0.8,
    "close_share": 0.7,
    "mass": 0.7,
    "rarity": 0.5,
    "precision": 0.3,
    "absence": 0.45,
    "close_share_by_count": -0.7,
    "full_by_count": -0.4,
    "other_task": 0.2,
    "unseen": 1.0,
}
PRIOR_STRENGTH = 2.0
# What a code with no training report gets in place of the network's and the n-grams' scores.
UNSEEN_NETWORK, UNSEEN_NGRAMS = -7.0, -1.0


def prior_weights(names: list[str]) -> dict[str, float]:
    if names == ["network"]:
        return {"network": 1.0}
    return {name: PRIOR[name.partition(":")[0]] for name in names}


def class_features(
    log_probabilities: Array, ngrams: Array | None, matches: Array | None, counts: Array
) -> Features:
    """The first two cover only the classes that have training reports, which come first."""
    unseen = len(counts) - log_probabilities.shape[1]
    features = {"network": _extend(log_probabilities, unseen, UNSEEN_NETWORK)}
    if ngrams is None and matches is None:
        return features
    features["count"] = count = (np.log(np.maximum(counts, 1)) / 3).astype(np.float32)
    if ngrams is not None:
        features["ngrams"] = _extend(ngrams, unseen, UNSEEN_NGRAMS)
    if matches is not None:
        features |= zip(MATCH_FEATURES, matches, strict=True)
        features["close_share"] = close = features["share"] ** 2 * features["share"]
        # Matches matter less for a class that the network knows well.
        features["close_share_by_count"] = close * count
        features["full_by_count"] = features.pop("full") * count
    return features


def unseen_score(features: Features, families: Array, trained: int) -> Array:
    """What is added to a code with no training report. Only format 1 has such classes.

    Such a code starts behind, and gains where a rare phrase of its own matches and where the
    network favours its family: the codes that share its number in `families`.
    """
    by_family = np.zeros((families.max() + 1, len(features["network"])), np.float32)
    np.add.at(by_family, families[:trained], np.exp(features["network"][:, :trained]).T)
    score = 2 * by_family[families].T + 2 * features["rarity"] - 0.75
    score[:, :trained] = 0
    return score


class Lift:
    """The log of how much likelier each class is, given the probabilities of another task's."""

    def __init__(self, together: Array) -> None:
        """`together[a, b]` counts training reports with class a of that task and b of this."""
        base = (together.sum(axis=0) + 0.5) / (together.sum() + 0.5 * together.shape[1])
        given = (together + 0.1 * base) / (together.sum(axis=1, keepdims=True) + 0.1)
        ratios = np.where(together.any(axis=0), (given + 1e-4) / (base + 1e-4), 1)
        self._ratios = ratios.astype(np.float32)

    def __call__(self, probabilities: Array) -> Array:
        # Not a matrix product, whose BLAS threads would compete with our kernels.
        return np.log(np.einsum("ta,ab->tb", probabilities, self._ratios)) / 2


def combine(features: Features, weights: Mapping[str, float], trained: int) -> Array:
    """Log probabilities. The classes after the first `trained` have no training report."""
    if len(features) == 1:
        return features["network"]
    scores = _weigh(features, weights or prior_weights(list(features)))
    if "unseen" in features:
        # Weights fitted on known classes say little of these, so the prior ranks them instead.
        prior = _weigh(features, prior_weights(list(features)))
        levels = [log_totals(own[:, :trained]) for own in (scores, prior)]
        scores[:, trained:] = prior[:, trained:] + levels[0] - levels[1]
    return log_softmax(scores)


def _weigh(features: Features, weights: Mapping[str, float]) -> Any:
    return sum(np.float32(weights[name]) * values for name, values in features.items())


def fit_weights(features: Features, gold: Array, trained: int) -> dict[str, float]:
    """The weights of greatest likelihood, pulled towards the prior. `gold` is -1 where unknown.

    Only the first `trained` classes take part.
    """
    start = prior_weights(list(features))
    rows = np.flatnonzero((gold >= 0) & (gold < trained))
    if len(features) == 1 or not len(rows):
        return start
    # The n-grams' scores span a third of the others' range.
    strength = PRIOR_STRENGTH / np.array([9.0 if name == "ngrams" else 1.0 for name in start])
    shape = features["network"].shape
    table = np.stack(
        [np.broadcast_to(values, shape)[rows, :trained] for values in features.values()]
    )
    fitted = fit_choices(table, gold[rows], np.array(list(start.values())), strength)
    return dict(zip(start, fitted.tolist(), strict=True))


def _extend(scores: Array, extra: int, value: float) -> Array:
    return np.pad(scores, [(0, 0), (0, extra)], constant_values=value) if extra else scores
