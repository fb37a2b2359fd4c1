"""The convolution on the CPU kernels, a block of filters at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...compiled import run_jobs
from ...text.vocabulary import WordBatch
from . import kernels
from .lanes import LANES, empty_lanes

Array = np.ndarray


class Block(NamedTuple):
    """Up to `LANES` filters of one width."""

    bank: int
    filters: slice
    columns: slice


def blocks_of(banks: Sequence[Array]) -> list[Block]:
    blocks, column = [], 0
    for bank, filters in enumerate(banks):
        for start in range(0, len(filters), LANES):
            end = min(start + LANES, len(filters))
            blocks.append(Block(bank, slice(start, end), slice(column + start, column + end)))
        column += len(filters)
    # Threads finish together when the short jobs come last.
    return blocks[::-1]


def distinct_words(rows: Array, vocabulary_size: int) -> tuple[Array, Array]:
    """The rows in use, in order, and the place of each of `rows` among them."""
    in_use = np.zeros(vocabulary_size, bool)
    in_use[rows] = True
    return np.flatnonzero(in_use), (np.cumsum(in_use, dtype=np.int32) - 1)[rows]


def pack(filters: Array, packed: Array) -> None:
    """Rearrange up to `LANES` filters from (filter, tap, dimension) to (tap, dimension, lane)."""
    packed[:, :, : len(filters)], packed[:, :, len(filters) :] = filters.transpose(1, 2, 0), 0


def empty_outputs(batch: WordBatch, banks: Sequence[Array]) -> tuple[Array, Array]:
    shape = len(batch), sum(map(len, banks))
    return np.empty(shape, np.float32), np.empty(shape, np.int32)


def convolve(
    batch: WordBatch, vectors: Array, banks: Sequence[Array], words: Array, slots: Array
) -> tuple[Array, Array]:
    """Each filter's greatest value over each text, and the start of the window that gave it.

    There is a (filter, tap, dimension) bank for each width. The last two are `distinct_words`.
    """
    best, winners = empty_outputs(batch, banks)

    def work(block: Block) -> None:
        own, columns = banks[block.bank][block.filters], block.columns
        packed, projected = empty_lanes(*own.shape[1:]), empty_lanes(len(words), own.shape[1])
        pack(own, packed)
        kernels.project(vectors, words, packed, projected)
        kernels.pool(projected, slots, batch.bounds, best[:, columns], winners[:, columns])

    run_jobs(work, blocks_of(banks))
    return best, winners
