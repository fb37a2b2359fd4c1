"""The words around a tumour or a site that change how it is coded: `lexicon/qualifiers.tsv`."""

import numpy as np

from ..compiled import kernel
from ..io.wordlists import LIST, rows_of
from ..reading.lexis import Lexis
from ..reading.phrases import build_phrases, find_phrases
from ..reading.statuses import NEGATED
from ..reading.tokens import MARK
from ..terms.names import name_key

Array = np.ndarray

# In words. A qualifier that is further away, or absent, is at this distance.
FAR = 15


class QualifierTable:
    def __init__(self, table: bytes, lexis: Lexis) -> None:
        self.kinds: dict[str, int] = {}
        phrases: dict[str, int] = {}
        for row in rows_of(table):
            bit = 1 << self.kinds.setdefault(row["kind"], len(self.kinds))
            for key in map(name_key, row["phrases"].split(LIST)):
                phrases[key] = phrases.get(key, 0) | bit
        self._bits = np.array(list(phrases.values()), np.int64)
        forms = (lexis.number_forms(key.split()) for key in phrases)
        self._phrases = build_phrases((own, i) for i, own in enumerate(forms))

    def find(self, tokens: Array) -> "Qualifiers":
        first, end, phrase = find_phrases(tokens, *self._phrases, True).T
        return Qualifiers(self.kinds, tokens, first, end, self._bits[phrase])


class Qualifiers:
    """Those of some texts. Each has a `first` token, an `end`, and a bit for each of its kinds."""

    def __init__(
        self, kinds: dict[str, int], tokens: Array, first: Array, end: Array, bits: Array
    ) -> None:
        self.kinds, self.tokens, self.first, self.end, self.bits = kinds, tokens, first, end, bits

    def of_kind(self, *kinds: str) -> Array:
        """Which of them are of any of these kinds."""
        return np.flatnonzero(self.bits & sum(1 << self.kinds[kind] for kind in kinds))

    def around(self, first: Array, end: Array, low: Array, high: Array) -> "Distances":
        """The nearest ones to each span of tokens, within its clause and from `low` to `high`."""
        spans = np.stack([first, end, low, high], axis=1).astype(np.int64)
        starts = np.searchsorted(self.first, first)
        own = self.first, self.end, self.bits
        return Distances(self.kinds, _distances(self.tokens, spans, starts, *own, len(self.kinds)))


class Distances:
    """For each span, how many words away the nearest qualifier of a kind is. Next to it is 1."""

    def __init__(self, kinds: dict[str, int], table: Array) -> None:
        self._kinds, self._table = kinds, table

    def before(self, kind: str) -> Array:
        """One inside the span is before it, at 0."""
        return self._table[0, self._kinds[kind]]

    def after(self, kind: str) -> Array:
        return self._table[1, self._kinds[kind]]

    def near(self, kind: str, words: int = FAR - 1) -> Array:
        return np.minimum(self.before(kind), self.after(kind)) <= words


@kernel
def _distances(
    tokens: Array, spans: Array, starts: Array, firsts: Array, ends: Array, bits: Array, kinds: int
) -> Array:
    table = np.full((2, kinds, len(spans)), FAR, np.int8)
    for span in range(len(spans)):
        first, end, low, high = spans[span, 0], spans[span, 1], spans[span, 2], spans[span, 3]
        own = tokens[end - 1]
        for step in (-1, 1):
            i, reached, words = starts[span] - (step < 0), (first if step < 0 else end), 1
            while 0 <= i < len(firsts) and low <= firsts[i] < high and words < FAR:
                other, inside = tokens[firsts[i]], firsts[i] < end and ends[i] > first
                if other.clause != own.clause:
                    break
                while not inside and (reached > ends[i] if step < 0 else reached < firsts[i]):
                    words += tokens[reached - (step < 0)].shape != MARK
                    reached += step
                # "Carcinoma, with no in situ component" is not in situ.
                left = bits[i] * (other.status < NEGATED or own.status >= NEGATED)
                side, distance, kind = int(step > 0 and not inside), words * (not inside), 0
                while left:
                    if left & 1:
                        table[side, kind, span] = min(table[side, kind, span], distance)
                    left, kind = left >> 1, kind + 1
                i += step
    return table
