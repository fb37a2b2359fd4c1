"""One code for each case, from all of its reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..corpus.reports import MAX_CHARACTERS, Report
from ..corpus.store import Spool
from .bulk import Result, batches, classify_reports, classify_texts
from .classifier import Classifier

# A report that is this sure of another code sends its case to review, accepted on its own or not.
CONFIDENT = 0.7


@dataclass(slots=True)
class _Case:
    name: str
    places: list[tuple[int, int]] = field(default_factory=list)
    opinions: set[tuple[str, str]] = field(default_factory=set)
    """The task and label of each confident decision on one of its reports."""
    error: str | None = None


def classify_cases(classifier: Classifier, reports: Iterable[Report], top: int) -> Iterator[Result]:
    """A result for each `Report.group`, in order of first appearance, from its joined texts."""
    spool = Spool()
    cases = _gather(classifier, reports, spool)
    for batch in batches(cases, lambda case: sum(size for _, size in case.places)):
        # Sorted, so that the order of the rows does not matter.
        texts = [
            "\n\n".join(sorted({spool.read(*place) for place in case.places})) for case in batch
        ]
        named = [(case.name, text) for case, text in zip(batch, texts, strict=True)]
        for case, result in zip(batch, classify_texts(classifier, named, top), strict=True):
            for task, label in case.opinions:
                if result.decisions and result.decisions[task]["label"] != label:
                    result.decisions[task]["accepted"] = False
            yield Result(case.name, {}, case.error) if case.error else result


def _gather(classifier: Classifier, reports: Iterable[Report], spool: Spool) -> list[_Case]:
    cases: dict[str | int, _Case] = {}
    for report, result in classify_reports(classifier, reports):
        case = cases.setdefault(
            report.group.casefold() if report.group else report.row, _Case(report.group or "")
        )
        if not report.group:
            case.error = f"row {report.row} names no case"
        elif len(report.text) > MAX_CHARACTERS:
            case.error = result.error
        else:
            data = report.text.encode("utf-8", "replace")
            case.places.append((spool.append(data), len(data)))
        case.opinions |= {
            (task, decision["label"])
            for task, decision in result.decisions.items()
            if decision["accepted"]
            or (decision["relevant"] and decision["confidence"] >= CONFIDENT)
        }
    return list(cases.values())
