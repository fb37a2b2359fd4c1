"""One code for each case, from all of its reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..corpus.reports import MAX_CHARACTERS, Report
from ..corpus.store import Spool
from .bulk import Coder, Extras, Result, classify_items, classify_reports
from .classifier import MAX_SPANS, evidence_span

# A report that is this sure of another code sends its case to review, accepted on its own or not.
CONFIDENT = 0.7
_GAP = "\n\n"


@dataclass(slots=True)
class _Case:
    name: str
    places: list[tuple[str, int, int]] = field(default_factory=list)
    """Each report's id, and its offset and size in the spool."""
    opinions: set[tuple[str, str]] = field(default_factory=set)
    """The task and label of each confident decision on one of its reports."""
    error: str | None = None


def classify_cases(coder: Coder, reports: Iterable[Report], extras: Extras) -> Iterator[Result]:
    """A result for each `Report.group`, in order of first appearance, from its joined texts."""
    spool = Spool()
    # Sorted, so that the order of the rows does not matter.
    cases = (
        (
            case,
            sorted({spool.read(offset, size): name for name, offset, size in case.places}.items()),
        )
        for case in _gather(coder, reports, spool)
    )
    for (case, parts), result in classify_items(coder, cases, _joined, extras):
        for task, decision in result.decisions.items():
            if any(t == task and label != decision["label"] for t, label in case.opinions):
                decision["accepted"] = False
            decision["evidence"] = _by_report(decision["evidence"], parts)
        yield Result(case.name, {}, case.error) if case.error else result


def _joined(case_and_parts: tuple[_Case, list[tuple[str, str]]]) -> tuple[str, str]:
    case, parts = case_and_parts
    return case.name, _GAP.join(text for text, _ in parts)


def _by_report(spans: list[dict[str, Any]], parts: list[tuple[str, str]]) -> list[dict[str, Any]]:
    """Spans of the joined text as spans of its reports. One that runs over two is divided."""
    found: list[dict[str, Any]] = []
    offset = 0
    for text, name in parts:
        for span in spans:
            start, end = max(span["start"] - offset, 0), min(span["end"] - offset, len(text))
            if start < end:
                weight = span["weight"] * (end - start) / len(span["text"])
                found.append(evidence_span(text, start, end, weight) | {"report": name})
        offset += len(text) + len(_GAP)
    return sorted(found, key=lambda span: -span["weight"])[:MAX_SPANS]


def _gather(coder: Coder, reports: Iterable[Report], spool: Spool) -> list[_Case]:
    cases: dict[str | int, _Case] = {}
    for report, result in classify_reports(coder, reports):
        case = cases.setdefault(
            report.group.casefold() if report.group else report.row, _Case(report.group or "")
        )
        if not report.group:
            case.error = f"row {report.row} names no case"
        elif len(report.text) > MAX_CHARACTERS:
            case.error = result.error
        else:
            data = report.text.encode("utf-8", "replace")
            case.places.append((report.id, spool.append(data), len(data)))
        case.opinions |= {
            (task, decision["label"])
            for task, decision in result.decisions.items()
            if decision["accepted"]
            or (decision["relevant"] and decision["confidence"] >= CONFIDENT)
        }
    return list(cases.values())
