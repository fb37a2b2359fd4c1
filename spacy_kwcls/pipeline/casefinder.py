"""`kw_casefinder`: marks the clauses of a radiology report that reveal cancer, with no training."""

from collections.abc import Iterable, Iterator, Sequence

from spacy.tokens import Doc
from spacy.util import minibatch

from ..classifier.decisions import Details
from ..clauses.classifiers import BuiltinFinder, FindingClassifier
from ..clauses.finder import Scored
from ..reading.entities import entity_mentions
from ..text.docs import is_stand_in, text_of
from .component import Component
from .spans import SpanMaker


class ClauseMarker(Component, FindingClassifier):
    """What the built-in casefinder and the trained clause classifier share."""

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

    def _set_spans(self, doc: Doc, text: str, scored: Sequence[Scored]) -> None:
        spans = SpanMaker(doc)
        doc.spans["clauses"] = [
            spans.make(clause.start, clause.end, self.finder.label(score), score=score)
            for clause, _, score in scored
        ]
        doc.spans["concepts"] = spans.concepts(text, (own.clause for own in scored))


class RuleCaseFinder(ClauseMarker, BuiltinFinder):
    """`builtin:radiology`. `registry.make_kw_casefinder` has its settings and an example."""
