"""Refitting a saved pipeline's thresholds, from the decisions that it gives in use."""

from collections.abc import Iterable
from pathlib import Path

from ..classifier.calibration import fit_thresholds
from ..classifier.decisions import Details
from ..classifier.task import threshold_summary
from ..corpus.reports import Report
from ..corpus.store import store_reports, tasks_of
from ..errors import InputError
from ..prediction.predictor import Predictor


def recalibrate(
    predictor: Predictor, reports: Iterable[Report], source: Path, target: float | None
) -> list[str]:
    """Refit the tasks that the reports have labels for. Returns what was done, as sentences."""
    tasks = [task for task in predictor.tasks if predictor.decider(task.name).ranks_classes]
    if not tasks:
        raise InputError("calibrate does not apply to a clause model.")
    stored = store_reports(reports, source)
    tasks_of(stored, (), source)
    for classifier in predictor.classifiers:
        stored = classifier.unseen(stored)
    if not stored:
        raise InputError(f"Every report of {source} has trained this model. Give other reports.")
    for task in tasks:
        task.check_labels([r.labels[task.name] for r in stored if task.name in r.labels])
    results = predictor.predict(stored, Details(signals=True))
    decided, lines, kept = [(result.report, result.decisions) for result in results], [], []
    for classifier in (own for own in predictor.classifiers if own.ranks_classes):
        row = fit_thresholds(classifier.tasks, decided, target)
        lines += threshold_summary([task for task in classifier.tasks if task.name in row.tasks])
        kept += [task.name for task in classifier.tasks if task.name not in row.tasks]
        if classifier.row_acceptance and row.tasks:
            classifier.row_acceptance = row
            lines.append(f"{row.summary}.")
    if kept:
        names = ", ".join(kept)
        lines.append(f"{source} has no label for {names}: those thresholds are as they were.")
    return lines
