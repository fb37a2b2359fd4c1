"""The penalised logistic regression behind the joining weights, confidence and the rankers."""

import numpy as np

Array = np.ndarray


def fit_choices(
    table: Array, gold: Array, prior: Array, strength: Array | float, emphasis: Array | float = 1.0
) -> Array:
    """The weights `w` under which each row's `gold` choice is likeliest, pulled towards `prior`.

    `table[feature, row, choice]` gives a choice the probability `softmax(w @ table)`. The penalty
    is `strength * (w - prior)**2 / 2`. Each row counts `emphasis` times.
    """
    from scipy.optimize import minimize  # Slow to import, and prediction does without.

    truth = np.arange(len(gold)), gold
    observed = (table[:, *truth] * emphasis).sum(axis=1, dtype=np.float64)

    def loss(weights: Array) -> tuple[float, Array]:
        logs = log_softmax(np.einsum("f,frc->rc", weights.astype(table.dtype), table))
        expected = np.einsum("rc,frc->fr", np.exp(np.maximum(logs, -40)), table)
        pull = strength * (weights - prior)
        value = -(logs[truth] * emphasis).sum(dtype=np.float64) + pull @ (weights - prior) / 2
        return value, (expected * emphasis).sum(axis=1) - observed + pull

    tolerance = {"ftol": 100 * float(np.finfo(table.dtype).eps)}
    return minimize(loss, prior, jac=True, method="L-BFGS-B", options=tolerance).x


def log_softmax(scores: Array) -> Array:
    return scores - log_totals(scores)


def log_totals(scores: Array) -> Array:
    """Each row's log of the sum of exponentials. SciPy's has too much overhead for one report."""
    top = scores.max(axis=1, keepdims=True)
    # The floor keeps out subnormal floats, which are very slow.
    return top + np.log(np.exp(np.maximum(scores - top, -40)).sum(axis=1, keepdims=True))
