"""Words to rows of an embedding table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..compiled import kernel
from .index import build_index, probe
from .words import Text, word_keys

Array = np.ndarray

PADDING, UNKNOWN = 0, 1


@dataclass(frozen=True)
class WordBatch:
    """Texts as embedding rows, end to end: text i is `rows[bounds[i]:bounds[i + 1]]`."""

    rows: Array
    bounds: Array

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

    def encode(self, texts: Sequence[Text], min_length: int = 0) -> WordBatch:
        """Texts of under `min_length` words are padded to it. None is ever cut."""
        keys = [word_keys(text) for text in texts]
        lengths = np.array([len(text_keys) for text_keys in keys], np.int64)
        rows = self.rows(np.concatenate([np.empty(0, np.uint64), *keys]))
        missing = np.maximum(min_length - lengths, 0)
        if missing.any():
            rows = np.insert(rows, np.repeat(np.cumsum(lengths), missing), PADDING)
        return WordBatch(rows, np.concatenate([[0], np.cumsum(lengths + missing)]))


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
