"""The arithmetic of a max-pooled convolution over word embeddings.

The value of a filter at position t is the sum over its taps k of `W_k E[word(t + k)]`.
So each distinct word is projected through every tap once, and a window costs a few additions.
The forward kernels work on one block of `LANES` filters, whose projections stay in cache.
Every sum has a fixed order: results do not depend on the batch or on the number of threads.
"""

import numpy as np

from ...compiled import inner, kernel
from .lanes import LANES, add, load, multiply_add, prefetch, repeat, store, where_greater

Array = np.ndarray

# How many words before its use a row is asked for. One report's rows come from main memory.
_AHEAD = 12


@kernel
def project(vectors: Array, rows: Array, packed: Array, out: Array) -> None:
    """`out[i, tap] = vectors[rows[i]] @ packed[tap]`, six rows at a time."""
    taps, dimensions, _ = packed.shape
    last, step = len(rows) - 1, out.strides[0] // 4
    zero = repeat(np.float32(0))
    for i in range(0, len(rows), 6):
        # The last group repeats its last row, which spares a loop for the remainder.
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        n, p = min(i + 4, last), min(i + 5, last)
        x0, x1, x2 = vectors[rows[i]], vectors[rows[j]], vectors[rows[k]]
        x3, x4, x5 = vectors[rows[m]], vectors[rows[n]], vectors[rows[p]]
        for tap in range(taps):
            y0 = y1 = y2 = y3 = y4 = y5 = zero
            for d in range(dimensions):
                weights = load(packed, (tap * dimensions + d) * LANES)
                y0 = multiply_add(repeat(x0[d]), weights, y0)
                y1 = multiply_add(repeat(x1[d]), weights, y1)
                y2 = multiply_add(repeat(x2[d]), weights, y2)
                y3 = multiply_add(repeat(x3[d]), weights, y3)
                y4 = multiply_add(repeat(x4[d]), weights, y4)
                y5 = multiply_add(repeat(x5[d]), weights, y5)
            store(out, i * step + tap * LANES, y0)
            store(out, j * step + tap * LANES, y1)
            store(out, k * step + tap * LANES, y2)
            store(out, m * step + tap * LANES, y3)
            store(out, n * step + tap * LANES, y4)
            store(out, p * step + tap * LANES, y5)


@kernel
def pool(projected: Array, slots: Array, bounds: Array, best: Array, winners: Array) -> None:
    """Each report's greatest window sum per filter, and where in `slots` that window starts.

    Report r is `slots[bounds[r]:bounds[r + 1]]`; a slot is a row of `projected`.
    """
    taps, step = projected.shape[1], projected.strides[0] // 4
    count = best.shape[1]
    values = np.empty(LANES, np.float32)
    starts = np.empty(LANES, np.int32)
    for report in range(len(bounds) - 1):
        top = repeat(np.float32(-np.inf))
        top_start = repeat(np.int32(bounds[report]))
        for start in range(bounds[report], bounds[report + 1] - taps + 1):
            ahead = slots[min(start + _AHEAD, len(slots) - 1)] * step
            for tap in range(taps):
                prefetch(projected, ahead + tap * LANES)
            window = load(projected, slots[start] * step)
            for tap in range(1, taps):
                window = add(window, load(projected, slots[start + tap] * step + tap * LANES))
            top_start = where_greater(window, top, repeat(np.int32(start)), top_start)
            top = where_greater(window, top, window, top)
        store(values, 0, top)
        store(starts, 0, top_start)
        for lane in range(count):
            best[report, lane] = values[lane]
            winners[report, lane] = starts[lane]


@kernel
def pool_cached(
    blocks: Array,
    packed: Array,
    cache: Array,
    vectors: Array,
    fresh: Array,
    first_slot: int,
    slots: Array,
    bounds: Array,
    best: Array,
    winners: Array,
) -> None:
    """Project the `fresh` words into `cache` from `first_slot` on, then pool, block by block.

    `cache` is (slot, tap, lane), so that one word's rows share few pages of memory. A block is its
    first and last tap there and in `packed`, and its first and last column.
    """
    for first, last, left, right in blocks:
        projected = cache[:, first:last]
        project(vectors, fresh, packed[first:last], projected[first_slot:])
        pool(projected, slots, bounds, best[:, left:right], winners[:, left:right])


@inner
def add_scaled(total: Array, row: int, scale: float, source: Array, source_row: int) -> None:
    """`total[row] += scale * source[source_row]`."""
    for d in range(total.shape[1]):
        total[row, d] += scale * source[source_row, d]


@kernel
def filter_gradient(
    d_best: Array, winners: Array, rows: Array, vectors: Array, d_filters: Array
) -> None:
    """Add the words of each winning window to the gradient of the filter that it won."""
    count, taps, dimensions = d_filters.shape
    d_taps = d_filters.reshape((count * taps, dimensions))
    for f in range(count):
        for report in range(len(d_best)):
            if d_best[report, f] != 0:
                for tap in range(taps):
                    word = rows[winners[report, f] + tap]
                    add_scaled(d_taps, f * taps + tap, d_best[report, f], vectors, word)


@kernel
def word_gradient(
    d_best: Array, winners: Array, slots: Array, filters: Array, d_words: Array
) -> None:
    """Add each filter's taps to the gradient of the words in the windows that won it."""
    count, taps, dimensions = filters.shape
    tap_weights = filters.reshape((count * taps, dimensions))
    for report in range(len(d_best)):
        for f in range(count):
            if d_best[report, f] != 0:
                for tap in range(taps):
                    slot = slots[winners[report, f] + tap]
                    add_scaled(d_words, slot, d_best[report, f], tap_weights, f * taps + tap)


@kernel
def spread_credit(lifts: Array, winners: Array, widths: Array, rows: Array, bounds: Array) -> Array:
    """Share each filter's lift among the words of its window, and of every repeat of it.

    A repeat ties with the winner, and would win in its place.
    """
    credit = np.zeros(len(rows), np.float32)
    following = np.full(len(rows), -1)
    latest = np.full(rows.max() + 1, -1)
    for i in range(len(rows) - 1, -1, -1):
        following[i], latest[rows[i]] = latest[rows[i]], i
    for report in range(len(lifts)):
        for f, width in enumerate(widths):
            first = start = winners[report, f]
            while lifts[report, f] != 0 and 0 <= start <= bounds[report + 1] - width:
                same = 1
                while same < width and rows[start + same] == rows[first + same]:
                    same += 1
                if same == width:
                    for tap in range(width):
                        credit[start + tap] += lifts[report, f] / width
                start = following[start]
    return credit
