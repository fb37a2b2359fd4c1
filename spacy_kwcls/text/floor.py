"""The privacy floor: which words and phrases of the reports a saved pipeline may hold."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from .markup import blank_markup
from .words import locate_words, spell

Array = np.ndarray

MIN_PATIENTS = 3
# Rows with no patient could all be addenda to one report.
MIN_ROWS = 25
# From this many such rows, a single word is kept as a keyed hash.
MIN_ROWS_HASHED = 10
# A text with this many distinct keys is no stock phrase: rows that share it are copies.
_LONG_TEXT = 20
_PUNCTUATION, _RECORD_NUMBER = re.compile(r"[\W_]+"), re.compile(r"\d{5,}$")


class Spread(NamedTuple):
    """The sorted keys that may be kept in some form, and how many patients or rows have each."""

    keys: Array
    counts: Array
    plain: Array
    """Whether each is above the floor, so that it may be spelt out."""


def spread_of(groups: Sequence[str | None], keys_of: Callable[[int], Array]) -> Spread:
    """`groups[i]` names the patient of report i, or is None; `keys_of(i)` gives its keys."""
    patients, rows, copies = _Tally(), _Tally(), set()
    people = [_person(group) if group else "" for group in groups]
    by_patient = sorted(range(len(groups)), key=people.__getitem__)
    for person, reports in groupby(by_patient, key=people.__getitem__):
        if person:
            patients.add(np.concatenate([np.unique(keys_of(i)) for i in reports]))
            continue
        for own in (np.unique(keys_of(i)) for i in reports):
            if (mark := hash(own.tobytes())) not in copies or len(own) < _LONG_TEXT:
                copies.add(mark)
                rows.add(own)
    known = patients.at_least(MIN_PATIENTS)
    keys, counts = _sum_by_key([known, rows.at_least(MIN_ROWS_HASHED)])
    return Spread(keys, counts, np.isin(keys, np.append(known[0], rows.at_least(MIN_ROWS)[0])))


def _person(group: str) -> str:
    """Coarser than a case's key: to take two patients for one only raises the floor."""
    plain = _PUNCTUATION.sub("", group.casefold())
    number = _RECORD_NUMBER.search(plain)
    return re.sub(r"(?<!\d)0+(?=\d)", "", number[0] if number else plain) or "?"


def under_floor(groups: Sequence[str | None]) -> bool:
    """Whether what occurs in just the reports of these patients is too rare to save."""
    return (
        len(set(map(_person, filter(None, groups)))) < MIN_PATIENTS
        and groups.count(None) < MIN_ROWS
    )


def words_above_floor(
    texts: Sequence[str], groups: Sequence[str | None]
) -> tuple[list[str], Array]:
    """The words that may be saved, the most widespread first; and the keys of those to hash."""
    keys, counts, plain = spread_of(groups, lambda i: locate_words(texts[i])[0])
    unspelt = dict(zip(keys[plain].tolist(), counts[plain].tolist(), strict=True))
    spelt: dict[str, int] = {}
    for text in texts:
        if not unspelt:
            break
        text_keys, spans = locate_words(text := blank_markup(text))
        listed = text_keys.tolist()
        for key in unspelt.keys() & listed:
            start, end = spans[listed.index(key)]
            spelt[spell(text[start:end])] = unspelt.pop(key)
    return sorted(spelt, key=lambda word: (-spelt[word], word)), keys[~plain]


class _Tally:
    """Counts how many sets hold each key, in arrays: a corpus has millions of word pairs."""

    def __init__(self) -> None:
        self._counted = (np.empty(0, np.uint64), np.empty(0, np.int64))
        self._waiting: list[Array] = []
        self._waiting_size = 0

    def add(self, keys: Array) -> None:
        self._waiting.append(np.unique(keys))
        self._waiting_size += len(self._waiting[-1])
        if self._waiting_size > max(len(self._counted[0]), 2_000_000):
            self._count()

    def at_least(self, minimum: int) -> tuple[Array, Array]:
        self._count()
        keys, counts = self._counted
        return keys[counts >= minimum], counts[counts >= minimum]

    def _count(self) -> None:
        if self._waiting:
            fresh = np.unique(np.concatenate(self._waiting), return_counts=True)
            self._counted = _sum_by_key([self._counted, fresh])
            self._waiting, self._waiting_size = [], 0


def _sum_by_key(parts: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    keys, counts = map(np.concatenate, zip(*parts, strict=True))
    distinct, inverse = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(inverse, counts).astype(np.int64)
