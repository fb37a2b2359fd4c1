"""The report's charts. Each takes the model's results first, then the baseline's, if any."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..classifier.task import Task
from .analysis import accuracy_by_count, ranked_curve
from .bigrams import TopPairs
from .charts import Chart, Series, category_axis, count_axis, percent_axis
from .evaluate import Outcome


class TaskResults(NamedTuple):
    """One model's, on one task."""

    task: Task
    outcomes: Sequence[Outcome]
    pairs: TopPairs


def count_chart(models: Sequence[TaskResults]) -> Chart:
    counts = dict(zip(models[0].task.labels, models[0].task.counts, strict=True))
    bands = [accuracy_by_count(model.outcomes, counts) for model in models]
    return Chart(
        "Accuracy by training count",
        "In brackets: how many of these reports fall in each band.",
        category_axis(
            "Training reports of the true class", [f"{b.name} ({b.reports:,})" for b in bands[0]]
        ),
        percent_axis("Accuracy"),
        [
            Series("bars", m, [(i, b.accuracy, f"{b.accuracy:.0%}") for i, b in enumerate(own)])
            for m, own in enumerate(bands)
        ],
    )


def bigram_chart(models: Sequence[TaskResults]) -> Chart:
    largest = max(max(model.task.counts) for model in models)
    chart = Chart(
        "Best bigram by training count",
        "Each dot is a class. A low one has no pair of words that the model ties to it.",
        count_axis("Training reports", largest),
        percent_axis("Probability from the best pair"),
    )
    for m, (task, _, pairs) in enumerate(models):
        points = [
            (math.log10(count), own[0][1], f"{label}: {own[0][0]}")
            for label, count, own in zip(task.labels, task.counts, pairs, strict=False)
            if count and own
        ]
        chart.series.append(Series("dots", m, points))
    return chart


def coverage_chart(models: Sequence[TaskResults]) -> Chart:
    series = []
    for m, (_, outcomes, _) in enumerate(models):
        right = np.array([one.gold == one.guess for one in outcomes])
        taken, hits = ranked_curve(np.array([one.confidence for one in outcomes]), right)
        # The first few reports would only show noise.
        shown = taken >= min(20, len(outcomes))
        series.append(_line(m, taken[shown] / len(outcomes), (hits / taken)[shown]))
        if (accepted := np.array([one.accepted for one in outcomes])).any():
            series.append(
                Series("mark", m, [(accepted.mean(), right[accepted].mean(), "threshold")])
            )
    return Chart(
        "Accuracy against coverage",
        "Codes in order of confidence. The ring marks those that are accepted unread, if any.",
        percent_axis("Share of reports coded"),
        percent_axis("Accuracy", min(y for own in series for _, y, _ in own.points)),
        series,
    )


def recall_chart(models: Sequence[TaskResults], positive: str) -> Chart:
    series = []
    for m, (_, outcomes, _) in enumerate(models):
        truth = np.array([one.gold == positive for one in outcomes])
        flags = np.array([one.guess == positive for one in outcomes])
        sure = np.array([one.confidence if one.guess else 1.0 for one in outcomes])
        taken, hits = ranked_curve(np.where(flags, sure, 1 - sure), truth)
        series.append(_line(m, hits / max(truth.sum(), 1), hits / taken))
        if flags.any() and truth.any():
            series.append(
                Series("mark", m, [(flags[truth].mean(), truth[flags].mean(), "threshold")])
            )
    return Chart(
        "Precision against recall",
        f"For the class {positive}. The ring marks the model's threshold.",
        percent_axis("Recall"),
        percent_axis("Precision"),
        series,
    )


def _line(model: int, xs: np.ndarray, ys: np.ndarray) -> Series:
    return Series("line", model, [(x, y, "") for x, y in np.stack([xs, ys], axis=1).tolist()])
