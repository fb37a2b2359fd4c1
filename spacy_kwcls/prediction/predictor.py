"""The one way that reports go through a pipeline, for every command, worker and Spark."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from hashlib import sha256
from importlib.metadata import version
from typing import Any, NamedTuple

from ..classifier.base import Classifier, claim_tasks, needs_docs
from ..classifier.decisions import Decisions, Details
from ..classifier.records import with_doubts
from ..corpus.reports import MAX_CHARACTERS, Report
from ..errors import InputError
from ..text.words import has_words

BATCH_REPORTS = 512
BATCH_CHARACTERS = 2_000_000

PLAIN = Details()
NO_WORDS = "the text has no words"


class Result(NamedTuple):
    report: Report
    decisions: Decisions
    """By task, or empty if there is an error."""
    error: str | None = None


class Predictor:
    """Gives, in flat memory, the decisions that `nlp(text)._.kwcls` holds, for any pipeline.

    No `Doc` is made unless some part of the pipeline needs one.

    >>> predictor = Predictor(spacy.load("model"))
    >>> for report, decisions, error in predictor.predict(read_reports(table, Columns())):
    ...     print(report.id, error or decisions["histology"]["label"])
    """

    def __init__(self, nlp: Any, classifiers: Sequence[Classifier] = ()) -> None:
        """Give a spaCy pipeline; or None, and the `classifiers` of one."""
        self.nlp = nlp
        pipes = [pipe for _, pipe in nlp.pipeline] if nlp else classifiers
        self.classifiers = [pipe for pipe in pipes if isinstance(pipe, Classifier)]
        self.tasks = [task for classifier in self.classifiers for task in classifier.tasks]
        self._deciders: dict[str, str] = {}
        for classifier in self.classifiers:
            claim_tasks(self._deciders, classifier)

    @property
    def tumor_reader(self) -> Classifier | None:
        """The component that gives the records, if any does."""
        return next((own for own in self.classifiers if own.row_acceptance), None)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the release, and with any weight, word list or threshold."""
        parts = [version("spacy-kwcls").encode(), *(own.seal() for own in self.classifiers)]
        return sha256(b"".join(parts)).hexdigest()[:12]

    def decider(self, task: str) -> Any:
        """The component that has a task."""
        return next(own for own in self.classifiers if own.name == self._deciders[task])

    def text_columns(self, named: Sequence[str] | None) -> tuple[str, ...]:
        """The `named` columns, or else those that the components were trained on."""
        trained = {tuple(classifier.text_columns) for classifier in self.classifiers}
        if not named and len(trained) > 1:
            raise InputError("The components were trained on different columns. Give --text.")
        return tuple(named or trained.pop())

    def predict(self, reports: Iterable[Report], details: Details = PLAIN) -> Iterator[Result]:
        """A result for each report, in order."""
        waiting: deque[list[Result]] = deque()

        def usable_texts() -> Iterator[list[str]]:
            for batch in _batches(reports):
                waiting.append([Result(report, Decisions(), _problem(report)) for report in batch])
                yield [result.report.text for result in waiting[-1] if not result.error]

        for made in map(iter, self.decide_batches(usable_texts(), details)):
            for result in waiting.popleft():
                yield result if result.error else _doubted(result.report, next(made))

    def decide_batches(
        self, batches: Iterable[list[str]], details: Details
    ) -> Iterator[list[Decisions]]:
        return (self.decide_texts(texts, details) for texts in batches)

    def decide_texts(self, texts: Sequence[str], details: Details = PLAIN) -> list[Decisions]:
        if not texts:
            return []
        if self.nlp and needs_docs(self.nlp.tokenizer, self.nlp.pipeline):
            asked = {classifier.name: {"details": details} for classifier in self.classifiers}
            with self.nlp.memory_zone():
                return list(map(_decisions_on, self.nlp.pipe(texts, component_cfg=asked)))
        parts = (classifier.classify(texts, details) for classifier in self.classifiers)
        return [reduce(Decisions.merge, own) for own in zip(*parts, strict=True)]


def _doubted(report: Report, decisions: Decisions) -> Result:
    if report.doubts:
        for made in decisions.values():
            made["accepted"] = False
        decisions.record = decisions.record and with_doubts(decisions.record, report.doubts)
    return Result(report, decisions)


def _decisions_on(doc: Any) -> Decisions:
    decisions = Decisions(doc._.kwcls or {})
    decisions.record = doc._.record
    return decisions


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


def _problem(report: Report) -> str | None:
    text = report.text
    if report.problem:
        return report.problem
    if len(text) > MAX_CHARACTERS:
        return f"the text is over the limit of {MAX_CHARACTERS:,} characters"
    return None if has_words(text) else NO_WORDS
