"""Words to rows of an embedding table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..compiled import kernel
from .index import build_index, probe
from .words import word_keys

Array = np.ndarray

PADDING, UNKNOWN = 0, 1


@dataclass(frozen=True)
class WordBatch:
    """Texts as embedding rows, end to end: text i is `rows[bounds[i]:bounds[i + 1]]`."""

    rows: Array
    bounds: Array
    texts: Sequence[str]

    def __len__(self) -> int:
        return len(self.bounds) - 1


class Vocabulary:
    """Row 0 is padding. Unknown words share the next `unknown_rows`, by hash. Words follow."""

    def __init__(self, words: Iterable[str] = (), unknown_rows: int = 1) -> None:
        self.words = list(words)
        self.unknown_rows = unknown_rows
        self.first_word = 1 + unknown_rows
        self._keys = word_keys(" ".join(self.words))
        self._table = build_index(self._keys)

    def __len__(self) -> int:
        return self.first_word + len(self.words)

    def word(self, row: int) -> str:
        return self.words[row - self.first_word]

    def rows(self, keys: Array) -> Array:
        return _look_up(keys, self._keys, self._table, self.unknown_rows)

    def known_share(self, batch: WordBatch) -> Array:
        """The share of each text's words that have a row of their own."""
        return _known_share(batch.rows, batch.bounds, self.first_word)

    def encode(self, texts: Sequence[str], min_length: int = 0) -> WordBatch:
        """Texts of under `min_length` words are padded to it. None is ever cut."""
        keys = list(map(word_keys, texts))
        lengths = np.array(list(map(len, keys)), np.int64)
        rows = self.rows(np.concatenate([np.empty(0, np.uint64), *keys]))
        rows, bounds = _pad(rows, lengths, min_length)
        return WordBatch(rows, bounds, texts)


@kernel
def _pad(rows: Array, lengths: Array, min_length: int) -> tuple[Array, Array]:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    bounds[1:] = np.cumsum(np.maximum(lengths, min_length))
    padded, start = np.full(bounds[-1], PADDING, np.int32), 0
    for text, length in enumerate(lengths):
        for i in range(length):
            padded[bounds[text] + i] = rows[start + i]
        start += length
    return padded, bounds


@kernel
def _known_share(rows: Array, bounds: Array, first_word: int) -> Array:
    shares = np.empty(len(bounds) - 1)
    for text in range(len(shares)):
        own = rows[bounds[text] : bounds[text + 1]]
        shares[text] = (own >= first_word).sum() / max((own != PADDING).sum(), 1)
    return shares


@kernel
def _look_up(wanted: Array, keys: Array, table: Array, unknown_rows: int) -> Array:
    rows = np.empty(len(wanted), np.int32)
    for i in range(len(wanted)):
        position = table[probe(wanted[i], keys, table)]
        if position >= 0:
            rows[i] = 1 + unknown_rows + position
        else:
            rows[i] = 1 + np.int64(wanted[i] % np.uint64(unknown_rows))
    return rows
