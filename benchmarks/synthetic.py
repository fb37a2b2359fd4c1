"""Reports of made-up words, for measuring time and memory. They say nothing about accuracy."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

# A word's rank follows a power law with no end, so the vocabulary keeps growing. At 3,000 reports
# these give as many distinct words as TCGA has, and over twice as many distinct pairs.
MEAN_WORDS = 560
_TAIL, _HEAD = 1.0, 100


def long_reports(count: int, classes: int, seed: int = 0) -> Iterator[dict[str, str]]:
    """Classes are long-tailed, and each has a phrase. A patient has two reports."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, classes + 1) ** 1.4
    labels = rng.choice(classes, count, p=shares / shares.sum())
    labels[:classes] = np.arange(classes)[:count]
    for i, label in enumerate(labels.tolist()):
        length = int(rng.gamma(1.6, MEAN_WORDS / 1.6)) + 5
        ranks = np.minimum(rng.pareto(_TAIL, length) * _HEAD, 1e15).astype(np.int64).tolist()
        place = rng.integers(length)
        ranks[place:place] = 500 + label, 2_000 + label
        text = " ".join(map(made_up_word, ranks))
        yield {"patient": f"p{i // 2}", "histology": str(8000 + label), "text": text}


def short_reports(count: int) -> Iterator[dict[str, str]]:
    """Every one has three tokens that no other has."""
    for i in range(count):
        yield {"text": f"Case S{i} of {made_up_word(10**9 + i)}, record {7 * i}: ductal carcinoma."}


@lru_cache(maxsize=200_000)
def made_up_word(rank: int) -> str:
    syllables: list[str] = []
    while rank or len(syllables) < 2:
        rank, digit = divmod(rank, 60)
        syllables.append("bcdlmnprstvz"[digit // 5] + "aeiou"[digit % 5])
    return "".join(syllables)
