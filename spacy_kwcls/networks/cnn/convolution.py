"""Embedding, convolution and max over time as one PyTorch operation on the CPU kernels."""

import threading
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch

from ...compiled import run_jobs, thread_count
from ...text.vocabulary import PADDING, WordBatch
from . import kernels
from .lanes import LANES, empty_lanes

Array = np.ndarray

# 15 KB a word at the paper's size.
CACHE_BYTES = 384 << 20
# Below this many words, waking a second thread costs more than it saves.
_PARALLEL_WORDS = 2_000
_NO_WORDS = np.empty(0, np.int64)


class _Block(NamedTuple):
    """Up to `LANES` filters of one width."""

    bank: int
    filters: slice
    columns: slice


def _blocks(banks: Sequence[Array]) -> list[_Block]:
    blocks, column = [], 0
    for bank, filters in enumerate(banks):
        for start in range(0, len(filters), LANES):
            end = min(start + LANES, len(filters))
            blocks.append(_Block(bank, slice(start, end), slice(column + start, column + end)))
        column += len(filters)
    # Threads finish together when the short jobs come last.
    return blocks[::-1]


def distinct_words(rows: Array, vocabulary_size: int) -> tuple[Array, Array]:
    """The rows in use, in order, and the place of each of `rows` among them."""
    in_use = np.zeros(vocabulary_size, bool)
    in_use[rows] = True
    return np.flatnonzero(in_use), (np.cumsum(in_use, dtype=np.int32) - 1)[rows]


def _arrays(tensors: Sequence[torch.Tensor]) -> list[Array]:
    return [tensor.detach().numpy() for tensor in tensors]


def _pack(filters: Array, packed: Array) -> None:
    """Rearrange up to `LANES` filters from (filter, tap, dimension) to (tap, dimension, lane)."""
    packed[:, :, : len(filters)], packed[:, :, len(filters) :] = filters.transpose(1, 2, 0), 0


def _outputs(batch: WordBatch, banks: Sequence[Array]) -> tuple[Array, Array]:
    shape = len(batch), sum(map(len, banks))
    return np.empty(shape, np.float32), np.empty(shape, np.int32)


class MaxPooledConvolution(torch.autograd.Function):
    """Each filter's greatest value over each text, and the start of the window that gave it.

    Takes a batch, the embedding table, and a (filter, tap, dimension) tensor for each width.
    The table's gradient is sparse, and leaves the padding row out.
    """

    @staticmethod
    def forward(
        ctx: Any, batch: WordBatch, embeddings: torch.Tensor, *filters: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        vectors, *banks = _arrays([embeddings, *filters])
        words, slots = distinct_words(batch.rows, len(vectors))
        best, winners = _outputs(batch, banks)

        def convolve(block: _Block) -> None:
            own = banks[block.bank][block.filters]
            packed, projected = empty_lanes(*own.shape[1:]), empty_lanes(len(words), own.shape[1])
            _pack(own, packed)
            kernels.project(vectors, words, packed, projected)
            columns = block.columns
            kernels.pool(projected, slots, batch.bounds, best[:, columns], winners[:, columns])

        run_jobs(convolve, _blocks(banks))
        ctx.save_for_backward(embeddings, *filters)
        ctx.windows = batch.rows, words, slots, winners
        return torch.from_numpy(best), torch.from_numpy(winners)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        vectors, *banks = _arrays(ctx.saved_tensors)
        rows, words, slots, winners = ctx.windows
        d_best = gradients[0].contiguous().numpy()
        d_words = np.zeros((len(words), vectors.shape[1]), np.float32)
        d_banks = [np.zeros_like(bank) for bank in banks]

        def to_words() -> None:
            for bank, filters, columns in _blocks(banks):
                won = d_best[:, columns], winners[:, columns]
                kernels.word_gradient(*won, slots, banks[bank][filters], d_words)

        def to_filters(bank: int, filters: slice, columns: slice) -> None:
            won = d_best[:, columns], winners[:, columns]
            kernels.filter_gradient(*won, rows, vectors, d_banks[bank][filters])

        jobs = [partial(to_words), *(partial(to_filters, *block) for block in _blocks(banks))]
        run_jobs(lambda job: job(), jobs)
        real = slice(int(PADDING in words[:1]), None)
        d_embeddings = torch.sparse_coo_tensor(
            torch.from_numpy(words[None, real]),
            torch.from_numpy(d_words[real]),
            vectors.shape,
            check_invariants=False,
            is_coalesced=True,
        )
        return None, d_embeddings, *map(torch.from_numpy, d_banks)


class CachedConvolution:
    """The same operation for fixed weights: a word is projected once, and kept."""

    def __init__(self, embeddings: torch.Tensor, filters: Sequence[torch.Tensor]) -> None:
        self._weights = embeddings, *filters
        self._vectors, *self._banks = _arrays(self._weights)
        blocks = _blocks(self._banks)
        taps = np.cumsum([0, *(self._banks[block.bank].shape[1] for block in blocks)]).tolist()
        self._packed = empty_lanes(taps[-1], self._vectors.shape[1])
        places = []
        for (bank, own, columns), (first, last) in zip(blocks, pairwise(taps), strict=True):
            _pack(self._banks[bank][own], self._packed[first:last])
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
        return _arrays(MaxPooledConvolution.apply(batch, *self._weights))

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
        best, winners = _outputs(batch, self._banks)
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


class OutputLayer:
    """The tasks' linear layers for fixed weights, side by side."""

    def __init__(self, layers: Sequence[Any]) -> None:
        weights = np.concatenate(_arrays([layer.weight for layer in layers]))
        self._bias = np.concatenate(_arrays([layer.bias for layer in layers]))
        self._packed = empty_lanes(-(-len(weights) // LANES), weights.shape[1])
        for i in range(len(self._packed)):
            _pack(weights[i * LANES : (i + 1) * LANES, None], self._packed[i : i + 1])

    def __call__(self, features: Array) -> Array:
        logits = np.empty((len(features), len(self._packed), LANES), np.float32)
        kernels.project(features, np.arange(len(features)), self._packed, logits)
        return logits.reshape(len(features), -1)[:, : len(self._bias)] + self._bias
