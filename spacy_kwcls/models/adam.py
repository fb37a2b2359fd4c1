"""Adam in one pass over the weights, and over only the embedding rows in use."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from thinc.api import Optimizer

from ..compiled import kernel, run_jobs, thread_count

Array = np.ndarray
Key = tuple[int, str]


def hold_then_fall(rate: float, total_steps: int, decay_share: float) -> Iterator[float]:
    """`rate`, falling evenly to zero over the last `decay_share` of a run of known length."""
    falling = total_steps * decay_share
    for step in count():
        yield rate * min(1.0, max(total_steps - step, 0) / falling) if falling else rate


class SparseAdam(Optimizer):
    """Thinc's Adam, plus a quicker step that our networks take on the CPU.

    The moments of a row that has no gradient stay as they are, as in `torch.optim.SparseAdam`.
    """

    mom1: dict[Key, Any]
    mom2: dict[Key, Any]

    def __init__(
        self, learn_rate: Any, *, beta1: float, beta2: float, eps: float, embedding_rate: float
    ) -> None:
        super().__init__(
            learn_rate, beta1=beta1, beta2=beta2, eps=eps, L2=0.0, grad_clip=0.0, use_averages=False
        )
        self.embedding_rate = embedding_rate

    def step_rows(self, key: Key, weights: Array, gradient: Array, rows: Array | None) -> None:
        """Update `weights` in place: all of them, or the `rows` that `gradient` is for."""
        rate = self.learn_rate * (1.0 if rows is None else self.embedding_rate)
        if rows is None:
            rows = np.arange(len(weights))
        if key not in self.mom1:
            self.mom1[key] = np.zeros(weights.size, np.float32)
            self.mom2[key] = np.zeros(weights.size, np.float32)
        self.nr_update[key] += 1
        steps = self.nr_update[key]
        rate *= (1 - self.b2**steps) ** 0.5 / (1 - self.b1**steps)
        settings = np.array([rate, self.b1, self.b2, self.eps], np.float32)
        state = [
            np.reshape(array, (len(weights), -1))
            for array in (weights, self.mom1[key], self.mom2[key])
        ]
        gradient = gradient.reshape(len(rows), state[0].shape[1])
        share = len(rows) // thread_count() + 1
        run_jobs(
            lambda i: _step(*state, gradient[i : i + share], rows[i : i + share], settings),
            range(0, len(rows), share),
            parallel=gradient.size > 200_000,
        )


@kernel
def _step(
    weights: Array, mean: Array, square: Array, gradient: Array, rows: Array, settings: Array
) -> None:
    rate, beta1, beta2, eps = settings
    one, tiny = np.float32(1), np.float32(1e-30)
    for i in range(len(rows)):
        row_weights, row_mean, row_square = weights[rows[i]], mean[rows[i]], square[rows[i]]
        for d in range(len(row_weights)):
            slope = gradient[i, d]
            # `tiny` keeps idle moments from decaying into subnormal floats, which are slow.
            row_mean[d] = beta1 * row_mean[d] + (one - beta1) * slope + tiny
            row_square[d] = beta2 * row_square[d] + (one - beta2) * slope * slope + tiny
            row_weights[d] -= rate * row_mean[d] / (np.sqrt(row_square[d]) + eps)
