"""What there is to know about the chosen class of each text, for judging if it is right."""

import numpy as np

from ..compiled import kernel
from ..evaluation.acceptance import Signals
from ..models.combiner import Features
from .task import Task

Array = np.ndarray

_NAMES = ("probability", "odds", "one", "network", "count", "eligible")


def signals_of(task: Task, features: Features, probabilities: Array, best: Array) -> Signals:
    table = _of_chosen(probabilities, features["network"], task.sizes, best)
    signals = dict(zip(_NAMES, table, strict=True))
    if "ngrams" in features:
        signals["ngrams"] = features["ngrams"][np.arange(len(best)), best]
    if "mass" in features:
        others = np.arange(len(task.labels)) != best[:, None]
        signals["rival"] = (features["mass"] * others).max(axis=1)
    return signals


@kernel
def lead_over_mean(logits: Array) -> Array:
    leads = np.empty(len(logits), np.float32)
    for text, row in enumerate(logits):
        leads[text] = row.max() - row.mean()
    return leads


@kernel
def _of_chosen(probabilities: Array, network: Array, counts: Array, best: Array) -> Array:
    table = np.ones((len(_NAMES), len(best)))
    for text, chosen in enumerate(best):
        probability = probabilities[text, chosen]
        table[0, text] = probability if chosen >= 0 else 0
        table[1, text] = _odds(probability)
        table[3, text] = _odds(np.exp(network[text, chosen])) / 3
        table[4, text] = np.log(max(counts[chosen], 1)) / 3 - 1.3
        # Nothing shows how often a code that training never saw is right.
        table[5, text] = chosen >= 0 and counts[chosen] > 0
    return table


@kernel
def _odds(probability: float) -> float:
    bounded = min(max(probability, 1e-5), 1 - 1e-5)
    return np.log(bounded / (1 - bounded))
