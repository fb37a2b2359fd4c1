"""The weight factor, which carries the captions' term scores into the clauses."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from .weights import ClassScaler

Array = np.ndarray


class WeightFactor(ClassScaler):
    """Turns lists of terms into counts times the factor `log2(2 + score)`.

    `fit_transform` divides by the factor instead in the rows that are not `positive`.
    `transform` treats every row as positive. A term with no score keeps its count.

    Parameters
    ----------
    scores : mapping of str to float, default=None
        Each term's score, as `CaptionGraph.scores_` has them.
    positive : label, default=None
        The class whose counts are multiplied. By default, the rarer one.

    Attributes
    ----------
    vectorizer_ : CountVectorizer
        Has the column of each term.
    weights_ : ndarray of shape (2, n_terms)
        The factors' inverses, and the factors.

    Examples
    --------
    >>> factor = WeightFactor(scores={"mass": 2}, positive=1)
    >>> factor.fit_transform([["mass"], ["cyst", "mass"]], [1, 0]).toarray().tolist()
    [[0.0, 2.0], [1.0, 0.5]]
    """

    def __init__(self, *, scores: Mapping[str, float] | None = None, positive: Any = None) -> None:
        self.scores = scores
        self.positive = positive

    def fit(self, X: Sequence[Sequence[str]], y: Any) -> Self:  # noqa: N803
        self.vectorizer_ = CountVectorizer(analyzer=list).fit(X)
        return super().fit(X, y)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return self.vectorizer_.get_feature_names_out()

    def _counts(self, rows: Any, *, reset: bool) -> sparse.csr_matrix:
        return self.vectorizer_.transform(rows).astype(float)

    def _weigh(self, counts: sparse.csr_matrix, positive: Array) -> Array:
        scores = np.array([(self.scores or {}).get(t, 0.0) for t in self.get_feature_names_out()])
        return np.log2(2 + scores) ** np.array([[-1], [1]])
