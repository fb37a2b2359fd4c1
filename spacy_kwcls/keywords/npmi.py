"""Keywords from the training text: the words and word pairs most tied to each class."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ..text.floor import above_floor
from ..text.vocabulary import Vocabulary
from ..text.words import word_keys

Array = np.ndarray

_CHUNK = 2_000


def npmi(joint: Array, first: Array, second: Array | float) -> Array:
    """`log(p(x,y) / (p(x) p(y))) / -log p(x,y)`, and 0 where both are in every document."""
    surprise = -np.log(joint)
    return np.log(joint / (first * second)) / np.where(surprise > 0, surprise, 1.0)


def npmi_keywords(
    texts: Sequence[str],
    groups: Sequence[str | None],
    classes: Array,
    words: Sequence[str],
    top: int,
) -> dict[int, list[str]]:
    """Each class's `top` terms. `classes[i]` is the class of text i, or -1 if it has none.

    `words` are those above the privacy floor; a pair of them must be above it too.
    """
    vocabulary = Vocabulary(words)
    terms, _ = above_floor(groups, lambda i: _terms(texts[i], vocabulary))
    labelled = np.flatnonzero(classes >= 0)
    sizes = np.bincount(classes[labelled])
    if not len(terms):
        return {}
    counts = csr_array((len(sizes), len(terms)), dtype=np.int32)
    for start in range(0, len(labelled), _CHUNK):
        chunk = labelled[start : start + _CHUNK]
        found = [_positions(np.unique(_terms(texts[i], vocabulary)), terms) for i in chunk]
        cells = np.repeat(classes[chunk], list(map(len, found))), np.concatenate(found)
        counts += csr_array((np.ones(len(cells[0]), np.int32), cells), shape=counts.shape)
    total, term_counts = len(labelled), counts.sum(axis=0)
    keywords = {}
    for label, size in enumerate(sizes):
        span = slice(counts.indptr[label], counts.indptr[label + 1])
        present, together = counts.indices[span], counts.data[span]
        scores = npmi(together / total, term_counts[present] / total, size / total)
        best = np.lexsort((present, -scores))[:top]
        keywords[label] = [
            _spell(int(terms[present[i]]), vocabulary) for i in best if scores[i] > 0
        ]
    return keywords


def _terms(text: str, vocabulary: Vocabulary) -> Array:
    """A word as its row; a pair as both rows, in the two halves of one number."""
    rows = vocabulary.rows(word_keys(text)).astype(np.uint64)
    known = rows >= vocabulary.first_word
    pairs = (rows[:-1] << np.uint64(32)) | rows[1:]
    return np.concatenate([rows[known], pairs[known[:-1] & known[1:]]])


def _positions(wanted: Array, terms: Array) -> Array:
    positions = np.minimum(np.searchsorted(terms, wanted), len(terms) - 1)
    return positions[terms[positions] == wanted]


def _spell(term: int, vocabulary: Vocabulary) -> str:
    return " ".join(vocabulary.word(row) for row in divmod(term, 1 << 32) if row)
