"""`kw_findings`: the reading layer alone, as spans."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from spacy.tokens import Doc
from spacy.util import minibatch

from ..io.wordlists import packaged
from ..reading.entities import entity_mentions
from ..reading.reader import Reader
from ..reading.units import Clause, read_clauses
from ..terms.names import FINDINGS
from ..terms.pathology import SITES, TUMORS, lexicon_concepts
from ..text.docs import is_stand_in, text_of
from .spans import SpanMaker


class FindingsReader:
    """`registry.make_kw_findings` has an example."""

    def __init__(self) -> None:
        self.reader = Reader(lexicon_concepts(packaged(FINDINGS, SITES, TUMORS)), scores=True)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            texts = list(map(text_of, docs))
            read = read_clauses(
                self.reader, texts, list(map(entity_mentions, docs)), concepts_only=True
            )
            for doc, text, clauses in zip(docs, texts, read, strict=True):
                if not is_stand_in(doc):
                    _set_spans(doc, text, clauses)
                yield doc


def _set_spans(doc: Doc, text: str, clauses: Sequence[Clause]) -> None:
    spans = SpanMaker(doc)
    sections = (list(run) for name, run in groupby(clauses, lambda c: c.section) if name)
    parts = (list(run) for part, run in groupby(clauses, lambda c: c.part) if part >= 0)
    doc.spans["sections"] = [spans.make(r[0].start, r[-1].end, r[0].section) for r in sections]
    doc.spans["specimens"] = [spans.make(r[0].start, r[-1].end, "specimen") for r in parts]
    doc.spans["concepts"] = spans.concepts(text, clauses)
    if "clauses" not in doc.spans:  # Those of a clause SVM have its labels.
        doc.spans["clauses"] = [spans.make(c.start, c.end, "clause") for c in clauses]
