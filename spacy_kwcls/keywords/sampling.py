"""Keyword documents and class weights: the paper's two remedies for rare classes."""

from collections.abc import Sequence

import numpy as np

Array = np.ndarray


def sample_documents(
    phrases: Sequence[Sequence[str]], *, classes: int, per_document: int, rng: np.random.Generator
) -> tuple[list[str], Array]:
    """One document each for up to `classes` distinct classes, and the class of each.

    A document joins `per_document` of its class's `phrases`, drawn with replacement.
    """
    eligible = [label for label, own in enumerate(phrases) if own]
    chosen = rng.permutation(np.array(eligible, np.int64))[:classes]
    draws = rng.random((len(chosen), per_document)).tolist()
    documents = [
        " ".join(phrases[label][int(draw * len(phrases[label]))] for draw in row)
        for label, row in zip(chosen.tolist(), draws, strict=True)
    ]
    return documents, chosen


def class_weights(counts: Sequence[int], mu: float) -> Array:
    """`max(1, ln(mu * N / n))` for each class of `n` reports out of `N`."""
    return np.maximum(1.0, np.log(mu * sum(counts) / np.maximum(counts, 1)))
