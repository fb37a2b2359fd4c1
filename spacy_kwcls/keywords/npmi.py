"""Keywords from the training text: the words and word pairs most tied to each class."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ..text.index import build_index, positions_of
from ..text.pairs import spell_term, terms_above_floor, text_terms
from ..text.vocabulary import Vocabulary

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
    terms, _ = terms_above_floor(texts, groups, vocabulary)
    labelled = np.flatnonzero(classes >= 0)
    sizes = np.bincount(classes[labelled])
    if not len(terms):
        return {}
    index = build_index(terms)
    counts = csr_array((len(sizes), len(terms)), dtype=np.int32)
    for start in range(0, len(labelled), _CHUNK):
        chunk = labelled[start : start + _CHUNK]
        distinct = (np.unique(text_terms(texts[i], vocabulary)) for i in chunk)
        found = [
            places[places >= 0] for places in (positions_of(d, terms, index) for d in distinct)
        ]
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
            spell_term(int(terms[present[i]]), vocabulary) for i in best if scores[i] > 0
        ]
    return keywords
