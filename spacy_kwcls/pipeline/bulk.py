"""Classifying a stream of reports in flat memory, with no `Doc` made."""

from collections import deque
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


# Texts with their ids.
Named = Sequence[tuple[str, str]]
# Gives each batch's results, in order.
Coder = Callable[[Iterable[Named], Extras], Iterator[list[Result]]]


def in_this_process(classifier: Classifier) -> Coder:
    return lambda batches, extras: (classify_texts(classifier, one, extras) for one in batches)


def classify_items(
    coder: Coder, items: Iterable[Item], named: Callable[[Item], tuple[str, str]], extras: Extras
) -> Iterator[tuple[Item, Result]]:
    """Each item with the result for its id and text, in order."""
    waiting: deque[Item] = deque()

    def sent() -> Iterator[tuple[str, str]]:
        for item in items:
            waiting.append(item)
            yield named(item)

    for results in coder(batches(sent()), extras):
        for result in results:
            yield waiting.popleft(), result


def classify_reports(
    coder: Coder, reports: Iterable[Report], extras: Extras = PLAIN
) -> Iterator[tuple[Report, Result]]:
    return classify_items(coder, reports, lambda report: (report.id, report.text), extras)


def classify_texts(classifier: Classifier, named: Named, extras: Extras) -> list[Result]:
    errors = [_problem(text) for _, text in named]
    texts = [text for (_, text), error in zip(named, errors, strict=True) if not error]
    decisions = iter(classifier.classify(texts, **extras._asdict()) if texts else [])
    return [
        Result(name, {} if error else next(decisions), error)
        for (name, _), error in zip(named, errors, strict=True)
    ]


def output_fields(classifier: Classifier, extras: Extras, *, cases: bool) -> dict[str, Any]:
    if (cases or extras.top) and not classifier.ranks_classes:
        raise InputError(f"--{'case' if cases else 'top'} does not apply to a clause model.")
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


def batches(named: Iterable[tuple[str, str]]) -> Iterator[Named]:
    batch, size = [], 0
    for name, text in named:
        batch.append((name, text))
        size += len(text)
        if len(batch) == BATCH_REPORTS or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _problem(text: str) -> str | None:
    if len(text) > MAX_CHARACTERS:
        return f"the text is over the limit of {MAX_CHARACTERS:,} characters"
    return None if has_words(text) else "the text has no words"
