"""`kw_findings`: the reading layer alone, as spans."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from spacy.tokens import Doc, Span
from spacy.util import minibatch

from ..io.wordlists import packaged
from ..reading.entities import entity_mentions
from ..reading.reader import Reader
from ..reading.statuses import HEDGED, NOT_FOUND
from ..reading.units import Clause, read_clauses
from ..terms.names import FINDINGS
from ..terms.pathology import SITES, TUMORS, lexicon_concepts
from ..text.docs import is_stand_in, text_of
from .component import char_span

for _name in ("score", "assertion", "cue", "section", "negex", "uncertain"):
    Span.set_extension(
        _name, default=False if _name in ("negex", "uncertain") else None, force=True
    )


class FindingsReader:
    """`registry.make_kw_findings` has an example."""

    def __init__(self) -> None:
        self.reader = Reader(lexicon_concepts(packaged(FINDINGS, SITES, TUMORS)))

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            texts = list(map(text_of, docs))
            read = read_clauses(self.reader, texts, list(map(entity_mentions, docs)))
            for doc, text, clauses in zip(docs, texts, read, strict=True):
                if not is_stand_in(doc):
                    _set_spans(doc, text, clauses)
                yield doc


def _set_spans(doc: Doc, text: str, clauses: Sequence[Clause]) -> None:
    sections = (list(run) for name, run in groupby(clauses, lambda c: c.section) if name)
    parts = (list(run) for part, run in groupby(clauses, lambda c: c.part) if part >= 0)
    doc.spans["sections"] = [char_span(doc, r[0].start, r[-1].end, r[0].section) for r in sections]
    doc.spans["specimens"] = [char_span(doc, r[0].start, r[-1].end, "specimen") for r in parts]
    doc.spans["concepts"] = concept_spans(doc, text, clauses)
    if "clauses" not in doc.spans:  # Those of a clause SVM have its labels.
        doc.spans["clauses"] = [char_span(doc, c.start, c.end, "clause") for c in clauses]


def concept_spans(doc: Doc, text: str, clauses: Iterable[Clause]) -> list[Span]:
    spans = []
    for clause in clauses:
        for unit, (status, cue) in zip(clause.units, clause.assertions, strict=True):
            if unit.concept:
                spans.append(
                    char_span(doc, unit.start, unit.end, unit.concept.kind, unit.concept.id)
                )
                values = spans[-1]._
                values.assertion, values.cue = status, cue and text[cue[0] : cue[1]]
                values.negex, values.uncertain = status in NOT_FOUND, status in HEDGED
                values.section = clause.section
    return spans
