"""Keywords from the training text: the words and word pairs most tied to each class."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ..text.association import npmi
from ..text.index import build_index, positions_of
from ..text.ngrams import spell_ngram, text_ngrams
from ..text.vocabulary import Vocabulary

Array = np.ndarray

_CHUNK = 2_000


def npmi_keywords(
    texts: Sequence[str], ngrams: Array, classes: Array, vocabulary: Vocabulary, top: int
) -> dict[int, list[str]]:
    """Each class's `top` among the `ngrams`, which are those above the privacy floor.

    `classes[i]` is the class of text i, or -1 if it has none.
    """
    labelled = np.flatnonzero(classes >= 0)
    sizes = np.bincount(classes[labelled])
    if not len(ngrams):
        return {}
    index = build_index(ngrams)
    counts = csr_array((len(sizes), len(ngrams)), dtype=np.int32)
    for start in range(0, len(labelled), _CHUNK):
        chunk = labelled[start : start + _CHUNK]
        places = (positions_of(text_ngrams(texts[i], vocabulary), ngrams, index) for i in chunk)
        found = [np.unique(own[own >= 0]) for own in places]
        cells = np.repeat(classes[chunk], list(map(len, found))), np.concatenate(found)
        counts += csr_array((np.ones(len(cells[0]), np.int32), cells), shape=counts.shape)
    total, ngram_counts = len(labelled), counts.sum(axis=0)
    keywords = {}
    for label, size in enumerate(sizes):
        span = slice(counts.indptr[label], counts.indptr[label + 1])
        present, together = counts.indices[span], counts.data[span]
        scores = npmi(together / total, ngram_counts[present] / total, size / total)
        best = np.lexsort((present, -scores))[:top]
        keywords[label] = [
            spell_ngram(int(ngrams[present[i]]), vocabulary) for i in best if scores[i] > 0
        ]
    return keywords
