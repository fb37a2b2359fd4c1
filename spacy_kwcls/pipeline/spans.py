"""Spans for what the reader finds."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Any

from spacy.attrs import IDX
from spacy.tokens import Doc, Span

from ..reading.statuses import HEDGED, NOT_FOUND
from ..reading.units import Clause

for _name in ("score", "assertion", "cue", "section", "negex", "uncertain"):
    Span.set_extension(
        _name, default=False if _name in ("negex", "uncertain") else None, force=True
    )


class SpanMaker:
    """Makes many spans of one `Doc`, several times faster than `char_span` and `Span._` do."""

    def __init__(self, doc: Doc) -> None:
        self.doc, self._starts = doc, doc.to_array(IDX).tolist()

    def make(self, start: int, end: int, label: str, kb_id: str = "", **values: object) -> Span:
        """The tokens that cover those characters, with these values in `Span._`."""
        first, stop = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)
        span = Span(self.doc, first, stop, label, kb_id=kb_id)
        place = span.start_char, span.end_char
        # The key is that of `spacy.tokens.Underscore`.
        store: dict[Any, Any] = self.doc.user_data
        store.update({("._.", name, *place): own for name, own in values.items()})
        return span

    def concepts(self, text: str, clauses: Iterable[Clause]) -> list[Span]:
        return [
            self.make(
                *(unit.start, unit.end, unit.concept.kind, unit.concept.id),
                assertion=status,
                cue=cue and text[cue[0] : cue[1]],
                negex=status in NOT_FOUND,
                uncertain=status in HEDGED,
                section=clause.section,
            )
            for clause in clauses
            for unit, (status, cue) in zip(clause.units, clause.assertions, strict=True)
            if unit.concept
        ]
