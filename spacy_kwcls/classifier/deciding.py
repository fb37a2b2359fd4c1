"""From a batch of texts to each task's decisions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..text.vocabulary import WordBatch
from .decisions import Decisions, Details, decision
from .ensemble import Ensemble, Weights
from .evidence import find_evidence


class Decided(NamedTuple):
    probabilities: list[np.ndarray]
    """By task, then by text and class."""
    decisions: list[Decisions]
    """By text."""


def decide(
    ensemble: Ensemble, batch: WordBatch, details: Details, weights: Weights = None
) -> Decided:
    channels = ensemble.run_channels(batch)
    predictions = ensemble.join(channels, weights)
    by_text = [Decisions() for _ in range(len(batch))]
    for t, (task, prediction) in enumerate(zip(ensemble.tasks, predictions, strict=True)):
        probabilities, best, signals = prediction
        confidence = np.where(best >= 0, task.acceptance.confidence(signals), 0)
        accepted = task.acceptance.accepts(signals, confidence)
        labels = [task.labels[i] if i >= 0 else "" for i in best.tolist()]
        made = list(map(decision, labels, confidence.tolist(), accepted.tolist()))
        extras: dict[str, list[Any]] = {}
        if details.evidence:
            extras["evidence"] = find_evidence(ensemble, channels, t, best)
        if details.columns:
            extras["relevant"] = task.acceptance.relevant(signals).tolist()
        if details.top:
            extras["top"] = [top_classes(task.labels, row, details.top) for row in probabilities]
        if details.signals:
            table = np.transpose(list(signals.values())).tolist()
            extras["signals"] = [dict(zip(signals, row, strict=True)) for row in table]
        for i, own in enumerate(made):
            own.update({name: values[i] for name, values in extras.items()})  # type: ignore[typeddict-item]
            by_text[i][task.name] = own
    return Decided([prediction.probabilities for prediction in predictions], by_text)


def top_classes(labels: Sequence[str], row: np.ndarray, count: int) -> list[dict[str, Any]]:
    ranked = np.argsort(-row, kind="stable")[:count].tolist()
    return [{"label": labels[i], "probability": float(row[i])} for i in ranked]
