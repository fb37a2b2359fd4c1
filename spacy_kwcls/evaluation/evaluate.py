"""Scoring a classifier on labelled reports."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..classifier.decisions import decision
from ..classifier.task import Task
from ..corpus.reports import Report
from ..corpus.scores import f1_scores
from ..errors import InputError
from ..prediction.predictor import Predictor

# A class with fewer training reports than this is rare.
RARE = 20


class Outcome(NamedTuple):
    gold: str
    guess: str | None
    confidence: float
    accepted: bool
    row: int


def collect_outcomes(predictor: Predictor, reports: Iterable[Report]) -> dict[str, list[Outcome]]:
    """By task, over the reports that have its label. An unclassified report is a miss."""
    outcomes: dict[str, list[Outcome]] = {task.name: [] for task in predictor.tasks}
    labelled = (report for report in reports if report.labels)
    for report, decisions, _ in predictor.predict(labelled):
        for task in predictor.tasks:
            if task.name in report.labels:
                made = decisions.get(task.name) or decision("", 0.0)
                gold, guess = task.standard(report.labels[task.name]), made["label"] or None
                outcome = Outcome(gold, guess, made["confidence"], made["accepted"], report.row)
                outcomes[task.name].append(outcome)
    for task in predictor.tasks:
        task.check_labels([one.gold for one in outcomes[task.name]])
    if not any(outcomes.values()):
        raise InputError(f"No row has a label for {' or '.join(map(repr, outcomes))}.")
    return {name: own for name, own in outcomes.items() if own}


def task_scores(task: Task, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    scores = f1_scores([one.gold for one in outcomes], [one.guess for one in outcomes])
    counts = dict(zip(task.labels, task.counts, strict=True))
    for label, own in scores["classes"].items():
        own["training_count"] = counts.get(label, 0)
    rare = [one for one in outcomes if counts.get(one.gold, 0) < RARE]
    return {
        **scores,
        "threshold": task.acceptance.threshold,
        "accepted": _accepted(outcomes),
        "accepted_rare": _accepted(rare),
    }


def _accepted(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    right = [one.gold == one.guess for one in outcomes if one.accepted]
    return {
        "reports": len(outcomes),
        "coverage": len(right) / len(outcomes) if outcomes else None,
        "accuracy": sum(right) / len(right) if right else None,
    }
