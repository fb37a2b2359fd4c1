"""Scoring a classifier on labelled reports."""

from collections.abc import Iterable
from typing import Any

from ..corpus.reports import Report
from ..errors import InputError
from ..pipeline.bulk import classify_reports
from ..pipeline.classifier import Classifier
from .metrics import f1_scores


def evaluate(classifier: Classifier, reports: Iterable[Report]) -> dict[str, Any]:
    """F1 by task, over the reports that have its label. An unclassified report is a miss."""
    pairs: dict[str, list[tuple[str, str | None]]] = {task.name: [] for task in classifier.tasks}
    for report, row in classify_reports(classifier, (r for r in reports if r.labels)):
        for task in classifier.tasks:
            if task.name in report.labels:
                gold = task.standard(report.labels[task.name])
                pairs[task.name].append((gold, row[task.name] or None))
    results = {}
    for task in classifier.tasks:
        if pairs[task.name]:
            gold_labels, guesses = zip(*pairs[task.name], strict=True)
            results[task.name] = f1_scores(gold_labels, guesses)
            training_counts = dict(zip(task.labels, task.counts, strict=True))
            for label, scores in results[task.name]["classes"].items():
                scores["training_count"] = training_counts.get(label, 0)
    if not results:
        raise InputError(f"No row has a label for {' or '.join(map(repr, pairs))}.")
    return results
