"""The distinct-word convolution of `kernels` in plain PyTorch, for a GPU or any other device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from ...text.vocabulary import PADDING, WordBatch
from ..pooled import first_greatest
from .blocks import distinct_words

Array = np.ndarray

# Windows are compared in tiles, so that texts of any length share a batch with little padding.
TILE = 32
# 300 MB of window sums at the paper's size.
TILES_AT_ONCE = 8_192


def pool_anywhere(
    batch: WordBatch, embeddings: torch.Tensor, filters: Sequence[torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    """What `MaxPooledConvolution` gives, on the device of the weights."""
    device = embeddings.device
    words, slots = (
        torch.from_numpy(x).to(device) for x in distinct_words(batch.rows, len(embeddings))
    )
    vectors = nn.functional.embedding(words, embeddings, PADDING, sparse=True)
    results = []
    for bank in filters:
        count, taps, _ = bank.shape
        # Row `slot * taps + tap` is that word's share of each filter, in that place of a window.
        shares = (vectors @ bank.transpose(0, 1).flatten(0, 1).T).float().view(-1, count)
        places = torch.arange(taps, device=device)
        windows = slots.long().unfold(0, taps, 1) * taps + places
        winners = _winning_windows(shares.detach(), windows, batch.bounds)
        # Only the winners are summed again with a gradient.
        rows = windows[winners].transpose(1, 2).reshape(-1, count)
        results.append((shares.gather(0, rows).view(len(batch), taps, count).sum(1), winners))
    best, starts = zip(*results, strict=True)
    return torch.cat(best, dim=1), torch.cat(starts, dim=1).int()


def _winning_windows(shares: torch.Tensor, windows: torch.Tensor, bounds: Array) -> torch.Tensor:
    tiles, owners = _tiles(bounds, windows.shape[1])
    tops, starts = [], []
    for first in range(0, len(tiles), TILES_AT_ONCE):
        part = torch.from_numpy(tiles[first : first + TILES_AT_ONCE]).to(shares.device)
        sums = nn.functional.embedding_bag(windows[part.flatten()], shares, mode="sum")
        top, place = sums.view(len(part), TILE, -1).max(dim=1)
        tops.append(top)
        starts.append(part.gather(1, place))
    return torch.cat(starts).gather(0, first_greatest(torch.cat(tops), owners))


def _tiles(bounds: Array, taps: int) -> tuple[Array, Array]:
    """The starts of each tile's windows, and its text. A text's last window fills its last tile."""
    last = bounds[1:] - taps
    counts = (last - bounds[:-1]) // TILE + 1
    owners = np.repeat(np.arange(len(counts)), counts)
    ranks = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    starts = (bounds[owners] + ranks * TILE)[:, None] + np.arange(TILE)
    return np.minimum(starts, last[owners, None]), owners
