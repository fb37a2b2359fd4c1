"""One code for each case, from all of its reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..classifier.decisions import MAX_SPANS, Decisions, Details, Record, evidence_span
from ..classifier.records import case_record, gravity, needs_reading
from ..clauses.finder import for_case
from ..corpus.reports import MAX_CHARACTERS, Report
from ..corpus.store import patient_key
from ..io.spool import Spool, Spooled
from ..tumors.screen import NO
from .predictor import NO_WORDS, PLAIN, Predictor, Result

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
    records: list[tuple[str, Record]] = field(default_factory=list)
    """Each report's id and record."""
    lead: tuple[tuple, str, Decisions] | None = None
    """The most telling report's rank and id, and its decisions that need no joined text."""
    findings: Decisions = field(default_factory=Decisions)
    """Those of casefinding, over its reports so far."""
    error: str | None = None

    def texts(self) -> dict[str, str]:
        """Each distinct text's report id. Sorted, so that the order of the rows does not matter."""
        return dict(sorted({place.read(): name for name, place in self.places}.items()))


def predict_cases(
    predictor: Predictor, reports: Iterable[Report], details: Details
) -> Iterator[Result]:
    """A result for each `Report.group`, in order of first appearance.

    A trained model codes the joined texts. The others take the most telling report.
    """
    cases = _gather(predictor, reports, details)
    joined = (Report(0, case.name, _GAP.join(case.texts()), {}) for case in cases)
    if any(classifier.joins_cases for classifier in predictor.classifiers):
        results = predictor.predict(joined, details)
    else:
        results = (Result(r, Decisions(), None if r.text else NO_WORDS) for r in joined)
    for case, (report, decisions, error) in zip(cases, results, strict=True):
        if error := case.error or error:
            yield Result(report, Decisions(), error)
        else:
            _settle(case, decisions)
            yield Result(report, decisions)


def _settle(case: _Case, decisions: Decisions) -> None:
    for made in decisions.values():
        made["evidence"] = made["evidence"] and _by_report(made["evidence"], case.texts())
    decisions.update(case.findings)
    if case.lead:
        _, name, own = case.lead
        for task, made in own.items():
            made["evidence"] = [span | {"report": name} for span in made["evidence"]]
            decisions[task] = made
        decisions.record = decisions.record or own.record
    disputed = {task for task, label in case.opinions if label != decisions[task]["label"]}
    if case.lead and decisions.record:
        records = sorted(case.records, key=lambda entry: (entry[0] != name, entry[0]))
        decisions.record = case_record(decisions.record, records, bool(disputed))
        if needs_reading(decisions.record):
            disputed = set(decisions)
    for task in disputed:
        decisions[task]["accepted"] = False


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


def _gather(predictor: Predictor, reports: Iterable[Report], details: Details) -> list[_Case]:
    cases: dict[str | int, _Case] = {}
    spool = Spool()
    apart = [task.name for task in predictor.tasks if not predictor.decider(task.name).joins_cases]
    finders = [task for task in apart if not predictor.decider(task).ranks_classes]
    for report, decisions, error in predictor.predict(reports, details if apart else PLAIN):
        case = cases.setdefault(
            patient_key(report.group) if report.group else report.row, _Case(report.group or "")
        )
        if not report.group:
            case.error = f"row {report.row} names no case"
        elif report.problem or len(report.text) > MAX_CHARACTERS:
            case.error = error
        elif not error:
            case.places.append((report.id, spool.append(report.text.encode("utf-8", "replace"))))
        for task in decisions.keys() & finders:
            case.findings[task] = for_case(case.findings.get(task), decisions.pop(task), report.id)
        # A benign finding beside a cancer is no second opinion on that cancer.
        benign = decisions.record and decisions.record["reportable"] == NO
        case.opinions |= {
            (task, decision["label"])
            for task, decision in decisions.items()
            if decision["accepted"]
            or (not benign and decision["relevant"] and decision["confidence"] >= CONFIDENT)
        }
        if record := decisions.record:
            case.records.append((report.id, record))
            rank = *gravity(record), sum(made["confidence"] for made in decisions.values())
            if not case.lead or (rank, report.id) > case.lead[:2]:
                kept = Decisions({task: decisions[task] for task in apart if task in decisions})
                kept.record, case.lead = record, (rank, report.id, kept)
    return list(cases.values())
