"""The six term weights."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

Array = np.ndarray


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom == 0, 1, bottom)


# `a` and `b` count a class's clauses with and without a term; `c` and `d`, the other clauses.
WEIGHTS: dict[str, Callable[[Array, Array, Array, Array], Array]] = {
    "tf": lambda a, b, c, d: np.ones(a.shape),
    "idf": lambda a, b, c, d: np.log10(_ratio(a + b + c + d, a + c)),
    "or": lambda a, b, c, d: np.log2(2 + _ratio(a * d, b * c)),
    "rf": lambda a, b, c, d: np.log2(2 + _ratio(a, c)),
    "brf": lambda a, b, c, d: np.log2(2 + _ratio(a * b, c * d)),
    "prob": lambda a, b, c, d: np.log2(1 + _ratio(a * a, b * c)),
}


class ClassScaler(TransformerMixin, BaseEstimator):
    """Scales each term by a weight that depends on the class.

    `fit_transform` gives each training row the weights of its own class. `transform` can't know
    the class, so it gives every row those of `positive`, which defaults to the rarer class.
    """

    positive: Any
    weights_: Array
    """One row for the other class, then one for the positive class."""

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        counts, labels = self._counts(X, reset=True), column_or_1d(y)
        check_consistent_length(counts, labels)
        classes, sizes = np.unique(labels, return_counts=True)
        if len(classes) != 2:
            raise ValueError(f"Term weights need 2 classes, but y has {len(classes)} class(es).")
        if self.positive is not None and self.positive not in classes.tolist():
            raise ValueError(f"positive must be one of {classes.tolist()}, not {self.positive!r}.")
        self.positive_ = classes[sizes.argmin()] if self.positive is None else self.positive
        self.weights_ = self._weigh(counts, labels == self.positive_)
        return self

    def fit_transform(self, X: Any, y: Any = None, **_: Any) -> sparse.csr_matrix:  # noqa: N803
        return self.fit(X, y)._scale(X, np.asarray(y) == self.positive_)

    def transform(self, X: Any) -> sparse.csr_matrix:  # noqa: N803
        check_is_fitted(self)
        return self._scale(X, True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def _counts(self, rows: Any, *, reset: bool) -> sparse.csr_matrix:
        counts = validate_data(self, rows, accept_sparse="csr", dtype=np.float64, reset=reset)
        return sparse.csr_matrix(counts, copy=True)

    def _weigh(self, counts: sparse.csr_matrix, positive: Array) -> Array:
        raise NotImplementedError

    def _scale(self, rows: Any, positive: Array | bool) -> sparse.csr_matrix:
        scaled = self._counts(rows, reset=False)
        classes = np.broadcast_to(positive, scaled.shape[0]).astype(int)
        scaled.data *= self.weights_[np.repeat(classes, np.diff(scaled.indptr)), scaled.indices]
        return scaled


class TermWeighter(ClassScaler):
    """Multiplies a matrix of term counts by one of the six term weights.

    Parameters
    ----------
    weighting : {"tf", "idf", "or", "rf", "brf", "prob"}, default="idf"
        The formula; see `WEIGHTS`.
    positive : label, default=None
        The class whose weights `transform` gives to every row. By default, the rarer one.

    Attributes
    ----------
    positive_ : label
        That class.
    weights_ : ndarray of shape (2, n_terms)
        Each term's weight in the other class, and in that one.

    Examples
    --------
    >>> weighter = TermWeighter(weighting="rf").fit([[1], [1], [1], [0], [0]], [1, 1, 0, 0, 0])
    >>> weighter.transform([[3]]).toarray().tolist()  # 3 * log2(2 + 2 / 1)
    [[6.0]]
    """

    def __init__(self, *, weighting: str = "idf", positive: Any = None) -> None:
        self.weighting = weighting
        self.positive = positive

    def _weigh(self, counts: sparse.csr_matrix, positive: Array) -> Array:
        if self.weighting not in WEIGHTS:
            raise ValueError(f"weighting must be one of {list(WEIGHTS)}, not {self.weighting!r}.")
        members = np.stack([~positive, positive]).astype(float)
        holding = members @ (counts > 0)
        lacking = members.sum(axis=1, keepdims=True) - holding
        return WEIGHTS[self.weighting](holding, lacking, holding[::-1], lacking[::-1])
