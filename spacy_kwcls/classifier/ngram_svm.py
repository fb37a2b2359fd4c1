"""scikit-learn's linear SVM on TF-IDF words and word pairs, and perhaps on pieces of words."""

import warnings
from collections.abc import Sequence

import numpy as np

from ..batches import batched
from ..compiled import kernel
from ..networks.cnn.lanes import LANES, prefetch
from ..text.floor import spread_of
from ..text.index import build_index, probe
from ..text.ngrams import HALF, PIECE, ngrams_of, pieces_of, text_ngrams
from ..text.vocabulary import Vocabulary, WordBatch

Array = np.ndarray
# A sparse matrix of texts by ngrams: values, ngram numbers, and where each text starts.
Vectors = tuple[Array, Array, Array]

MAX_WEIGHTS = 50_000_000
# liblinear holds its reports in memory. Past this many, the commonest classes give up some.
MAX_REPORTS = 20_000
_COST = 0.5
# How many n-grams before its use a row of weights is asked for from main memory.
_AHEAD = 6
# A text has more pairs and pieces than words, and they would drown its words.
_PAIR_WEIGHT, _PIECE_WEIGHT = 0.5, 0.4
# Format 1 has this bias for every class.
_FIRST_BIAS = np.array(-1, np.float32)


class NgramSVM:
    """Scores each class against the rest. `terms` are the keys of its n-grams."""

    def __init__(
        self, terms: Array, idf: Array, weights: Array, first_word: Array, bias: Array = _FIRST_BIAS
    ) -> None:
        self.keys, self.idf, self.weights, self.bias = terms, idf, weights, bias
        self.first_word, self._table = first_word, build_index(terms)
        self.has_pieces = bool((terms >= PIECE).any())

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        groups: Sequence[str | None],
        vocabulary: Vocabulary,
        gold: Array,
        pieces: bool,
    ) -> "NgramSVM":
        """`gold[i, t]` is text i's class for task t, or -1. Each class has at least one text.

        `pieces` let a word that is under the privacy floor count for something.
        """
        # Slow to import, and prediction does without.
        from scipy.sparse import csr_array, vstack
        from sklearn.svm import LinearSVC

        chosen, sizes = _balanced_sample(gold), gold.max(axis=0) + 1
        texts, groups = [texts[i] for i in chosen], [groups[i] for i in chosen]
        keys, counts, plain = spread_of(
            groups,
            lambda i: np.append(text_ngrams(texts[i], vocabulary), pieces_of(texts[i] * pieces)),
        )
        # A pair of common words, or a chain of pieces, could spell a name out. A row can't.
        keys, counts = keys[plain | (keys < HALF)], counts[plain | (keys < HALF)]
        kept = np.argsort(-counts, kind="stable")[: MAX_WEIGHTS // sizes.sum()]
        owners = len(set(groups) - {None}) + groups.count(None)
        keys, idf = keys[kept], np.log((1 + owners) / (1 + counts[kept])) + 1
        idf *= np.select([keys >= PIECE, keys >= HALF], [_PIECE_WEIGHT, _PAIR_WEIGHT], 1)
        weights, bias = np.zeros((len(keys), sizes.sum()), np.float32), np.zeros(sizes.sum(), "f")
        svm = cls(keys, idf.astype(np.float32), weights, np.array([vocabulary.first_word]), bias)
        parts = (svm.vectorize(vocabulary.encode(part)) for part in batched(texts, 500))
        matrix = vstack(
            [csr_array(own, (len(own[2]) - 1, len(keys))) for own in parts], "csr", np.float64
        )
        for classes, end, size in zip(gold[chosen].T, sizes.cumsum(), sizes, strict=True):
            model = LinearSVC(C=_COST, class_weight="balanced", dual=True, tol=0.05, random_state=0)
            if len(keys):
                with warnings.catch_warnings():
                    # It takes many small classes for a sign of a regression problem.
                    warnings.simplefilter("ignore", UserWarning)
                    model.fit(matrix[classes >= 0], classes[classes >= 0])
                # With two classes it scores only the second.
                signs = [-1, 1] if size == 2 else 1
                weights[:, end - size : end] = model.coef_.T * signs
                bias[end - size : end] = model.intercept_ * signs
        return svm

    def arrays(self) -> dict[str, Array]:
        """The arguments that make it again."""
        values = self.keys, self.idf, self.weights, self.first_word, self.bias
        return dict(zip(("terms", "idf", "weights", "first_word", "bias"), values, strict=True))

    def vectorize(self, batch: WordBatch) -> Vectors:
        """Rows of `(1 + ln tf) * idf`, scaled to length 1."""
        pieces, ends = np.empty(0, np.uint64), np.zeros(len(batch.bounds), np.int64)
        if self.has_pieces:
            own = list(map(pieces_of, batch.texts))
            pieces, ends[1:] = np.concatenate(own), np.cumsum(list(map(len, own)))
        words = batch.rows, batch.bounds, self.first_word.item()
        return _vectorize(*words, pieces, ends, self.keys, self._table, self.idf)

    def scores(self, vectors: Vectors) -> Array:
        return _products(*vectors, self.weights) + self.bias

    def word_credit(self, batch: WordBatch, vectors: Vectors, classes: Array) -> Array:
        """What each word adds to the score of its text's class, alone and in its two pairs."""
        values, columns, bounds = vectors
        parts = values * self.weights[columns, np.repeat(classes, np.diff(bounds))]
        return _word_credit(
            batch.rows, batch.bounds, parts, columns, bounds, self.keys, self._table
        )


def _balanced_sample(gold: Array) -> Array:
    """Up to `MAX_REPORTS` texts: each class's first, in a fixed random order, then its second..."""
    order, turns = np.random.default_rng(0).permutation(len(gold)), np.full(len(gold), len(gold))
    for classes in gold.T:
        ranked = order[np.argsort(classes[order], kind="stable")]
        ranked = ranked[classes[ranked] >= 0]
        turn = np.arange(len(ranked)) - np.searchsorted(classes[ranked], classes[ranked])
        turns[ranked] = np.minimum(turns[ranked], turn)
    return np.sort(np.argsort(turns, kind="stable")[: max(MAX_REPORTS, (turns == 0).sum())])


@kernel
def _vectorize(
    rows: Array,
    bounds: Array,
    first_word: int,
    pieces: Array,
    piece_bounds: Array,
    ngrams: Array,
    table: Array,
    idf: Array,
) -> Vectors:
    room = 2 * len(rows) + len(pieces)
    values, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    starts = np.zeros(len(bounds), np.int32)
    counts = np.zeros(len(ngrams), np.int32)
    end = 0
    for text in range(len(bounds) - 1):
        start = end
        words = ngrams_of(rows[bounds[text] : bounds[text + 1]], first_word)
        for ngram in np.append(words, pieces[piece_bounds[text] : piece_bounds[text + 1]]):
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
    return values[:end].copy(), columns[:end].copy(), starts


@kernel
def _products(values: Array, columns: Array, bounds: Array, weights: Array) -> Array:
    scores = np.zeros((len(bounds) - 1, weights.shape[1]), np.float32)
    for text in range(len(scores)):
        for i in range(bounds[text], bounds[text + 1]):
            value, row = values[i], columns[i]
            ahead = np.int64(columns[min(i + _AHEAD, len(columns) - 1)]) * weights.shape[1]
            for start in range(0, weights.shape[1], LANES):
                prefetch(weights, ahead + start)
            for label in range(weights.shape[1]):
                scores[text, label] += value * weights[row, label]
    return scores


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
