"""How well each class's keywords occur in a text.

A phrase's share is the greatest IDF-weighted share of its stems that lie within `WINDOW` words
of each other, in any order. A full match has a share of 1.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from ..compiled import kernel
from ..text.index import build_index, probe
from ..text.ngrams import HALF
from ..text.stems import stem
from ..text.vocabulary import Vocabulary, WordBatch

Array = np.ndarray

WINDOW = 8
FEATURES = ("share", "mass", "full", "rarity", "precision", "absence")

_FULL = 0.9999
_LINK_WORDS = frozenset(["of", "the", "and", "with", "in", "or", "to", "a", "an", "type", "s"])


@dataclass
class Matcher:
    stem_of_row: Array
    """For each row of the vocabulary, its stem's number, or -1 if no phrase has that stem."""
    idf: Array
    stems: Array
    """Phrase p has the stems `stems[bounds[p]:bounds[p + 1]]`."""
    bounds: Array
    classes: Array
    rarity: Array
    """For each phrase, how few training reports match it in full, from 0 to about 1."""
    precision: Array
    """For each phrase, how many of those have its class, on a log scale from about 0 to 1."""
    absence: Array
    """For each class, the log of the share of its reports with no full match."""

    @classmethod
    def fit(
        cls,
        phrases: Sequence[Sequence[str]],
        vocabulary: Vocabulary,
        batches: Iterable[tuple[WordBatch, Array]],
    ) -> "Matcher":
        """`phrases` is by class. Each batch comes with a table of which classes each text has."""
        stemmed = [
            (label, phrase)
            for label, own in enumerate(phrases)
            for phrase in sorted({_stems(phrase) for phrase in own} - {()})
        ]
        numbers = {s: i for i, s in enumerate(sorted({s for _, own in stemmed for s in own}))}
        known = [numbers.get(stem(word), -1) for word in vocabulary.words]
        known += [-1] * len(vocabulary.hashed.hashes)
        matcher = cls(
            stem_of_row=np.array([-1] * vocabulary.first_word + known, np.int32),
            idf=np.ones(len(numbers), np.float32),
            stems=np.array([numbers[s] for _, own in stemmed for s in own], np.int32),
            bounds=np.cumsum([0, *(len(own) for _, own in stemmed)]),
            classes=np.array([label for label, _ in stemmed], np.int64),
            rarity=np.zeros(len(stemmed), np.float32),
            precision=np.zeros(len(stemmed), np.float32),
            absence=np.zeros(len(phrases), np.float32),
        )
        matcher._count(batches)
        return matcher

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def shares(self, batch: WordBatch) -> Array:
        """Each text's share of each phrase."""
        words = self.stem_of_row[batch.rows]
        return _shares(words, batch.bounds, self.idf, self.stems, self.bounds, *self._postings)

    def features(self, shares: Array) -> Array:
        """`FEATURES`, by text and class."""
        return _by_class(
            shares, self.classes, self._mass, self.rarity, self.precision, self.absence
        )

    def matched_words(self, batch: WordBatch, shares: Array, classes: Array) -> Array:
        """Marks, summing to 1 for each match, on the best phrase of each text's class."""
        words = self.stem_of_row[batch.rows]
        merits = shares**2 * self._mass * (self.classes == classes[:, None])
        marks = np.zeros(len(words), np.float32)
        for text in np.flatnonzero(merits.any(axis=1)):
            phrase, own = merits[text].argmax(), slice(*batch.bounds[text : text + 2])
            stems = self.stems[self.bounds[phrase] : self.bounds[phrase + 1]]
            _mark(words[own], stems, self.idf[stems], shares[text, phrase], marks[own])
        return marks

    @cached_property
    def _mass(self) -> Array:
        """How specific each phrase is."""
        return np.log1p(np.add.reduceat(self.idf[self.stems], self.bounds[:-1])) / 3

    @cached_property
    def _postings(self) -> tuple[Array, ...]:
        """The phrases that hold each pair of stems, end to end, and where each pair's begin.

        Then the pairs, and their index. A stem is paired with itself too.
        """
        stems, holders = self.stems.tolist(), dict[int, list[int]]()
        for phrase, (start, end) in enumerate(pairwise(self.bounds.tolist())):
            for first, second in product(stems[start:end], repeat=2):
                holders.setdefault(first * HALF + second, []).append(phrase)
        phrases = np.array([phrase for own in holders.values() for phrase in own], np.int32)
        pairs = np.array(list(holders), np.uint64)
        return phrases, np.cumsum([0, *map(len, holders.values())]), pairs, build_index(pairs)

    def _count(self, batches: Iterable[tuple[WordBatch, Array]]) -> None:
        """Whether a match is full does not depend on the IDF, so one pass counts everything."""
        with_stem = np.zeros(len(self.idf) + 1)
        matched, rightly = np.zeros((2, len(self.classes)))
        members, found = np.zeros((2, len(self.absence)))
        total = 0
        for batch, gold in batches:
            total += len(batch)
            for words in np.split(self.stem_of_row[batch.rows], batch.bounds[1:-1]):
                with_stem[words] += 1
            texts, phrases = np.nonzero(self.shares(batch) > _FULL)
            right = gold[texts, self.classes[phrases]]
            np.add.at(matched, phrases, 1)
            np.add.at(rightly, phrases, right)
            hit = np.zeros_like(gold)
            hit[texts[right], self.classes[phrases[right]]] = True
            members += gold.sum(axis=0)
            found += hit.sum(axis=0)
        self.idf[:] = np.log((total + 2) / (with_stem[:-1] + 1))
        self.rarity[:] = np.log((total + 1) / (matched + 1)) / np.log(total + 1)
        self.precision[:] = np.maximum(np.log((rightly + 0.5) / (matched + 1.5)) / 6 + 1, 0)
        self.absence[:] = np.log(1 - (found + 0.7) / (members + 1))


