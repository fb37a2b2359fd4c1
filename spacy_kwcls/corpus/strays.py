"""Keeping a patient's words that have slipped into a label column out of the model."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..icdo.codes import icdo_code
from ..text.floor import under_floor
from .labels import NOT_REPORTABLE
from .reports import Report

logger = logging.getLogger(__name__)

# The year is the histology, and the month the behaviour.
_DATE = re.compile(r"(Jan|Feb|Mar|Jun|Sep)-\d\d$|[89]\d{3}-\d\d-\d\d|\d\d?[/.]\d\d?[/.][89]\d{3}")


def without_stray_labels(reports: Sequence[Report], source: Path) -> list[Report]:
    """In a column of ICD-O codes, other text may be a misplaced cell, so the floor holds for it."""
    counts = Counter(pair for report in reports for pair in report.labels.items())
    for task in {task for task, _ in counts}:
        own = {label: count for (name, label), count in counts.items() if name == task}
        if 2 * sum(count for x, count in own.items() if _DATE.match(x.strip())) > sum(own.values()):
            raise InputError(
                f"{source}: a spreadsheet has made dates of the codes in {task!r}, as it does of "
                "8140/3. Export them again, and import that column as text."
            )
        own.pop(NOT_REPORTABLE, None)
        others: dict[str, list[Report]] = {x: [] for x in own if not icdo_code(x)}
        if not others or 10 * sum(map(own.__getitem__, others)) > sum(own.values()):
            continue
        for report in reports:
            others.get(report.labels.get(task, ""), []).append(report)
        strays = [
            r for rows in others.values() if under_floor([r.group for r in rows]) for r in rows
        ]
        for report in strays:
            report.labels = {name: label for name, label in report.labels.items() if name != task}
        if rows := sorted(report.row for report in strays):
            logger.warning(
                "%s: %r is no ICD-O code in rows %s%s, and too rare to save, so it is left out. "
                "Has a cell slipped, or a spreadsheet made a date of a code?",
                *(source, task, ", ".join(map(str, rows[:10])), " and more" * (len(rows) > 10)),
            )
    return [report for report in reports if report.labels]
