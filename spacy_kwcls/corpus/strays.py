"""Keeping a patient's words that have slipped into a label column out of the model."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..text.floor import above_floor
from .labels import icdo_code
from .store import StoredReport

logger = logging.getLogger(__name__)


def without_stray_labels(reports: Sequence[StoredReport], source: Path) -> list[StoredReport]:
    """In a column of ICD-O codes, other text may be a misplaced cell, so the floor holds for it."""
    counts = Counter(pair for report in reports for pair in report.labels.items())
    for task in {task for task, _ in counts}:
        own = {label: count for (name, label), count in counts.items() if name == task}
        others: dict[str, list[StoredReport]] = {x: [] for x in own if not icdo_code(x)}
        if not others or 10 * sum(map(own.__getitem__, others)) > sum(own.values()):
            continue
        for report in reports:
            others.get(report.labels.get(task, ""), []).append(report)
        strays = [r for rows in others.values() if _under_floor(rows) for r in rows]
        for report in strays:
            report.labels = {name: label for name, label in report.labels.items() if name != task}
        if rows := sorted(report.row for report in strays):
            logger.warning(
                "%s: %r is no ICD-O code in rows %s%s, and too rare to save, so it is left out. "
                "Has a cell slipped, or a spreadsheet made a date of a code?",
                *(source, task, ", ".join(map(str, rows[:10])), " and more" * (len(rows) > 10)),
            )
    return [report for report in reports if report.labels]


def _under_floor(reports: Sequence[StoredReport]) -> bool:
    groups = [report.group for report in reports]
    return not len(above_floor(groups, lambda _: np.ones(1, np.uint64))[0])
