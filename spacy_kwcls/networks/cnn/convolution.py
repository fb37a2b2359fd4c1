"""Embedding, convolution and max over time as one PyTorch operation on the CPU kernels."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from ...compiled import run_jobs
from ...text.vocabulary import PADDING, WordBatch
from . import kernels
from .blocks import blocks_of, convolve, distinct_words

Array = np.ndarray


def _arrays(tensors: Sequence[torch.Tensor]) -> list[Array]:
    return [tensor.detach().numpy() for tensor in tensors]


class MaxPooledConvolution(torch.autograd.Function):
    """`convolve`, which takes a batch, the embedding table and the banks of filters.

    The table's gradient is sparse, and leaves the padding row out.
    """

    @staticmethod
    def forward(
        ctx: Any, batch: WordBatch, embeddings: torch.Tensor, *filters: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        vectors, *banks = _arrays([embeddings, *filters])
        words, slots = distinct_words(batch.rows, len(vectors))
        best, winners = convolve(batch, vectors, banks, words, slots)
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
            for bank, filters, columns in blocks_of(banks):
                won = d_best[:, columns], winners[:, columns]
                kernels.word_gradient(*won, slots, banks[bank][filters], d_words)

        def to_filters(bank: int, filters: slice, columns: slice) -> None:
            won = d_best[:, columns], winners[:, columns]
            kernels.filter_gradient(*won, rows, vectors, d_banks[bank][filters])

        jobs = [partial(to_words), *(partial(to_filters, *block) for block in blocks_of(banks))]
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
