"""Micro and macro F1, as scikit-learn's `f1_score` defines them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any


def f1_scores(gold: Sequence[str], predicted: Sequence[str | None]) -> dict[str, Any]:
    """Macro F1 averages over every class in either list. None is a miss that names no class."""
    in_gold, guessed = Counter(gold), Counter(label for label in predicted if label is not None)
    right = Counter(label for label, guess in zip(gold, predicted, strict=True) if label == guess)
    classes = {
        label: {
            "p": right[label] / max(guessed[label], 1),
            "r": right[label] / max(in_gold[label], 1),
            "f": 2 * right[label] / (guessed[label] + in_gold[label]),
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
