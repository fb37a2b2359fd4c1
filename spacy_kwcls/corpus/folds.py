"""Cross-validation: scoring every report by a model that was fitted without it."""

from collections.abc import Callable

import numpy as np

Array = np.ndarray

FOLDS = 5


def deal_folds(clusters: Array, kinds: Array | None = None, seed: int = 0) -> Array:
    """Each report's fold. Clusters (see `clusters_of`) are dealt out in turn, and stay whole.

    With a number in `kinds` for each cluster, every fold gets its share of each kind.
    """
    if kinds is not None:
        shuffled = np.random.default_rng(seed).permutation(len(kinds))
        clusters = np.argsort(shuffled[np.argsort(kinds[shuffled], kind="stable")])[clusters]
    return clusters % FOLDS


def cross_predict(folds: Array, predict: Callable[[Array], Array]) -> Array:
    """A score for each row. `predict(held)` scores the rows of that mask, fitting on the rest."""
    scores = np.zeros(len(folds))
    for fold in np.unique(folds):
        scores[folds == fold] = predict(folds == fold)
    return scores
