"""The weight factor, which carries the captions' term scores into the clauses."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

from .weights import ClassScaler

Array = np.ndarray
TermLists = Sequence[Sequence[str]]


class _FactorScaler(ClassScaler):
    def __init__(self, factors: Array, positive: Any) -> None:
        self.factors = factors
        self.positive = positive

    def _weigh(self, counts: sparse.csr_matrix, positive: Array) -> Array:
        return np.stack([1 / self.factors, self.factors])


class WeightFactor(TransformerMixin, BaseEstimator):
    """Turns lists of terms into counts times `log2(2 + score)`, by `CaptionGraph.scores_`.

    `fit_transform` divides by the factor instead in the rows that are not `positive`.
    `transform` treats every row as positive. A term with no score keeps its count.
    """

    def __init__(self, *, scores: Mapping[str, float] | None = None, positive: Any = None) -> None:
        self.scores = scores
        self.positive = positive

    def fit(self, X: TermLists, y: Any) -> Self:  # noqa: N803
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: TermLists, y: Any = None, **_: Any) -> sparse.csr_matrix:  # noqa: N803
        self.vectorizer_ = CountVectorizer(analyzer=list)
        counts = self.vectorizer_.fit_transform(X)
        scores = np.array([(self.scores or {}).get(t, 0.0) for t in self.get_feature_names_out()])
        self.factors_ = np.log2(2 + scores)
        self.scaler_ = _FactorScaler(self.factors_, self.positive)
        return self.scaler_.fit_transform(counts, y)

    def transform(self, X: TermLists) -> sparse.csr_matrix:  # noqa: N803
        check_is_fitted(self)
        return self.scaler_.transform(self.vectorizer_.transform(X))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return self.vectorizer_.get_feature_names_out()
