"""A table from 64-bit keys to their positions, for use inside kernels."""

import numpy as np

from ..compiled import inner, kernel

Array = np.ndarray


@inner
def probe(key: np.uint64, keys: Array, table: Array) -> int:
    """The slot of `table` that holds the position of `key`, or else one that holds -1."""
    last = len(table) - 1
    slot = int(np.int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33))) & last
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & last
    return slot


@kernel
def build_index(keys: Array) -> Array:
    size = 1
    while size <= 3 * len(keys):
        size *= 2
    table = np.full(size, -1, np.int32)
    for position in range(len(keys)):
        table[probe(keys[position], keys, table)] = position
    return table


@kernel
def positions_of(wanted: Array, keys: Array, table: Array) -> Array:
    """Where each wanted key is in `keys`, or -1."""
    positions = np.empty(len(wanted), np.int32)
    for i in range(len(wanted)):
        positions[i] = table[probe(wanted[i], keys, table)]
    return positions
