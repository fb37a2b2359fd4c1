"""How much each term matters in outside text, by PageRank on its co-occurrence graph."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer

from ..text.association import npmi

Array = np.ndarray


def cooccurrence_graph(counts: sparse.csr_matrix, min_npmi: float) -> sparse.csr_matrix:
    """Joins terms whose NPMI is above `min_npmi`, by NPMI times their number of shared texts."""
    present = (counts > 0).astype(float)
    together = (present.T @ present).tocoo()
    total, share = counts.shape[0], together.diagonal() / counts.shape[0]
    strength = npmi(together.data / total, share[together.row], share[together.col])
    kept = (strength > min_npmi) & (together.row != together.col)
    edges = (strength * together.data)[kept], (together.row[kept], together.col[kept])
    return sparse.csr_matrix(edges, shape=together.shape)


def pagerank(graph: sparse.csr_matrix, start: Array, max_rounds: int = 1000) -> Array:
    """Edge-weighted PageRank with no random jump, which keeps the sum of the scores.

    Half of each score stays in place, or a pair would swap scores for ever. So does all of an
    isolated vertex's.
    """
    degree = np.asarray(graph.sum(axis=1)).ravel()
    scores = start.astype(float)
    for _ in range(max_rounds):
        leaving = np.where(degree > 0, scores / 2, 0)
        change = graph.T @ (leaving / np.where(degree > 0, degree, 1)) - leaving
        scores += change
        if np.abs(change).sum() <= 1e-9 * scores.sum():
            break
    return scores


class CaptionGraph(BaseEstimator):
    """Scores the terms of captions, each given as a list of terms, by how central they are.

    A term starts at its collection frequency times its document frequency.

    Parameters
    ----------
    pagerank : bool, default=True
        Whether terms then pass their scores on to the terms that they occur with.
    min_npmi : float, default=0.4
        How strongly two terms must go together to be joined.
    log_scale : bool, default=False
        Whether scores become `log(1 + score)`, over the greatest such value.

    Attributes
    ----------
    scores_ : dict of str to float
        Each term's score.

    Examples
    --------
    >>> CaptionGraph(pagerank=False).fit([["mass", "mass"], ["mass", "cyst"]]).scores_
    {'cyst': 1, 'mass': 6}
    """

    def __init__(
        self, *, pagerank: bool = True, min_npmi: float = 0.4, log_scale: bool = False
    ) -> None:
        self.pagerank = pagerank
        self.min_npmi = min_npmi
        self.log_scale = log_scale

    def fit(self, X: Sequence[Sequence[str]], y: Any = None) -> Self:  # noqa: N803
        vectorizer = CountVectorizer(analyzer=list)
        counts = vectorizer.fit_transform(X)
        scores = np.asarray(counts.sum(axis=0)).ravel() * counts.getnnz(axis=0)
        if self.pagerank:
            scores = pagerank(cooccurrence_graph(counts, self.min_npmi), scores)
        if self.log_scale:
            scores = np.log1p(scores) / np.log1p(scores.max())
        self.scores_ = dict(zip(vectorizer.get_feature_names_out(), scores.tolist(), strict=True))
        return self
