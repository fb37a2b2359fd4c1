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
    score: NotRequired[float]
    disease: NotRequired[str]
    """Casefinding's three: the flagged clauses, the highest score, and one of `DISEASES`."""


class Record(TypedDict):
    """What a report's row says as a whole: `Doc._.record`."""

    reportable: str
    accepted: bool
    reasons: list[str]
    tumors: list[dict[str, Any]]


def joint_record(first: Record | None, second: Record | None) -> Record | None:
    """Of two classifiers in one pipeline. Either one can hold the row back."""
    if not (first and second):
        return first or second
    reasons = list(dict.fromkeys(first["reasons"] + second["reasons"]))
    return first | {"accepted": not reasons, "reasons": reasons}


class Decisions(dict[str, Decision]):
    """A report's, by task. A classifier that reads tumours adds its `record`."""

    record: Record | None = None

    def merge(self, other: "Decisions") -> "Decisions":
        self.update(other)
        self.record = joint_record(self.record, other.record)
        return self


def decision(label: str, confidence: float, accepted: bool = False) -> Decision:
    return {"label": label, "confidence": confidence, "accepted": accepted, "evidence": []}


def evidence_span(text: str, start: int, end: int, weight: float) -> dict[str, Any]:
    return {"start": start, "end": end, "text": text[start:end], "weight": weight}