def _stems(phrase: str) -> tuple[str, ...]:
    return tuple(sorted({stem(word) for word in phrase.split() if word not in _LINK_WORDS}))


@kernel
def _shares(
    words: Array,
    texts: Array,
    idf: Array,
    stems: Array,
    bounds: Array,
    postings: Array,
    posting_bounds: Array,
    pairs: Array,
    index: Array,
) -> Array:
    """A stem's phrases are all weighed once. After that, only those that hold a neighbour too."""
    shares = np.zeros((len(texts) - 1, len(bounds) - 1), np.float32)
    last_seen = np.full(len(idf), -1)
    for text in range(len(texts) - 1):
        for i in range(texts[text], texts[text + 1]):
            word = words[i]
            if word < 0:
                continue
            is_first, last_seen[word] = last_seen[word] < texts[text], i
            earliest = max(i - WINDOW + 1, texts[text])
            for j in range(i if is_first else earliest, i + is_first):
                if words[j] < 0 or (j < i and words[j] == word):
                    continue
                pair = index[probe(np.uint64(np.int64(word) * HALF + words[j]), pairs, index)]
                for posting in range(posting_bounds[pair], posting_bounds[pair + 1] * (pair >= 0)):
                    phrase = postings[posting]
                    near = whole = np.float32(0)
                    for k in range(bounds[phrase], bounds[phrase + 1]):
                        whole += idf[stems[k]]
                        near += idf[stems[k]] * (last_seen[stems[k]] >= earliest)
                    shares[text, phrase] = max(shares[text, phrase], near / whole)
    return shares


@kernel
def _mark(words: Array, stems: Array, idf: Array, share: float, marks: Array) -> None:
    """Mark the words of every window in which the phrase reaches `share`."""
    last_seen = np.full(len(stems), -WINDOW)
    for i in range(len(words)):
        for j in range(len(stems)):
            if words[i] == stems[j]:
                last_seen[j] = i
                near = last_seen > i - WINDOW
                if idf[near].sum() >= _FULL * share * idf.sum():
                    marks[last_seen[near]] = idf[near] / idf[near].sum()


@kernel
def _by_class(
    shares: Array, classes: Array, mass: Array, rarity: Array, precision: Array, absence: Array
) -> Array:
    out = np.zeros((6, len(shares), len(absence)), np.float32)
    for text in range(len(shares)):
        out[5, text] = absence
        for phrase in range(len(classes)):
            share, label = shares[text, phrase], classes[phrase]
            if share > 0:
                out[0, text, label] = max(out[0, text, label], share)
                out[1, text, label] = max(out[1, text, label], share * share * mass[phrase])
            if share > _FULL:
                out[2, text, label] = 1
                out[3, text, label] = max(out[3, text, label], rarity[phrase])
                out[4, text, label] = max(out[4, text, label], precision[phrase])
                out[5, text, label] = 0
    return out
