"""`kw_casefinder`: marks the clauses of a radiology report that reveal cancer, with no training."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.util import minibatch

from ..classifier.decisions import Decisions, Details
from ..classifier.task import Task
from ..clauses.finder import CaseFinder, Scored, saved_tables
from ..clauses.signs import signs
from ..io.outputs import Files
from ..reading.entities import entity_mentions
from ..reading.reader import Reader
from ..terms.concepts import terminology_names
from ..terms.terminology import Terminology
from ..text.docs import is_stand_in, text_of
from .component import Classifier
from .spans import SpanMaker


class ClauseMarker(Classifier):
    """What the built-in casefinder and the trained clause classifier share."""

    ranks_classes = joins_cases = False

    finder: CaseFinder

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for task in self.tasks for label in task.labels)

    def __call__(self, doc: Doc, details: Details | None = None) -> Doc:
        return next(self.pipe([doc], details=details))

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = 128, details: Details | None = None
    ) -> Iterator[Doc]:
        if not self.tasks:
            raise ValueError("The component is not trained: call nlp.initialize() first.")
        finder, asked = self.finder, details or self.details_for_docs()
        for docs in minibatch(stream, batch_size):
            texts = list(map(text_of, docs))
            read = finder.read_all(texts, list(map(entity_mentions, docs)))
            for doc, text, clauses in zip(docs, texts, read, strict=True):
                scored = finder.score(text, clauses)
                decisions = finder.decide(text, scored, asked)
                best = decisions[finder.task.name]["score"]
                doc.cats.update({finder.positive: best, finder.negative: 1 - best})
                self.annotate(doc, decisions)
                if not is_stand_in(doc):
                    self._set_spans(doc, text, scored)
                yield doc

    def classify(self, texts: Sequence[str], details: Details) -> list[Decisions]:
        return [
            self.finder.decide(text, self.finder.score(text, clauses), details)
            for text, clauses in zip(texts, self.finder.read_all(texts), strict=True)
        ]

    def _set_spans(self, doc: Doc, text: str, scored: Sequence[Scored]) -> None:
        spans = SpanMaker(doc)
        doc.spans["clauses"] = [
            spans.make(clause.start, clause.end, self.finder.label(score), score=score)
            for clause, _, score in scored
        ]
        doc.spans["concepts"] = spans.concepts(text, (own.clause for own in scored))


class RuleCaseFinder(ClauseMarker):
    """`builtin:radiology`. `registry.make_kw_casefinder` has its settings and an example."""

    format_name = "kw_casefinder"

    def __init__(self, name: str, terms: Path | None) -> None:
        self.name, self.terms, self.text_columns = name, terms, ["text"]

    @cached_property
    def finder(self) -> CaseFinder:  # type: ignore[override]
        """Built on first use, since a saved pipeline has its own and needs no terminology."""
        more = terminology_names(Terminology(self.terms), lambda _: False) if self.terms else {}
        return CaseFinder(Reader(more | signs().names, scores=True))

    @cached_property
    def tasks(self) -> list[Task]:  # type: ignore[override]
        return [self.finder.task]

    def to_files(self) -> tuple[dict[str, Any], Files]:
        return {"text_columns": self.text_columns}, self.finder.to_files()[1]

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        self.finder = CaseFinder(Reader(*saved_tables(files), scores=True))
        self.text_columns = header["text_columns"]
