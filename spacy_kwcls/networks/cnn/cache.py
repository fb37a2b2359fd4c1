"""The convolution in prediction, which keeps each word's projection."""

import threading
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...compiled import run_jobs, thread_count
from ...text.vocabulary import WordBatch
from . import kernels
from .blocks import blocks_of, convolve, distinct_words, empty_outputs, pack
from .lanes import LANES, empty_lanes

Array = np.ndarray

# 15 KB a word at the paper's size.
CACHE_BYTES = 384 << 20
# Below this many words, waking a second thread costs more than it saves.
_PARALLEL_WORDS = 2_000
_NO_WORDS = np.empty(0, np.int64)


class CachedConvolution:
    """`convolve` for fixed weights: a word is projected once, and kept."""

    def __init__(self, vectors: Array, banks: Sequence[Array]) -> None:
        self._vectors, self._banks = vectors, banks
        blocks = blocks_of(self._banks)
        taps = np.cumsum([0, *(self._banks[block.bank].shape[1] for block in blocks)]).tolist()
        self._packed = empty_lanes(taps[-1], self._vectors.shape[1])
        places = []
        for (bank, own, columns), (first, last) in zip(blocks, pairwise(taps), strict=True):
            pack(self._banks[bank][own], self._packed[first:last])
            places.append([first, last, columns.start, columns.stop])
        self._blocks = np.array(places)
        self._capacity = min(CACHE_BYTES // (taps[-1] * LANES * 4), len(self._vectors))
        self._cache = empty_lanes(self._capacity, taps[-1])
        self._slots = np.full(len(self._vectors), -1, np.int32)
        self._used = 0
        self._lock = threading.Lock()

    def __call__(self, batch: WordBatch) -> Sequence[Array]:
        # A caller that finds the cache busy or too small computes the same values without it.
        if self._lock.acquire(blocking=False):
            try:
                fresh = self._make_room(batch.rows)
                if fresh is not None:
                    return self._convolve(batch, fresh)
            finally:
                self._lock.release()
        words = distinct_words(batch.rows, len(self._vectors))
        return convolve(batch, self._vectors, self._banks, *words)

    def _make_room(self, rows: Array) -> Array | None:
        """The words to project, or None if the batch has more than the cache can hold."""
        if self._used == len(self._vectors):
            return _NO_WORDS
        fresh = np.unique(rows[self._slots[rows] < 0]).astype(np.int64)
        if self._used + len(fresh) > self._capacity:
            fresh = np.unique(rows).astype(np.int64)
            if len(fresh) > self._capacity:
                return None
            # The commonest words stay, as they were projected first.
            self._used = max(min(self._used // 2, self._capacity - len(fresh)), 0)
            self._slots[self._slots >= self._used] = -1
            return fresh[self._slots[fresh] < 0]
        if len(fresh) and self._capacity == len(self._vectors):
            # A few words cost as much as dozens, so double the cache with the commonest left.
            return np.union1d(fresh, np.flatnonzero(self._slots < 0)[: self._used])
        return fresh

    def _convolve(self, batch: WordBatch, fresh: Array) -> tuple[Array, Array]:
        start, self._used = self._used, self._used + len(fresh)
        self._slots[fresh] = np.arange(start, self._used)
        work = self._packed, self._cache, self._vectors, fresh, start, self._slots[batch.rows]
        best, winners = empty_outputs(batch, self._banks)
        threads = thread_count() if len(batch.rows) > _PARALLEL_WORDS else 1
        try:
            run_jobs(
                lambda blocks: kernels.pool_cached(blocks, *work, batch.bounds, best, winners),
                [self._blocks[i::threads].copy() for i in range(threads)],
            )
        except BaseException:
            # Ctrl-C in a notebook must not leave half-made rows in use.
            self._slots[fresh], self._used = -1, start
            raise
        return best, winners
