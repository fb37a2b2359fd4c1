"""Words to rows of an embedding table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .hashed import HashedWords
from .index import build_index, positions_of
from .words import Words, scan_texts, word_keys

Array = np.ndarray

PADDING, UNKNOWN = 0, 1


@dataclass(frozen=True)
class WordBatch:
    """Texts as embedding rows, end to end: text i is `rows[bounds[i]:bounds[i + 1]]`."""

    rows: Array
    bounds: Array
    texts: Sequence[str]
    words: Words

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def offsets(self) -> list[Array]:
        """For each text, where each of its words starts and ends."""
        spans, starts = np.split(self.words.spans, self.words.bounds[1:]), self.words.offsets[:-1]
        return [own - start for own, start in zip(spans, starts.tolist(), strict=False)]


class Vocabulary:
    """Row 0 is padding. Unknown words share the next `unknown_rows`, by hash.

    Then come the words, and last the `hashed` ones, which are under the privacy floor.
    """

    def __init__(
        self, words: Iterable[str] = (), unknown_rows: int = 1, hashed: HashedWords | None = None
    ) -> None:
        self.words = list(words)
        self.unknown_rows = unknown_rows
        self.first_word = 1 + unknown_rows
        self._keys = word_keys(" ".join(self.words))
        self._table = build_index(self._keys)
        self.hashed, self.first_hashed = hashed or HashedWords(), self.first_word + len(self.words)
        self._hashes = np.array(self.hashed.hashes, np.uint64)
        self._hash_table = build_index(self._hashes)

    def __len__(self) -> int:
        return self.first_hashed + len(self._hashes)

    def word(self, row: int) -> str:
        return self.words[row - self.first_word]

    def rows(self, keys: Array) -> Array:
        places = positions_of(keys, self._keys, self._table)
        if len(self._hashes):
            missing = np.flatnonzero(places < 0)
            found = positions_of(self.hashed.hash(keys[missing]), self._hashes, self._hash_table)
            places[missing[found >= 0]] = found[found >= 0] + len(self.words)
        unknown = keys % np.uint64(self.unknown_rows) if self.unknown_rows > 1 else 0
        return np.where(places < 0, UNKNOWN + unknown, places + self.first_word).astype(np.int32)

    def known_share(self, batch: WordBatch) -> Array:
        """The share of each text's words that have a row of their own."""
        starts = batch.bounds[:-1]
        known = np.add.reduceat(batch.rows >= self.first_word, starts, dtype=int)
        return known / np.maximum(np.add.reduceat(batch.rows != PADDING, starts, dtype=int), 1)

    def encode(self, texts: Sequence[str], min_length: int = 0) -> WordBatch:
        """Texts of under `min_length` words are padded to it. None is ever cut."""
        words = scan_texts(texts)
        rows, bounds = self.rows(words.keys), words.bounds
        if (missing := min_length + bounds[:-1] - bounds[1:]).max(initial=0) > 0:
            missing = np.maximum(missing, 0)
            rows = np.insert(rows, np.repeat(bounds[1:], missing), PADDING)
            bounds = bounds + np.append(0, missing.cumsum())
        return WordBatch(rows, bounds, texts, words)
