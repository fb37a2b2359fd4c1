"""The linear SVM on weighted terms, its calibration and its threshold."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from ..corpus.folds import cross_predict, deal_folds
from ..corpus.scores import f1, ranked_hits
from ..errors import InputError
from ..weighting.factor import WeightFactor
from ..weighting.weights import TermWeighter
from .casefinding import MUST_FLAG, MUST_NOT_FLAG, UNRULED, probability_of

Array = np.ndarray

MIN_PER_CLASS = 3
# A clause that the rule flags is at least more likely cancer than not.
_RULED = 0.51


@dataclass(frozen=True)
class Rows:
    terms: Sequence[list[str]]
    positive: Array

    def take(self, chosen: Array) -> "Rows":
        return Rows([self.terms[i] for i in np.flatnonzero(chosen).tolist()], self.positive[chosen])


@dataclass(frozen=True)
class Recipe:
    weighting: str
    cost: float
    balanced: bool
    caption_scores: Mapping[str, float] | None = None
    weak: Rows | None = None
    weak_weight: float = 0.0
    """What the weak examples weigh together, as a share of the labelled ones."""
    seed: int = 0

    def pipeline(self) -> Pipeline:
        return make_pipeline(
            WeightFactor(scores=self.caption_scores, positive=True),
            TermWeighter(weighting=self.weighting, positive=True),
            LinearSVC(loss="hinge", C=self.cost, max_iter=20_000, random_state=self.seed),
        )

    def fit(self, rows: Rows) -> Pipeline:
        terms, positive = list(rows.terms), rows.positive
        weights = _balance(positive) if self.balanced else np.ones(len(positive))
        if self.weak and self.weak_weight:
            share = self.weak_weight * len(positive) / len(self.weak.positive)
            weights = np.concatenate([weights, share * _balance(self.weak.positive)])
            terms += self.weak.terms
            positive = np.concatenate([positive, self.weak.positive])
        with warnings.catch_warnings():
            # Calibration measures the model as it is, converged to the last digit or not.
            warnings.simplefilter("ignore", ConvergenceWarning)
            return self.pipeline().fit(terms, positive, linearsvc__sample_weight=weights)


@dataclass(frozen=True)
class Scorer:
    """A fitted pipeline and its calibration, folded into one log-odds weight for each term."""

    weights: dict[str, float]
    bias: float
    threshold: float
    rule_weight: float = 0.0
    """What the log odds of the built-in rules count for."""

    def probability(
        self, terms: Iterable[str], ruling: int, rule_odds: float = 0.0, lift: float = 0.0
    ) -> float:
        log_odds = self.bias + lift + sum(self.weights.get(term, 0.0) for term in terms)
        probability = probability_of(log_odds + self.rule_weight * rule_odds)
        if ruling == MUST_FLAG:
            return max(probability, self.threshold, _RULED)
        return min(probability, 0.99 * self.threshold) if ruling == MUST_NOT_FLAG else probability


def fit_scorer(
    recipe: Recipe,
    rows: Rows,
    rulings: Array,
    clusters: Array,
    recall_target: float,
    rule_odds: Array | float = 0.0,
) -> tuple[Scorer, Array]:
    """The scorer, and whether it flags each row in cross-validation.

    Rows that share a number in `clusters` stay in one fold.
    """
    has = [np.bincount(clusters, side) > 0 for side in (rows.positive, ~rows.positive)]
    if min(side.sum() for side in has) < MIN_PER_CLASS:
        raise InputError(
            f"Each class needs clauses from at least {MIN_PER_CLASS} patients or distinct rows, "
            "so that the threshold can be cross-validated."
        )
    margins = cross_predict(
        deal_folds(clusters, has[0].astype(int) - has[1], recipe.seed),
        lambda held: recipe.fit(rows.take(~held)).decision_function(rows.take(held).terms),
    )
    spread = margins.std() or 1.0
    opinions = np.stack(np.broadcast_arrays(margins / spread, rule_odds), axis=1)
    platt = LogisticRegression(C=10).fit(opinions, rows.positive)
    probabilities = platt.predict_proba(opinions)[:, 1]
    threshold = choose_threshold(probabilities, rows.positive, rulings, recall_target)
    counter, weighter, svm = (step for _, step in recipe.fit(rows).steps)
    slope = platt.coef_[0, 0].item() / spread
    weights = slope * svm.coef_[0] * counter.weights_[1] * weighter.weights_[1]
    terms: Any = counter.get_feature_names_out()
    scorer = Scorer(
        {term: weight for term, weight in zip(terms, weights.tolist(), strict=True) if weight},
        slope * svm.intercept_.item() + platt.intercept_.item(),
        threshold,
        platt.coef_[0, 1].item(),
    )
    return scorer, np.where(rulings == UNRULED, probabilities >= threshold, rulings == MUST_FLAG)


def choose_threshold(
    probabilities: Array, positive: Array, rulings: Array, recall_target: float
) -> float:
    """The threshold of best macro F1 among those that reach `recall_target`, or come nearest."""
    forced = np.select([rulings == MUST_FLAG, rulings == MUST_NOT_FLAG], [1.0, 0.0], probabilities)
    ranked, flagged, hits = ranked_hits(forced, positive)
    total, others = positive.sum(), (~positive).sum()
    both = f1(hits, total, flagged) + f1(others - flagged + hits, others, len(forced) - flagged)
    below = np.append(ranked[1:], 0.0)
    possible = ranked > below
    if not possible.any():
        return 0.5
    enough = hits / total >= min(recall_target, (hits / total)[possible].max())
    best = np.where(possible & enough, both, -1).argmax()
    return float((ranked[best] + below[best]) / 2)


def _balance(positive: Array) -> Array:
    """Weights that give each class half of the total."""
    return len(positive) / 2 / np.bincount(positive)[positive.astype(int)]
