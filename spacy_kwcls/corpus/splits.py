"""Splitting reports so that no patient and no repeated report lies on both sides."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..errors import InputError
from .labels import label_key
from .store import StoredReport


def split_off(
    reports: Sequence[StoredReport], count: int, seed: int
) -> tuple[list[StoredReport], list[StoredReport]]:
    """The reports that stay, and about `count` that are held out. Every class keeps a report."""
    units = units_of(reports)
    members: dict[int, list[StoredReport]] = {}
    for unit, report in zip(units.tolist(), reports, strict=True):
        members.setdefault(unit, []).append(report)
    left = _class_counts(reports)
    held, size = set(), 0
    for unit in np.random.default_rng(seed).permutation(len(members)).tolist():
        if size >= count:
            break
        classes = _class_counts(members[unit])
        fits = size + len(members[unit]) <= 2 * count
        if fits and all(left[key] > number for key, number in classes.items()):
            left.subtract(classes)
            held.add(unit)
            size += len(members[unit])
    if not held:
        raise InputError(
            "There are too few patients or distinct reports to hold any out. "
            "Add reports, check --group, or give a dev set with --dev."
        )
    sides: tuple[list[StoredReport], list[StoredReport]] = [], []
    for unit, report in zip(units.tolist(), reports, strict=True):
        sides[unit in held].append(report)
    return sides


def units_of(reports: Sequence[StoredReport]) -> np.ndarray:
    """A number for each report, shared by all that a patient or an identical text ties together."""
    first: dict[str | bytes, int] = {}
    ties = [
        (i, first.setdefault(tie, i))
        for i, report in enumerate(reports)
        for tie in (report.group, report.fingerprint)
        if tie
    ]
    graph = coo_array((np.ones(len(ties)), tuple(np.array(ties).T)), shape=(len(reports),) * 2)
    return connected_components(graph, directed=False)[1]


def patients_of(reports: Sequence[StoredReport]) -> np.ndarray:
    """A number for each patient, or for each distinct text where a row names none.

    Unlike in `units_of`, a stock sentence such as "No ascites." does not tie patients together.
    """
    numbers: dict[str | bytes, int] = {}
    return np.array([numbers.setdefault(r.group or r.fingerprint, len(numbers)) for r in reports])


def count_overlap(train: Sequence[StoredReport], dev: Sequence[StoredReport]) -> int:
    """How many dev reports share their patient or their text with a training report."""
    ties = {tie for report in train for tie in (report.group, report.fingerprint) if tie}
    return sum(report.group in ties or report.fingerprint in ties for report in dev)


def _class_counts(reports: Sequence[StoredReport]) -> Counter[tuple[str, str]]:
    return Counter(
        (task, label_key(label)) for report in reports for task, label in report.labels.items()
    )
