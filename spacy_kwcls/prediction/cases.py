"""One code for each case, from all of its reports."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..classifier.decisions import MAX_SPANS, Decisions, Details, evidence_span
from ..classifier.records import case_record, gravity, needs_reading
from ..clauses.finder import for_case
from ..corpus.reports import Report
from ..corpus.store import patient_key
from ..io.grouping import grouped
from ..tumors.verdicts import NO
from .predictor import NO_WORDS, PLAIN, Predictor, Result

# A report that is this sure of another code sends its case to review, accepted on its own or not.
CONFIDENT = 0.7
_GAP = "\n\n"


def case_key(report: Report) -> str | None:
    return report.group and f"{report.scope}\n{patient_key(report.group)}"


def predict_cases(
    predictor: Predictor, reports: Iterable[Report], details: Details
) -> Iterator[Result]:
    """A result for each `Report.group`, in order of first appearance.

    A trained model codes the joined texts. The others take the most telling report.
    """
    apart = [task.name for task in predictor.tasks if not predictor.decider(task.name).joins_cases]
    finders = [task for task in apart if not predictor.decider(task).ranks_classes]
    alone = predictor.predict(reports, details if apart else PLAIN)
    waiting: deque[list[Result]] = deque()

    def joined() -> Iterator[Report]:
        for case in grouped((case_key(result.report), result) for result in alone):
            waiting.append(case)
            yield _as_one(case)

    if any(classifier.joins_cases for classifier in predictor.classifiers):
        results = predictor.predict(joined(), details)
    else:
        results = (
            Result(r, Decisions(), r.problem or (None if r.text else NO_WORDS)) for r in joined()
        )
    for result in results:
        case = waiting.popleft()
        if not result.error:
            _settle([own for own in case if not own.error], result.decisions, apart, finders)
        yield result


def _texts(case: Sequence[Result]) -> dict[str, str]:
    """Each distinct text's report id. Sorted, so that the order of the rows does not matter."""
    return dict(sorted({own.report.text: own.report.id for own in case if not own.error}.items()))


def _as_one(case: Sequence[Result]) -> Report:
    first = case[0].report
    problem = next((own.error for own in case if own.error not in (None, NO_WORDS)), None)
    if not first.group:
        problem = problem or f"row {first.row} names no case"
    cells = {
        name: "; ".join(dict.fromkeys(filter(None, (own.report.cells[name] for own in case))))
        for name in first.cells
    }
    return Report(0, first.group or "", _GAP.join(_texts(case)), {}, problem=problem, cells=cells)


def _settle(case: Sequence[Result], joint: Decisions, apart: list[str], finders: list[str]) -> None:
    """Complete the decisions on the joined text with those on each report."""
    for made in joint.values():
        made["evidence"] = made["evidence"] and _by_report(made["evidence"], _texts(case))
    opinions, records = set(), []
    for report, decisions, _ in case:
        for task in finders:
            joint[task] = for_case(joint.get(task), decisions.pop(task), report.id)
        # A benign finding beside a cancer is no second opinion on that cancer.
        benign = decisions.record and decisions.record["reportable"] == NO
        opinions |= {
            (task, made["label"])
            for task, made in decisions.items()
            if made["accepted"]
            or (not benign and made["relevant"] and made["confidence"] >= CONFIDENT)
        }
        if record := decisions.record:
            rank = *gravity(record), sum(made["confidence"] for made in decisions.values())
            records.append((rank, report.id, record, decisions))
    if records:
        _, name, record, lead = max(records, key=lambda entry: entry[:2])
        for task in filter(lead.__contains__, apart):
            lead[task]["evidence"] = [span | {"report": name} for span in lead[task]["evidence"]]
            joint[task] = lead[task]
        joint.record = joint.record or record
    disputed = {task for task, label in opinions if label != joint[task]["label"]}
    if records and joint.record:
        ranked = sorted((own[1:3] for own in records), key=lambda own: (own[0] != name, own[0]))
        joint.record = case_record(joint.record, ranked, bool(disputed))
        disputed = set(joint) if needs_reading(joint.record) else disputed
    for task in set(joint) if any(own.report.doubts for own in case) else disputed:
        joint[task]["accepted"] = False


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
