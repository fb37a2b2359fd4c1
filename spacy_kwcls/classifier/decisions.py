"""What a classifier says of a report, for one task: its entry in `Doc._.kwcls`."""

from typing import Any, NamedTuple, NotRequired, TypedDict

MAX_SPANS = 5


class Details(NamedTuple):
    """What a decision holds beside its code."""

    top: int = 0
    """How many of the likeliest classes to list."""
    evidence: bool = False
    signals: bool = False
    """What its confidence was worked out from, for calibration."""
    columns: bool = True
    """`relevant` and `clauses`, which a `Doc` does without."""


class Decision(TypedDict):
    """Plain data, so that it can pass between processes."""

    label: str
    confidence: float
    accepted: bool
    evidence: list[dict[str, Any]]
    top: NotRequired[list[dict[str, Any]]]
    signals: NotRequired[dict[str, float]]
    relevant: NotRequired[bool]
    """Whether the text is of the kind that the task was calibrated on."""
    clauses: NotRequired[list[dict[str, Any]]]


# By task.
Decisions = dict[str, Decision]


def decision(label: str, confidence: float, accepted: bool = False) -> Decision:
    return {"label": label, "confidence": confidence, "accepted": accepted, "evidence": []}


def evidence_span(text: str, start: int, end: int, weight: float) -> dict[str, Any]:
    return {"start": start, "end": end, "text": text[start:end], "weight": weight}
