"""Embedding, convolution and max over time as one PyTorch operation on the CPU kernels."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from ..compiled import run_jobs
from ..text.vocabulary import PADDING, WordBatch
from . import kernels
from .lanes import LANES

Array = np.ndarray

# 15 KB a word at the paper's size.
CACHE_BYTES = 384 << 20
# Below this many words, waking a second thread costs more than it saves.
_PARALLEL_WORDS = 2_000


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


def _arrays(tensors: Sequence[torch.Tensor]) -> list[Array]:
    return [tensor.detach().numpy() for tensor in tensors]


def _outputs(batch: WordBatch, banks: Sequence[Array]) -> tuple[Array, Array]:
    shape = len(batch), sum(map(len, banks))
    return np.empty(shape, np.float32), np.empty(shape, np.int32)


def _projections(words: int, taps: int) -> Array:
    return kernels.aligned_empty(words * taps * LANES).reshape(words, taps, LANES)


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
        in_use = np.zeros(len(vectors), bool)
        in_use[batch.rows] = True
        words = np.flatnonzero(in_use)
        slots = (np.cumsum(in_use, dtype=np.int32) - 1)[batch.rows]
        best, winners = _outputs(batch, banks)

        def convolve(block: _Block) -> None:
            packed = kernels.pack(banks[block.bank][block.filters])
            projected = _projections(len(words), len(packed))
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
    """The same operation for fixed weights: a word is projected once, when first seen."""

    def __init__(self, embeddings: torch.Tensor, filters: Sequence[torch.Tensor]) -> None:
        self._weights = embeddings, *filters
        self._vectors, *self._banks = _arrays(self._weights)
        self._blocks = _blocks(self._banks)
        self._packed = [kernels.pack(self._banks[b.bank][b.filters]) for b in self._blocks]
        word_bytes = sum(len(packed) for packed in self._packed) * LANES * 4
        self._capacity = min(CACHE_BYTES // word_bytes, len(self._vectors))
        self._projected = [_projections(self._capacity, len(packed)) for packed in self._packed]
        self._slots = np.full(len(self._vectors), -1, np.int32)
        self._used = 0
        self._lock = threading.Lock()

    def __call__(self, batch: WordBatch) -> tuple[torch.Tensor, torch.Tensor]:
        # A caller that finds the cache busy or too small computes the same values without it.
        if self._lock.acquire(blocking=False):
            try:
                fresh = self._make_room(batch.rows)
                if fresh is not None:
                    return self._convolve(batch, fresh)
            finally:
                self._lock.release()
        return MaxPooledConvolution.apply(batch, *self._weights)

    def _make_room(self, rows: Array) -> Array | None:
        """The words to project, or None if the batch has more than the cache can hold."""
        fresh = np.unique(rows[self._slots[rows] < 0])
        if self._used + len(fresh) > self._capacity:
            fresh = np.unique(rows)
            if len(fresh) > self._capacity:
                return None
            self._slots[:], self._used = -1, 0
        return fresh.astype(np.int64)

    def _convolve(self, batch: WordBatch, fresh: Array) -> tuple[torch.Tensor, torch.Tensor]:
        start, self._used = self._used, self._used + len(fresh)
        self._slots[fresh] = np.arange(start, self._used)
        slots = self._slots[batch.rows]
        best, winners = _outputs(batch, self._banks)

        def convolve(index: int) -> None:
            projected, columns = self._projected[index], self._blocks[index].columns
            if len(fresh):
                kernels.project(self._vectors, fresh, self._packed[index], projected[start:])
            kernels.pool(projected, slots, batch.bounds, best[:, columns], winners[:, columns])

        try:
            run_jobs(convolve, range(len(self._blocks)), parallel=len(slots) > _PARALLEL_WORDS)
        except BaseException:
            self._slots[fresh] = -1  # Ctrl-C in a notebook must not leave half-made rows in use.
            raise
        return torch.from_numpy(best), torch.from_numpy(winners)
