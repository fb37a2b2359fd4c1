"""Adam in one pass over the weights, and over only the embedding rows in use."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
import torch
from thinc.api import Optimizer
from torch import Tensor

from ..compiled import kernel, run_jobs, thread_count

Array = np.ndarray
Key = tuple[int, str]


def hold_then_fall(
    rate: float, total_steps: int, decay_share: float, warmup_share: float = 0.0
) -> Iterator[float]:
    """`rate`, with an even rise and a fall to zero over those shares of a run of known length."""
    rising, falling = total_steps * warmup_share, total_steps * decay_share
    for step in count():
        left = max(total_steps - step, 0) / falling if falling else 1.0
        yield rate * min(1.0, left, (step + 1) / rising if rising else 1.0)


class SparseAdam(Optimizer):
    """Thinc's Adam, plus a quicker step that our networks take.

    The moments of a row that has no gradient stay as they are, as in `torch.optim.SparseAdam`.
    """

    mom1: dict[Key, Any]
    mom2: dict[Key, Any]

    def __init__(
        self, learn_rate: Any, *, beta1: float, beta2: float, eps: float, rates: Mapping[str, float]
    ) -> None:
        """`rates` multiplies the learning rate of a network's parts, by name."""
        super().__init__(
            learn_rate, beta1=beta1, beta2=beta2, eps=eps, L2=0.0, grad_clip=0.0, use_averages=False
        )
        self.rates = rates

    def step(self, key: Key, weights: Tensor, gradient: Tensor) -> None:
        """Update `weights` in place: all of them, or the rows that a sparse `gradient` has."""
        weights = weights.view(len(weights), -1)
        if key not in self.mom1:
            self.mom1[key], self.mom2[key] = torch.zeros_like(weights), torch.zeros_like(weights)
        self.nr_update[key] += 1
        steps = self.nr_update[key]
        rate = self.learn_rate * self.rates.get(key[1].partition(".")[0], 1.0)
        rate *= (1 - self.b2**steps) ** 0.5 / (1 - self.b1**steps)
        rows = None
        if gradient.is_sparse:
            gradient = gradient.coalesce()
            rows, gradient = gradient.indices()[0], gradient.values()
        (step_fused if weights.is_cpu else step_anywhere)(
            [weights, self.mom1[key], self.mom2[key]],
            gradient.reshape(-1, weights.shape[1]),
            rows,
            (rate, self.b1, self.b2, self.eps),
        )


def step_anywhere(
    state: list[Tensor], gradient: Tensor, rows: Tensor | None, settings: tuple[float, ...]
) -> None:
    """`state` is the weights and their two moments; `settings` the rate, betas and epsilon."""
    rate, beta1, beta2, eps = settings
    weights, mean, square = parts = state if rows is None else [whole[rows] for whole in state]
    mean.lerp_(gradient, 1 - beta1)
    square.lerp_(gradient.square(), 1 - beta2)
    weights.addcdiv_(mean, square.sqrt().add_(eps), value=-rate)
    if rows is not None:
        for whole, part in zip(state, parts, strict=True):
            whole.index_copy_(0, rows, part)


def step_fused(
    state: list[Tensor], gradient: Tensor, rows: Tensor | None, settings: tuple[float, ...]
) -> None:
    """The same step in one pass, on the CPU."""
    arrays, slopes = [whole.numpy() for whole in state], gradient.contiguous().numpy()
    numbers = np.arange(len(slopes)) if rows is None else rows.numpy()
    share, floats = len(numbers) // thread_count() + 1, np.array(settings, np.float32)
    run_jobs(
        lambda i: _step(*arrays, slopes[i : i + share], numbers[i : i + share], floats),
        range(0, len(numbers), share),
        parallel=slopes.size > 200_000,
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
