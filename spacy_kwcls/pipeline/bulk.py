"""Classifying a stream of reports in flat memory, with no `Doc` made."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from ..corpus.reports import MAX_CHARACTERS, Report
from ..errors import InputError
from ..text.words import has_words
from .classifier import Classifier, Decision

Item = TypeVar("Item")

BATCH_REPORTS = 512
BATCH_CHARACTERS = 2_000_000


class Extras(NamedTuple):
    """What a prediction gives beside the code."""

    top: int = 0
    evidence: bool = False


PLAIN = Extras()


class Result(NamedTuple):
    id: str
    decisions: dict[str, Decision]
    """By task, or empty if there is an error."""
    error: str | None = None


def classify_reports(
    classifier: Classifier, reports: Iterable[Report], extras: Extras = PLAIN
) -> Iterator[tuple[Report, Result]]:
    """Each report with its result, in order."""
    for batch in batches(reports, lambda report: len(report.text)):
        results = classify_texts(classifier, [(r.id, r.text) for r in batch], extras)
        yield from zip(batch, results, strict=True)


def classify_texts(
    classifier: Classifier, named: Sequence[tuple[str, str]], extras: Extras
) -> list[Result]:
    errors = [_problem(text) for _, text in named]
    texts = [text for (_, text), error in zip(named, errors, strict=True) if not error]
    decisions = iter(classifier.classify(texts, **extras._asdict()) if texts else [])
    return [
        Result(name, {} if error else next(decisions), error)
        for (name, _), error in zip(named, errors, strict=True)
    ]


def output_fields(classifier: Classifier, extras: Extras, *, cases: bool) -> dict[str, Any]:
    span = {"start": int, "end": int, "text": str, "weight": float} | (
        {"report": str} if cases else {}
    )
    fields: list[tuple[str, Any]] = [("id", str)]
    for name in (task.name for task in classifier.tasks):
        fields += [(name, str), (f"{name}_confidence", float), (f"{name}_accepted", bool)]
        fields += [(f"{name}_top", {"label": str, "probability": float})] * bool(extras.top)
        fields += [(f"{name}_evidence", span)] * extras.evidence
    fields += [*classifier.extra_fields.items(), ("error", str)]
    if len(dict(fields)) < len(fields):
        raise InputError("A task has the name of another output column. Rename it and train again.")
    return dict(fields)


def output_row(classifier: Classifier, result: Result, extras: Extras) -> dict[str, Any]:
    row: dict[str, Any] = {"id": result.id}
    for name in (task.name for task in classifier.tasks):
        decision = result.decisions.get(name, {})
        row[name] = decision.get("label", "")
        row[f"{name}_confidence"] = decision.get("confidence")
        row[f"{name}_accepted"] = decision.get("accepted", False)
        for extra, wanted in zip(extras._fields, extras, strict=True):
            if wanted:
                row[f"{name}_{extra}"] = decision.get(extra, [])
        for extra in classifier.extra_fields:
            row[extra] = decision.get(extra, [])
    return row | {"error": result.error} if result.error else row


def batches(items: Iterable[Item], characters: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += characters(item)
        if len(batch) == BATCH_REPORTS or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _problem(text: str) -> str | None:
    if len(text) > MAX_CHARACTERS:
        return f"the text is over the limit of {MAX_CHARACTERS:,} characters"
    return None if has_words(text) else "the text has no words"
