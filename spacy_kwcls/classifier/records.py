"""A report's record: whether it is reportable, its tumours, and whether it may go unread."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np

from ..tumors.assembly import TASKS, Coded, Tumor
from ..tumors.primaries import group_primaries, is_specific, merged
from ..tumors.verdicts import NO, REASONS, UNSURE, VERDICTS
from .confidence import lowest_threshold, why_none
from .decisions import Decisions, Record

Array = np.ndarray

TUMOR_FIELDS = dict.fromkeys([*TASKS, "reportable"], str) | {"start": int, "end": int}
_THRESHOLD_REASONS = {"low_confidence", "uncalibrated"}


@dataclass(frozen=True)
class RowAcceptance:
    """A row is accepted if all its `tasks` are, and their confidences multiply to `threshold`.

    Three codes that are each 97% right are not 97% right together.
    """

    tasks: list[str] = field(default_factory=list)
    threshold: float | None = None
    summary: str = ""
    screen: float | None = None
    """Above this probability of the class of unreportable rows, a doubtful report is one."""

    def accepts(self, decisions: Decisions) -> bool:
        own = [decisions[task] for task in self.tasks]
        if self.threshold is None or not all(made["accepted"] for made in own):
            return False
        return prod(made["confidence"] for made in own) >= self.threshold


def fit_row_acceptance(
    tasks: list[str],
    confidence: Array,
    right: Array,
    possible: Array,
    target: float,
    stands_for: Array,
) -> RowAcceptance:
    """From the reports that have all labels. `possible` marks those with all codes accepted."""
    name = f"Whole rows ({', '.join(tasks)})"
    threshold = lowest_threshold(
        confidence[possible], right[possible], target, stands_for[possible]
    )
    if threshold is None:
        reason = why_none(right, target) if possible.any() else "none has all its codes accepted"
        return RowAcceptance(tasks, None, f"{name}: {reason}")
    taken = possible & (confidence >= threshold)
    summary = (
        f"{name}: {np.average(taken, weights=stands_for):.0%} of the {len(right):,} with all "
        f"those labels are accepted, {np.average(right[taken], weights=stands_for[taken]):.1%} "
        "of them wholly right"
    )
    return RowAcceptance(tasks, threshold, summary)


def make_record(coded: Coded, decisions: Decisions, row: RowAcceptance) -> Record:
    reasons = coded.reasons
    if not reasons and not row.accepts(decisions):
        reasons = ["low_confidence" if row.tasks else "uncalibrated"]
    return {
        "reportable": coded.reportable,
        "accepted": not reasons,
        "reasons": reasons,
        "tumors": list(map(_describe, coded.tumors)),
    }


def with_doubts(record: Record, doubts: Sequence[str]) -> Record:
    """A report that is not all there can't be dropped unread. A preliminary one will come again."""
    reasons = sorted({*record["reasons"], *doubts} - _THRESHOLD_REASONS, key=REASONS.index)
    unsure = record["reportable"] == NO and set(doubts) != {"preliminary"}
    verdict = UNSURE if unsure else record["reportable"]
    return record | {"reportable": verdict, "accepted": False, "reasons": reasons}


def needs_reading(record: Record) -> bool:
    """Whether what the report says, and not just a threshold, keeps it from being accepted."""
    return not _THRESHOLD_REASONS.issuperset(record["reasons"])


def gravity(record: Record) -> tuple[int, bool, bool, bool]:
    """Ranks a case's reports: a reportable, invasive, primary, specific tumour tells most."""
    invasive = any(tumor["behavior"] == "3" for tumor in record["tumors"])
    primary, specific = (
        "metastasis" not in record["reasons"],
        any(map(is_specific, record["tumors"][:1])),
    )
    return VERDICTS.index(record["reportable"]), invasive, primary, specific


def case_record(coded: Record, reports: Sequence[tuple[str, Record]], disputed: bool) -> Record:
    """`coded` goes with the case's codes. Each of its reports may add tumours and doubts."""
    reportable = max((own["reportable"] for _, own in reports), key=VERDICTS.index)
    reasons, tumors = set(coded["reasons"]), list[dict[str, Any]]()
    for name, own in reports:
        # A benign biopsy beside a cancer leaves that cancer's codes as they are.
        if own["reportable"] != NO or reportable == NO:
            reasons.update(set(own["reasons"]) - _THRESHOLD_REASONS)
            tumors += [tumor | {"report": name} for tumor in own["tumors"]]
        reasons.update({"amended", "unread"}.intersection(own["reasons"]))
    # The first is the row's, and keeps its codes.
    tumors = [own[0] if own[0] is tumors[0] else merged(own) for own in group_primaries(tumors)]
    if len(tumors) > 1:
        reasons.add("several_tumors")
    if disputed and not reasons:
        reasons.add("low_confidence")
    return {
        "reportable": reportable,
        "accepted": not reasons,
        "reasons": [reason for reason in REASONS if reason in reasons],
        "tumors": tumors,
    }


def unread_record() -> Record:
    return {"reportable": UNSURE, "accepted": False, "reasons": ["unread"], "tumors": []}


def _describe(tumor: Tumor) -> dict[str, str | int]:
    start, end = tumor.choices["histology"].span
    codes = {task: choice.label for task, choice in tumor.choices.items()}
    return {**codes, "reportable": tumor.reportable, "start": start, "end": end}
