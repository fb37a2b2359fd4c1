"""Splitting reports so that no patient and no repeated report lies on both sides."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..errors import InputError
from .labels import label_key
from .reports import Report

logger = logging.getLogger(__name__)


def split_off(
    reports: Sequence[Report], count: int, seed: int
) -> tuple[list[Report], list[Report]]:
    """The reports that stay, and about `count` that are held out. Every class keeps a report."""
    clusters = clusters_of(reports)
    members: dict[int, list[Report]] = {}
    for cluster, report in zip(clusters.tolist(), reports, strict=True):
        members.setdefault(cluster, []).append(report)
    left = _class_counts(reports)
    held, size = set(), 0
    for cluster in np.random.default_rng(seed).permutation(len(members)).tolist():
        if size >= count:
            break
        classes = _class_counts(members[cluster])
        fits = size + len(members[cluster]) <= 2 * count
        if fits and all(left[key] > number for key, number in classes.items()):
            left.subtract(classes)
            held.add(cluster)
            size += len(members[cluster])
    sides: tuple[list[Report], list[Report]] = [], []
    for cluster, report in zip(clusters.tolist(), reports, strict=True):
        sides[cluster in held].append(report)
    seen = {report.fingerprint for report in sides[0]}
    unseen = [report for report in sides[1] if report.fingerprint not in seen]
    if repeats := len(sides[1]) - len(unseen):
        logger.warning("Left out %s held-out rows whose text is also in training.", f"{repeats:,}")
    if not unseen:
        raise InputError(
            "There are too few patients or distinct reports to hold any out. "
            "Add reports, check --group, or give a dev set with --dev."
        )
    return sides[0], unseen


def clusters_of(reports: Sequence[Report]) -> np.ndarray:
    """A number for each report, shared by all that a patient or an identical text ties together.

    A stock text such as "No ascites." would tie all patients together, so it ties none.
    """
    patients = Counter(text for text, _ in {(r.fingerprint, r.group) for r in reports if r.group})
    first: dict[str | bytes, int] = {}
    ties = [
        (i, first.setdefault(tie, i))
        for i, report in enumerate(reports)
        for tie in (report.group, report.fingerprint)
        if tie
        and not (tie == report.fingerprint and report.group and patients[report.fingerprint] > 2)
    ]
    graph = coo_array((np.ones(len(ties)), tuple(np.array(ties).T)), shape=(len(reports),) * 2)
    return connected_components(graph, directed=False)[1]


def count_overlap(train: Sequence[Report], dev: Sequence[Report]) -> int:
    """How many dev reports share their patient or their text with a training report."""
    ties = {tie for report in train for tie in (report.group, report.fingerprint) if tie}
    return sum(report.group in ties or report.fingerprint in ties for report in dev)


def _class_counts(reports: Sequence[Report]) -> Counter[tuple[str, str]]:
    return Counter(
        (task, label_key(label)) for report in reports for task, label in report.labels.items()
    )
