"""Made-up reports, for measuring time and memory. They say nothing about accuracy."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import ascii_lowercase

import numpy as np

from spacy_kwcls.io.wordlists import packaged
from spacy_kwcls.terms.pathology import TUMORS, tumor_names

# A word's rank follows a power law with no end, so the vocabulary keeps growing. At 3,000 reports
# these give as many distinct words as TCGA has, and over twice as many distinct pairs.
MEAN_WORDS = 560
_TAIL, _HEAD = 1.0, 100


def long_reports(count: int, classes: int, seed: int = 0) -> Iterator[dict[str, str]]:
    """Classes are long-tailed, each with a phrase and a name. A patient has two reports."""
    rng = np.random.default_rng(seed)
    named = {n.code[:4]: n.name for n in tumor_names(packaged(TUMORS)[TUMORS]) if not n.tie}
    codes = [*named, *(code for code in map(str, range(8000, 10_000)) if code not in named)]
    shares = 1 / np.arange(1, classes + 1) ** 1.4
    labels = rng.choice(classes, count, p=shares / shares.sum())
    labels[:classes] = np.arange(classes)[:count]
    for i, label in enumerate(labels.tolist()):
        length = int(rng.gamma(1.6, MEAN_WORDS / 1.6)) + 5
        ranks = np.minimum(rng.pareto(_TAIL, length) * _HEAD, 1e15).astype(np.int64).tolist()
        place = rng.integers(length)
        ranks[place:place] = 500 + label, 2_000 + label
        code = codes[label]
        text = f"{' '.join(map(made_up_word, ranks))}. Diagnosis: {named.get(code, 'tumor')}."
        yield {"patient": f"p{i // 2}", "histology": code, "text": text}


def short_reports(count: int) -> Iterator[dict[str, str]]:
    """Every one has three tokens that no other has."""
    for i in range(count):
        yield {"text": f"Case S{i} of {made_up_word(10**9 + i)}, record {7 * i}: ductal carcinoma."}


def spliced(texts: Sequence[str], count: int, seed: int = 0) -> Iterator[str]:
    """Reports that never repeat: the start of a real one and the end of another.

    Each has a new number, and three slips of a letter, as OCR makes.
    """
    rng = random.Random(seed)
    for i in range(count):
        share, (first, second) = rng.random(), rng.sample(texts, 2)
        text = f"S{seed}x{i} {first[: int(share * len(first))]}{second[int(share * len(second)) :]}"
        for place in rng.sample(range(len(text)), 3):
            text = text[:place] + rng.choice(ascii_lowercase) + text[place + 1 :]
        yield text


@lru_cache(maxsize=200_000)
def made_up_word(rank: int) -> str:
    syllables: list[str] = []
    while rank or len(syllables) < 2:
        rank, digit = divmod(rank, 60)
        syllables.append("bcdlmnprstvz"[digit // 5] + "aeiou"[digit % 5])
    return "".join(syllables)
