"""The privacy floor: which words and phrases of the reports a saved pipeline may hold."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

import numpy as np

from .markup import blank_markup
from .words import locate_words, spell

Array = np.ndarray

MIN_PATIENTS = 3
# Rows with no patient could all be addenda to one report.
MIN_ROWS = 10


def above_floor(
    groups: Sequence[str | None], keys_of: Callable[[int], Array]
) -> tuple[Array, Array]:
    """The sorted keys that occur widely enough, and for how many patients or rows they do.

    `groups[i]` names the patient of report i, or is None; `keys_of(i)` gives its keys.
    """
    patients, rows = _Tally(), _Tally()
    by_patient = sorted(range(len(groups)), key=lambda i: groups[i] or "")
    for group, reports in groupby(by_patient, key=lambda i: groups[i] or ""):
        if group:
            patients.add(np.concatenate([np.unique(keys_of(i)) for i in reports]))
        else:
            for i in reports:
                rows.add(keys_of(i))
    return _sum_by_key([patients.at_least(MIN_PATIENTS), rows.at_least(MIN_ROWS)])


def under_floor(groups: Sequence[str | None]) -> bool:
    """Whether what occurs in just the reports of these patients is too rare to save."""
    return len(set(filter(None, groups))) < MIN_PATIENTS and groups.count(None) < MIN_ROWS


def words_above_floor(texts: Sequence[str], groups: Sequence[str | None]) -> list[str]:
    """The words that may be saved, the most widespread first."""
    keys, counts = above_floor(groups, lambda i: locate_words(texts[i])[0])
    unspelt = dict(zip(keys.tolist(), counts.tolist(), strict=True))
    spelt: dict[str, int] = {}
    for text in texts:
        if not unspelt:
            break
        text_keys, spans = locate_words(text := blank_markup(text))
        listed = text_keys.tolist()
        for key in unspelt.keys() & listed:
            start, end = spans[listed.index(key)]
            spelt[spell(text[start:end])] = unspelt.pop(key)
    return sorted(spelt, key=lambda word: (-spelt[word], word))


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
