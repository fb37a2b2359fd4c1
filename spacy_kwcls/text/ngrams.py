"""Words and adjacent word pairs as numbers: a word is its row, and a pair is both rows in one."""

from collections.abc import Sequence

import numpy as np

from ..compiled import kernel
from .floor import spread_of
from .vocabulary import Vocabulary
from .words import EMPTY_KEY, code_points, extend_key, locate_words, word_keys

Array = np.ndarray

HALF = 1 << 32
# The key of a piece of a word is a hash of it, from this number up.
PIECE = np.uint64(1 << 63)


@kernel
def ngrams_of(rows: Array, first_word: int) -> Array:
    """The known words of a text, and the pairs of them that are adjacent, with repeats."""
    ngrams = np.empty(2 * len(rows), np.uint64)
    count = 0
    for i in range(len(rows)):
        if rows[i] >= first_word:
            ngrams[count] = rows[i]
            count += 1
            if i and rows[i - 1] >= first_word:
                ngrams[count] = np.int64(rows[i - 1]) * HALF + rows[i]
                count += 1
    return ngrams[:count]


def text_ngrams(text: str, vocabulary: Vocabulary) -> Array:
    return ngrams_of(vocabulary.rows(word_keys(text)), vocabulary.first_word)


def pieces_of(text: str) -> Array:
    """Each run of four or five letters within a longer word."""
    return _pieces(code_points(text), locate_words(text)[1])


@kernel
def _pieces(characters: Array, spans: Array) -> Array:
    keys, count = np.empty(2 * len(characters), np.uint64), 0
    for word in range(len(spans)):
        start, end = spans[word, 0], spans[word, 1]
        for first in range(start, end - 3):
            key = EMPTY_KEY
            for i in range(first, min(first + 5, end)):
                key = extend_key(key, characters[i] | 32)  # In lower case, for Latin letters.
                if 3 <= i - first < end - start - 1:
                    keys[count], count = key | PIECE, count + 1
    return keys[:count]


def ngrams_above_floor(
    texts: Sequence[str], groups: Sequence[str | None], vocabulary: Vocabulary
) -> tuple[Array, Array]:
    """The ngrams that may be saved, in order, and for how many patients or rows each occurs."""
    keys, counts, plain = spread_of(groups, lambda i: text_ngrams(texts[i], vocabulary))
    return keys[plain], counts[plain]


def spell_ngram(ngram: int, vocabulary: Vocabulary) -> str:
    return " ".join(vocabulary.word(row) for row in divmod(ngram, HALF) if row)
