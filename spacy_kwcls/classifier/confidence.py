"""How likely a code is to be right, and whether it may be accepted unread.

Signals describe a report's chosen class. A logistic regression turns them into a confidence, and a
threshold on that decides acceptance.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from ..corpus.folds import cross_predict
from ..errors import InputError
from ..regression import fit_choices
from .joining import Features

Array = np.ndarray
# Each has one value per report.
Signals = dict[str, Array]

# What registries ask of codes that nobody reads.
DEFAULT_TARGET = 0.97
# The odds with which the accepted dev reports must show the target to be met.
ASSURANCE = 0.7
MIN_CONFIDENCE = 0.5
# A text is foreign to the task if it has less of any of these than almost every dev report.
RELEVANCE = ("known_words", "activation", "ngrams")
FOREIGN_SHARE = 0.005

_PRIOR_STRENGTH = 5.0
# The regression starts from the odds, and has no use for these others.
_NOT_WEIGHED = ("odds", "probability", "eligible", "known_words", "activation", "not_reportable")


@dataclass(frozen=True)
class Acceptance:
    """A task's fitted confidence and threshold.

    `weights` are the regression's, by signal. `floors` are the least signals of a text that is
    relevant to the task. With nothing fitted, confidence is the top probability and no code is
    accepted.
    """

    weights: dict[str, float] = field(default_factory=dict)
    floors: dict[str, float] = field(default_factory=dict)
    threshold: float | None = None
    target: float | None = None
    summary: str = "no threshold has been fitted, so no code is accepted"

    def confidence(self, signals: Signals) -> Array:
        if not self.weights:
            return signals["probability"]
        return _from_log_odds(sum(weight * signals[name] for name, weight in self.weights.items()))

    def relevant(self, signals: Signals) -> Array:
        relevant = signals["known_words"] > 0
        for name, floor in self.floors.items():
            relevant &= signals[name] >= floor
        return relevant

    def accepts(self, signals: Signals, confidence: Array) -> Array:
        if self.threshold is None:
            return np.zeros(len(confidence), bool)
        return (confidence >= self.threshold) & self.relevant(signals) & (signals["eligible"] > 0)


def signals_of(features: Features, probabilities: Array, best: Array, counts: Array) -> Signals:
    """Those of each text's `best` class. `counts` has each class's training reports."""
    # The features lack a code that only the reader knows.
    texts, known = np.arange(len(best)), best < len(counts)
    chosen, count = (texts, best * known), counts[best * known] * known
    network = np.exp(features["network"][chosen]) * known
    shares = np.array([probabilities[texts, best], network], np.float64)
    odds = log_odds(shares)
    signals = {
        "probability": shares[0],
        "odds": odds[0],
        "one": np.ones(len(best)),
        "network": odds[1] / 3,
        "count": np.log(np.maximum(count, 1)) / 3 - 1.3,
        # Nothing shows how often a code that training never saw is right.
        "eligible": (best >= 0) & (count > 0),
    }
    if "ngrams" in features:
        signals["ngrams"] = np.where(known, features["ngrams"][chosen], -1)
    if "mass" in features:
        others = np.arange(len(counts)) != best[:, None]
        signals["rival"] = (features["mass"] * others).max(axis=1)
    return signals


def log_odds(probability: Array) -> Array:
    bounded = np.minimum(np.maximum(probability, 1e-5), 1 - 1e-5)
    return np.log(bounded / (1 - bounded))


def _from_log_odds(odds: Array | float) -> Array:
    return 1 / (1 + np.exp(-np.maximum(odds, -80)))


def check_target(target: float | None) -> None:
    if target is not None and not 0.5 <= target < 1:
        raise InputError(
            f"--target-accuracy must be from 0.5 to under 1, as 0.97 is, not {target}."
        )


def fit_acceptance(
    signals: Signals, right: Array, folds: Array, target: float, stands_for: Array | None = None
) -> Acceptance:
    """Fit the confidence on all reports, and the threshold on cross-fitted confidences.

    `stands_for` has each report's `Report.weight`.
    """
    counts = np.ones(len(right)) if stands_for is None else stands_for
    names, table = _weighed(signals)
    confidence = held_out_confidence(signals, right, folds)
    weights = dict(zip(names, _logistic(table, right).tolist(), strict=True))
    typical = right if right.any() else ~right
    floors = {
        name: float(np.quantile(signals[name][typical], FOREIGN_SHARE, method="lower"))
        for name in RELEVANCE
        if name in signals
    }
    possible = Acceptance(weights, floors, MIN_CONFIDENCE).accepts(signals, confidence)
    threshold = lowest_threshold(confidence[possible], right[possible], target, counts[possible])
    if threshold is None:
        return Acceptance(weights, floors, None, target, why_none(right, target))
    taken = possible & (confidence >= threshold)
    summary = (
        f"codes of confidence {threshold:.3f} or more are accepted: "
        f"{np.average(taken, weights=counts):.0%} of the {len(right):,} held-out reports, "
        f"{np.average(right[taken], weights=counts[taken]):.1%} of them right"
    )
    return Acceptance(weights, floors, threshold, target, summary)


def held_out_confidence(signals: Signals, right: Array, folds: Array) -> Array:
    """Each report's, from weights that were fitted on the other folds."""
    _, table = _weighed(signals)
    return cross_predict(
        folds, lambda held: _from_log_odds(table[held] @ _logistic(table[~held], right[~held]))
    )


def _weighed(signals: Signals) -> tuple[list[str], Array]:
    names = ["odds", *(name for name in signals if name not in _NOT_WEIGHED)]
    return names, np.stack([signals[name] for name in names], axis=1).astype(np.float64)


def lowest_threshold(
    confidence: Array, right: Array, target: float, stands_for: Array | None = None
) -> float | None:
    """The least confidence above which accuracy is `target` or more, with odds `ASSURANCE`.

    Reports of unequal weight tell less than their number: they count as Kish's effective size.
    """
    from scipy.special import betaincinv  # Slow to import, and prediction does without.

    order = np.argsort(-confidence, kind="stable")
    ranked, weights = (
        confidence[order],
        np.ones(len(order)) if stands_for is None else stands_for[order],
    )
    ends = np.flatnonzero(np.diff(ranked, append=-np.inf))
    total, hits, squares = (x.cumsum()[ends] for x in (weights, weights * right[order], weights**2))
    taken, hits = total**2 / squares, hits * total / squares
    assured = ranked[ends][betaincinv(hits + 1, taken - hits + 1, 1 - ASSURANCE) >= target]
    return float(assured[-1]) if len(assured) else None


def why_none(right: Array, target: float) -> str:
    needed = math.ceil(math.log(1 - ASSURANCE) / math.log(target)) - 1
    if len(right) < 2 * needed:
        reason = f"the {needed} surest codes must all be right, out of only {len(right)} in all"
    else:
        reason = f"even the most confident of the {len(right):,} are wrong too often"
    return (
        f"no code is accepted. The held-out reports can't show {target:.1%} accuracy: {reason}. "
        "Add labelled reports, or lower --target-accuracy"
    )


def _logistic(table: Array, right: Array) -> Array:
    """Weights for the choice of wrong or right, pulled towards the model's own odds alone."""
    choices = np.stack([np.zeros_like(table.T), table.T], axis=2)
    return fit_choices(choices, right.astype(int), np.eye(table.shape[1])[0], _PRIOR_STRENGTH)
