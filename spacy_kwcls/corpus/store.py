"""Labelled reports for training: labels in memory, text on disk, in any order."""

import hashlib
import logging
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.spool import Spool
from .labels import label_key
from .reports import MAX_CHARACTERS, Report

logger = logging.getLogger(__name__)

MAX_LABEL_LENGTH = 200
MAX_CLASSES = 10_000


class Texts(Sequence[str]):
    """The reports' texts, each read when it is asked for."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self._reports = reports

    def __len__(self) -> int:
        return len(self._reports)

    def __getitem__(self, index: Any) -> Any:
        return self._reports[index].text


def store_reports(
    reports: Iterable[Report], source: Path | str, *, need_labels: bool = True
) -> list[Report]:
    """The reports that have both text and a label, with the text moved to disk."""
    spool, stored, skipped = Spool(), [], Counter[str]()
    shared_labels: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}
    classes: defaultdict[str, set[str]] = defaultdict(set)
    for report in reports:
        _check_limits(report, source, classes)
        data = report.text.encode("utf-8", "replace")
        words = data.lower().split()
        if not words or (need_labels and not report.labels):
            skipped["no label" if words else "no text"] += 1
            continue
        report.content, report.word_count = spool.append(data), len(words)
        report.fingerprint = fingerprint(words)
        report.labels = shared_labels.setdefault(tuple(report.labels.items()), report.labels)
        report.group = report.group and patient_key(report.group)
        stored.append(report)
    if skipped:
        reasons = ", ".join(f"{count:,} with {reason}" for reason, count in skipped.items())
        logger.warning("%s: skipped %s of the rows: %s.", source, f"{skipped.total():,}", reasons)
    return stored


def fingerprint(words: Sequence[bytes]) -> bytes:
    return hashlib.blake2b(b" ".join(words), digest_size=12).digest()


def tasks_of(reports: Sequence[Report], expected: Sequence[str], source: Path | str) -> list[str]:
    """The `expected` tasks, each of which must have a label; or else all that the reports have."""
    found = dict.fromkeys(task for report in reports for task in report.labels)
    for task in expected:
        if task not in found:
            raise InputError(f"{source} has no row with both text and a label for {task!r}.")
    if not found:
        raise InputError(f"{source} has no report with both text and a label.")
    return list(expected or found)


def patient_key(name: str) -> str:
    """One spelling, since 0012345 and 12345.0 must not count as two patients."""
    number = re.fullmatch(r"0*(\d+)(?:\.0+)?", name)
    return sys.intern(number[1] if number else name.casefold())


def _check_limits(report: Report, source: Path | str, classes: defaultdict[str, set[str]]) -> None:
    """Adds the report's classes to those seen so far."""
    if len(report.text) > MAX_CHARACTERS:
        raise InputError(
            f"{source}, row {report.row}: the text is over the limit of {MAX_CHARACTERS:,} "
            "characters. Split the row or remove it."
        )
    for task, label in report.labels.items():
        if len(label) > MAX_LABEL_LENGTH:
            raise InputError(
                f"{source}, row {report.row}: the label in {task!r} is over {MAX_LABEL_LENGTH} "
                "characters. Is that the right column?"
            )
        classes[task].add(label_key(label))
        if len(classes[task]) > MAX_CLASSES:
            raise InputError(
                f"{source}, row {report.row}: {task!r} is over the limit of {MAX_CLASSES:,} "
                "classes. Is that the right column?"
            )
