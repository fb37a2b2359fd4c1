"""Normalised pointwise mutual information (NPMI): how strongly two things occur together."""

import numpy as np

Array = np.ndarray


def npmi(joint: Array, first: Array, second: Array | float) -> Array:
    """`log(p(x,y) / (p(x) p(y))) / -log p(x,y)`, and 0 where both are in every document."""
    surprise = -np.log(joint)
    return np.log(joint / (first * second)) / np.where(surprise > 0, surprise, 1.0)
