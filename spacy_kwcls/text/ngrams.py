"""Words and adjacent word pairs as numbers: a word is its row, and a pair is both rows in one."""

from collections.abc import Sequence

import numpy as np

from ..compiled import kernel
from .floor import above_floor
from .vocabulary import Vocabulary
from .words import word_keys

Array = np.ndarray

HALF = 1 << 32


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


def ngrams_above_floor(
    texts: Sequence[str], groups: Sequence[str | None], vocabulary: Vocabulary
) -> tuple[Array, Array]:
    """The ngrams that may be saved, in order, and for how many patients or rows each occurs."""
    return above_floor(groups, lambda i: text_ngrams(texts[i], vocabulary))


def spell_ngram(ngram: int, vocabulary: Vocabulary) -> str:
    return " ".join(vocabulary.word(row) for row in divmod(ngram, HALF) if row)
