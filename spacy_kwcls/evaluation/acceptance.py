"""How likely a code is to be right, and whether it may be accepted unread."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import betaincinv, expit

Array = np.ndarray
# Each has one value per report.
Signals = dict[str, Array]

# The odds with which the accepted dev reports must show the target to be met.
ASSURANCE = 0.7
MIN_CONFIDENCE = 0.5
# A text is foreign to the task if it has less of any of these than almost every dev report.
RELEVANCE = ("known_words", "activation", "ngrams")
FOREIGN_SHARE = 0.005

_PRIOR_STRENGTH = 5.0


@dataclass(frozen=True)
class Acceptance:
    """With nothing fitted, confidence is the top probability and no code is accepted."""

    weights: dict[str, float] = field(default_factory=dict)
    floors: dict[str, float] = field(default_factory=dict)
    threshold: float | None = None
    target: float | None = None
    summary: str = "no threshold has been fitted, so no code is accepted"

    def confidence(self, signals: Signals) -> Array:
        if not self.weights:
            return signals["probability"]
        return expit(sum(weight * signals[name] for name, weight in self.weights.items()))

    def relevant(self, signals: Signals) -> Array:
        relevant = signals["known_words"] > 0
        for name, floor in self.floors.items():
            relevant &= signals[name] >= floor
        return relevant

    def accepts(self, signals: Signals, confidence: Array) -> Array:
        if self.threshold is None:
            return np.zeros(len(confidence), bool)
        return (confidence >= self.threshold) & self.relevant(signals) & (signals["eligible"] > 0)


def fit_acceptance(signals: Signals, right: Array, folds: Array, target: float) -> Acceptance:
    """Fit the confidence on all reports, and the threshold on cross-fitted confidences."""
    names = [n for n in ("odds", "one", "network", "ngrams", "count", "rival") if n in signals]
    table = np.stack([signals[name] for name in names], axis=1).astype(np.float64)
    confidence = np.zeros(len(right))
    for fold in np.unique(folds):
        held = folds == fold
        confidence[held] = expit(table[held] @ _logistic(table[~held], right[~held]))
    weights = dict(zip(names, _logistic(table, right).tolist(), strict=True))
    typical = right if right.any() else ~right
    floors = {
        name: float(np.quantile(signals[name][typical], FOREIGN_SHARE, method="lower"))
        for name in RELEVANCE
        if name in signals
    }
    possible = Acceptance(weights, floors, MIN_CONFIDENCE).accepts(signals, confidence)
    threshold = lowest_threshold(confidence[possible], right[possible], target)
    if threshold is None:
        return Acceptance(weights, floors, None, target, _why_none(right, target))
    taken = possible & (confidence >= threshold)
    summary = (
        f"codes of confidence {threshold:.3f} or more are accepted: {taken.mean():.0%} of the "
        f"{len(right):,} held-out reports, {right[taken].mean():.1%} of them right"
    )
    return Acceptance(weights, floors, threshold, target, summary)


def lowest_threshold(confidence: Array, right: Array, target: float) -> float | None:
    """The least confidence above which accuracy is `target` or more, with odds `ASSURANCE`."""
    order = np.argsort(-confidence, kind="stable")
    ranked, hits = confidence[order], np.cumsum(right[order])
    misses = np.arange(1, len(order) + 1) - hits
    assured = betaincinv(hits + 1, misses + 1, 1 - ASSURANCE) >= target
    ends = np.flatnonzero(assured & (ranked > np.append(ranked[1:], -1)))
    return float(ranked[ends[-1]]) if len(ends) else None


def _why_none(right: Array, target: float) -> str:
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
    """Logistic regression, pulled towards the first column alone: the model's own odds."""
    from scipy.optimize import minimize  # Slow to import, and prediction does without.

    prior, signs = np.eye(table.shape[1])[0], np.where(right, 1, -1)

    def loss(weights: Array) -> tuple[float, Array]:
        odds, pull = table @ weights, _PRIOR_STRENGTH * (weights - prior)
        value = np.logaddexp(0, -signs * odds).sum() + pull @ (weights - prior) / 2
        return value, table.T @ (expit(odds) - right) + pull

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x
