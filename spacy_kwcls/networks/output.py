"""What a network gives for a batch."""

from typing import NamedTuple

import numpy as np

Array = np.ndarray


class Output(NamedTuple):
    """A batch's results, on the CPU."""

    logits: Array
    activations: Array
    winners: Array
    """By text and feature, where its activation was found."""

    def lifts(self, weights: Array, classes: Array) -> Array:
        """How much each feature lifts its text's class above the average of a task's `weights`."""
        return self.activations * (weights[classes] - weights.mean(axis=0))
