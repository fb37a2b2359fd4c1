"""Measures of predictions. Micro and macro F1 are as scikit-learn's `f1_score` defines them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

Array = np.ndarray


def f1(right: Any, in_gold: Any, guessed: Any) -> Any:
    """A class's F1, from how often it is rightly predicted, true and predicted. Takes arrays."""
    return 2 * right / (in_gold + guessed)


def ranked_hits(scores: Array, hits: Array) -> tuple[Array, Array, Array]:
    """Each distinct score, falling; how many rows reach it; and how many of those are hits."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    return scores[order][ends], ends + 1, np.cumsum(hits[order])[ends]


def f1_scores(gold: Sequence[str], predicted: Sequence[str | None]) -> dict[str, Any]:
    """Macro F1 averages over every class in either list. None is a miss that names no class."""
    in_gold, guessed = Counter(gold), Counter(label for label in predicted if label is not None)
    right = Counter(label for label, guess in zip(gold, predicted, strict=True) if label == guess)
    classes = {
        label: {
            "p": right[label] / max(guessed[label], 1),
            "r": right[label] / max(in_gold[label], 1),
            "f": f1(right[label], in_gold[label], guessed[label]),
            "support": in_gold[label],
        }
        for label in sorted(in_gold.keys() | guessed.keys())
    }
    return {
        "reports": len(gold),
        "micro_f1": right.total() / max(len(gold), 1),
        "macro_f1": sum(scores["f"] for scores in classes.values()) / max(len(classes), 1),
        "classes": classes,
    }
