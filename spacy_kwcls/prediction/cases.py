"""One code for each case, from all of its reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..classifier.decisions import MAX_SPANS, Details, evidence_span
from ..corpus.reports import MAX_CHARACTERS, Report
from ..io.spool import Spool, Spooled
from .predictor import Predictor, Result

# A report that is this sure of another code sends its case to review, accepted on its own or not.
CONFIDENT = 0.7
_GAP = "\n\n"


@dataclass(slots=True)
class _Case:
    name: str
    places: list[tuple[str, Spooled]] = field(default_factory=list)
    """Each report's id and text."""
    opinions: set[tuple[str, str]] = field(default_factory=set)
    """The task and label of each confident decision on one of its reports."""
    error: str | None = None

    def texts(self) -> dict[str, str]:
        """Each distinct text's report id. Sorted, so that the order of the rows does not matter."""
        return dict(sorted({place.read(): name for name, place in self.places}.items()))


def predict_cases(
    predictor: Predictor, reports: Iterable[Report], details: Details
) -> Iterator[Result]:
    """A result for each `Report.group`, in order of first appearance, from its joined texts."""
    cases = _gather(predictor, reports)
    joined = (Report(0, case.name, _GAP.join(case.texts()), {}) for case in cases)
    for case, result in zip(cases, predictor.predict(joined, details), strict=True):
        for task, made in result.decisions.items():
            if any(t == task and label != made["label"] for t, label in case.opinions):
                made["accepted"] = False
            made["evidence"] = made["evidence"] and _by_report(made["evidence"], case.texts())
        yield Result(result.report, {}, case.error) if case.error else result


def _by_report(spans: list[dict[str, Any]], parts: dict[str, str]) -> list[dict[str, Any]]:
    """Spans of the joined text as spans of its reports. One that runs over two is divided."""
    found: list[dict[str, Any]] = []
    offset = 0
    for text, name in parts.items():
        for span in spans:
            start, end = max(span["start"] - offset, 0), min(span["end"] - offset, len(text))
            if start < end:
                weight = span["weight"] * (end - start) / len(span["text"])
                found.append(evidence_span(text, start, end, weight) | {"report": name})
        offset += len(text) + len(_GAP)
    return sorted(found, key=lambda span: -span["weight"])[:MAX_SPANS]


def _gather(predictor: Predictor, reports: Iterable[Report]) -> list[_Case]:
    cases: dict[str | int, _Case] = {}
    spool = Spool()
    for report, decisions, error in predictor.predict(reports):
        case = cases.setdefault(
            report.group.casefold() if report.group else report.row, _Case(report.group or "")
        )
        if not report.group:
            case.error = f"row {report.row} names no case"
        elif len(report.text) > MAX_CHARACTERS:
            case.error = error
        else:
            case.places.append((report.id, spool.append(report.text.encode("utf-8", "replace"))))
        case.opinions |= {
            (task, decision["label"])
            for task, decision in decisions.items()
            if decision["accepted"]
            or (decision["relevant"] and decision["confidence"] >= CONFIDENT)
        }
    return list(cases.values())
