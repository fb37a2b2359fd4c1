"""A linear SVM on TF-IDF words and word pairs, trained batch by batch beside the network."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ..compiled import kernel
from ..networks.cnn.kernels import add_scaled
from ..text.index import build_index, positions_of, probe
from ..text.ngrams import HALF, ngrams_above_floor, ngrams_of
from ..text.vocabulary import Vocabulary, WordBatch

Array = np.ndarray
# A sparse matrix of texts by ngrams: values, ngram numbers, and where each text starts.
Vectors = tuple[Array, Array, Array]

SAVED_ARRAYS = ("terms", "idf", "weights", "first_word")
MAX_WEIGHTS = 50_000_000
# Every class starts on the wrong side of its margin, as nearly all texts belong there.
BIAS = -1.0


class NgramSVM:
    """Scores each class against the rest. Its loss is the squared hinge, with a bounded slope."""

    def __init__(self, ngrams: Array, idf: Array, weights: Array, first_word: Array) -> None:
        self.keys, self.idf, self.weights, self.first_word = ngrams, idf, weights, first_word
        self._table = build_index(ngrams)
        self._waiting: list[tuple[Vectors, Array]] = []

    @classmethod
    def untrained(
        cls,
        texts: Sequence[str],
        groups: Sequence[str | None],
        vocabulary: Vocabulary,
        classes: int,
    ) -> "NgramSVM":
        ngrams, counts = ngrams_above_floor(texts, groups, vocabulary)
        kept = np.argsort(-counts, kind="stable")[: MAX_WEIGHTS // classes]
        owners = len(set(groups) - {None}) + sum(group is None for group in groups)
        idf = (np.log((1 + owners) / (1 + counts[kept])) + 1).astype(np.float32)
        weights = np.zeros((len(kept), classes), np.float32)
        return cls(ngrams[kept], idf, weights, np.array([vocabulary.first_word]))

    def arrays(self) -> dict[str, Array]:
        """The arguments that make it again. The saved name of its n-grams is "terms"."""
        values = self.keys, self.idf, self.weights, self.first_word
        return dict(zip(SAVED_ARRAYS, values, strict=True))

    def vectorize(self, batch: WordBatch) -> Vectors:
        """Rows of `(1 + ln tf) * idf`, scaled to length 1."""
        first_word = self.first_word.item()
        return _vectorize(batch.rows, batch.bounds, first_word, self.keys, self._table, self.idf)

    def scores(self, vectors: Vectors) -> Array:
        return csr_array(vectors, (len(vectors[2]) - 1, len(self.keys))) @ self.weights + BIAS

    def word_credit(self, batch: WordBatch, vectors: Vectors, classes: Array) -> Array:
        """What each word adds to the score of its text's class, alone and in its two pairs."""
        values, columns, bounds = vectors
        parts = values * self.weights[columns, np.repeat(classes, np.diff(bounds))]
        return _word_credit(
            batch.rows, batch.bounds, parts, columns, bounds, self.keys, self._table
        )

    def add_batch(self, batch: WordBatch, signs: Array) -> None:
        """Note a gradient. `signs` is 0 for no label, -1 for a wrong class, and else a weight."""
        vectors = self.vectorize(batch)
        shortfall = np.clip(1 - np.sign(signs) * self.scores(vectors), 0, 2)
        self._waiting.append((vectors, (2 * shortfall * signs).astype(np.float32)))

    def step(self, pace: float) -> None:
        """Descend the noted gradients, at `pace` times the greatest safe rate."""
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        total = sum(np.bincount(c, v, len(self.keys)) for (v, c, _), _ in waiting)
        # Similar texts push the same weights, so the rate falls as a batch's texts grow alike.
        likeness = float(np.square(total).sum()) / sum(len(descent) for _, descent in waiting)
        rate = np.float32(pace * 0.4 / max(likeness, 2.0))
        for vectors, descent in waiting:
            _descend(*vectors, descent * rate, self.weights)

    def inherit(self, other: "NgramSVM", rows: Array, classes: Array) -> None:
        """Copy what both have. `rows` maps its words to ours, `classes` ours to its, or -1."""
        first, second = np.divmod(other.keys.astype(np.int64), HALF)
        renumbered = (rows[first].astype(np.int64) * HALF + rows[second]).astype(np.uint64)
        places = positions_of(renumbered, self.keys, self._table)
        shared = other.weights[np.ix_(places >= 0, classes[classes >= 0])]
        self.weights[np.ix_(places[places >= 0], classes >= 0)] = shared


@kernel
def _vectorize(
    rows: Array, bounds: Array, first_word: int, ngrams: Array, table: Array, idf: Array
) -> Vectors:
    values, columns = np.empty(2 * len(rows), np.float32), np.empty(2 * len(rows), np.int32)
    starts = np.zeros(len(bounds), np.int32)
    counts = np.zeros(len(ngrams), np.int32)
    end = 0
    for text in range(len(bounds) - 1):
        start = end
        for ngram in ngrams_of(rows[bounds[text] : bounds[text + 1]], first_word):
            column = table[probe(ngram, ngrams, table)]
            if column >= 0:
                columns[end] = column
                end += counts[column] == 0
                counts[column] += 1
        square = 0.0
        for i in range(start, end):
            count, counts[columns[i]] = counts[columns[i]], 0
            values[i] = idf[columns[i]] * (1 + np.log(np.float32(count)) if count > 1 else 1)
            square += values[i] ** 2
        values[start:end] /= np.sqrt(square)
        starts[text + 1] = end
    return values[:end], columns[:end], starts


@kernel
def _descend(values: Array, columns: Array, bounds: Array, descent: Array, weights: Array) -> None:
    for text in range(len(bounds) - 1):
        for i in range(bounds[text], bounds[text + 1]):
            add_scaled(weights, columns[i], values[i], descent, text)


@kernel
def _word_credit(
    rows: Array,
    texts: Array,
    parts: Array,
    columns: Array,
    bounds: Array,
    ngrams: Array,
    table: Array,
) -> Array:
    credit = np.zeros(len(rows), np.float32)
    # The extra, last entry is for ngrams that the model lacks.
    part_of = np.zeros(len(ngrams) + 1, np.float32)
    for text in range(len(texts) - 1):
        own = slice(bounds[text], bounds[text + 1])
        part_of[columns[own]] = parts[own]
        for i in range(texts[text], texts[text + 1]):
            credit[i] += part_of[table[probe(np.uint64(rows[i]), ngrams, table)]]
            if i > texts[text] and rows[i - 1]:
                pair = np.uint64(np.int64(rows[i - 1]) * HALF + rows[i])
                credit[i - 1 : i + 1] += part_of[table[probe(pair, ngrams, table)]] / 2
    return credit
