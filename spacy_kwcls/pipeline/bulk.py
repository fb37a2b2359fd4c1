"""Classifying a stream of reports in flat memory, with no `Doc` made."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..corpus.reports import MAX_CHARACTERS, Report
from ..text.words import has_words
from .classifier import Classifier

BATCH_REPORTS = 512
BATCH_CHARACTERS = 2_000_000


def output_fields(classifier: Classifier) -> dict[str, Any]:
    fields: dict[str, Any] = {"id": str}
    for task in classifier.tasks:
        name = task.name
        fields |= {name: str, f"{name}_confidence": float, f"{name}_accepted": bool}
    return fields | classifier.extra_fields | {"error": str}


def classify_reports(
    classifier: Classifier, reports: Iterable[Report]
) -> Iterator[tuple[Report, dict[str, Any]]]:
    """Each report with its output row, in order. One that can't be classified gets an `error`."""
    for batch in _batches(reports):
        errors = [_problem(report.text) for report in batch]
        texts = [report.text for report, error in zip(batch, errors, strict=True) if not error]
        decisions = iter(classifier.classify(texts))
        for report, error in zip(batch, errors, strict=True):
            row: dict[str, Any] = {"id": report.id}
            decision = {} if error else next(decisions)
            for task in classifier.tasks:
                result = decision.get(task.name, {})
                row[task.name] = result.get("label", "")
                row[f"{task.name}_confidence"] = result.get("confidence")
                row[f"{task.name}_accepted"] = result.get("accepted", False)
                row |= {name: result.get(name, []) for name in classifier.extra_fields}
            yield report, row | {"error": error} if error else row


def _problem(text: str) -> str | None:
    if len(text) > MAX_CHARACTERS:
        return f"the text is over the limit of {MAX_CHARACTERS:,} characters"
    return None if has_words(text) else "the text has no words"


def _batches(reports: Iterable[Report]) -> Iterator[list[Report]]:
    batch, size = [], 0
    for report in reports:
        batch.append(report)
        size += len(report.text)
        if len(batch) == BATCH_REPORTS or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
