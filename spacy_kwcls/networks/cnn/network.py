"""The word CNN as a PyTorch module."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from ...errors import InputError
from ...text.vocabulary import PADDING, UNKNOWN, Vocabulary, WordBatch
from ..output import Output
from ..pooled import PooledNetwork
from .convolution import MaxPooledConvolution
from .fixed import FixedCNN
from .kernels import spread_credit
from .portable import pool_anywhere

Array = np.ndarray

EMBEDDING_DEVIATION = 0.1


def drop_words(batch: WordBatch, rate: float) -> WordBatch:
    """Turn a share of the words into the unknown word, as OCR and new wording do."""
    if not rate:
        return batch
    dropped = (torch.rand(len(batch.rows), device="cpu").numpy() < rate) & (batch.rows != PADDING)
    return replace(batch, rows=np.where(dropped, np.int32(UNKNOWN), batch.rows))


class WordCNN(PooledNetwork):
    """Its features are the filters of parallel convolutions over word embeddings."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        class_counts: Sequence[int],
        width: int,
        filters: int,
        windows: Sequence[int],
        mixed_precision: bool = False,
    ) -> None:
        super().__init__(vocabulary, mixed_precision)
        self.min_words = max(windows)
        self._widths = np.repeat(windows, filters)
        embeddings = torch.randn(len(vocabulary), width) * EMBEDDING_DEVIATION
        embeddings[PADDING] = 0
        self.embeddings = nn.Parameter(embeddings)
        convolutions = [nn.Conv1d(width, filters, window) for window in windows]
        self.filters = nn.ParameterList(
            conv.weight.detach().transpose(1, 2).contiguous() for conv in convolutions
        )
        self.add_tasks(len(self._widths), class_counts)

    @property
    def fused(self) -> bool:
        """Whether the CPU kernels do the work."""
        return self.embeddings.is_cpu

    def pool(self, batch: WordBatch) -> tuple[torch.Tensor, torch.Tensor]:
        """A winner is where its window starts in `batch.rows`."""
        if self.fused:
            return MaxPooledConvolution.apply(batch, self.embeddings, *self.filters)
        with self.precision():
            return pool_anywhere(batch, self.embeddings, list(self.filters))

    def predict(self, batch: WordBatch) -> Output:
        """On a CPU this calls our kernels alone, so PyTorch's threads play no part."""
        if not self.fused:
            return super().predict(batch)
        fixed = self.cache = self.cache or FixedCNN(
            self.vocabulary, {name: own.numpy() for name, own in self.state_dict().items()}
        )
        return fixed.predict(batch)

    def credit_words(self, batch: WordBatch, lifts: Array, winners: Array) -> Array:
        return spread_credit(lifts, winners, self._widths, batch.rows, batch.bounds)

    def inherit_features(self, other: Self) -> None:
        if [bank.shape for bank in self.filters] != [bank.shape for bank in other.filters]:
            raise InputError("The saved network has another width, filters or windows than this.")
        self.filters.load_state_dict(other.filters.state_dict())
        # A new word starts where it stood before: on the unknown word's row.
        rows = other.vocabulary.encode(self.vocabulary.words).rows
        # The earlier hashed words come first among these.
        rows = np.append(rows, np.arange(other.vocabulary.first_hashed, len(other.vocabulary)))
        self.embeddings[self.vocabulary.first_word :] = other.embeddings[UNKNOWN]
        self.embeddings[self.vocabulary.first_word :][: len(rows)] = other.embeddings[rows]
        self.embeddings[UNKNOWN : self.vocabulary.first_word] = other.embeddings[UNKNOWN]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "cache": None}
