"""The word CNN as a PyTorch module."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from ..errors import InputError
from ..text.vocabulary import PADDING, UNKNOWN, Vocabulary, WordBatch
from ..text.words import Text
from .convolution import CachedConvolution, MaxPooledConvolution
from .kernels import spread_credit

Array = np.ndarray

EMBEDDING_DEVIATION = 0.1


def drop_words(batch: WordBatch, rate: float) -> WordBatch:
    """Turn a share of the words into the unknown word, as OCR and new wording do."""
    if not rate:
        return batch
    dropped = (torch.rand(len(batch.rows)).numpy() < rate) & (batch.rows != PADDING)
    return WordBatch(np.where(dropped, np.int32(UNKNOWN), batch.rows), batch.bounds)


class WordCNN(nn.Module):
    """Embeddings, parallel convolutions, max over time, ReLU, dropout and a layer per task.

    Returns the logits of all tasks side by side.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        class_counts: Sequence[int],
        *,
        width: int,
        filters: int,
        windows: Sequence[int],
    ) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.class_counts = list(class_counts)
        self.windows = list(windows)
        embeddings = torch.randn(len(vocabulary), width) * EMBEDDING_DEVIATION
        embeddings[PADDING] = 0
        self.embeddings = nn.Parameter(embeddings)
        convolutions = [nn.Conv1d(width, filters, window) for window in windows]
        self.filters = nn.ParameterList(
            conv.weight.detach().transpose(1, 2).contiguous() for conv in convolutions
        )
        self.bias = nn.Parameter(torch.zeros(filters * len(windows)))
        self.tasks = nn.ModuleList(nn.Linear(len(self.bias), count) for count in class_counts)
        self._cache: tuple[list[tuple[int, int]], CachedConvolution] | None = None

    def encode(self, texts: Sequence[Text]) -> WordBatch:
        return self.vocabulary.encode(texts, min_length=max(self.windows))

    def forward(self, batch: WordBatch, dropout: float = 0.0) -> torch.Tensor:
        features = torch.relu(self.pool(batch)[0] + self.bias)
        if dropout:
            features = nn.functional.dropout(features, dropout)
        return torch.cat([task(features) for task in self.tasks], dim=1)

    def pool(self, batch: WordBatch) -> tuple[torch.Tensor, torch.Tensor]:
        """Each filter's greatest value per text, and where in `batch.rows` its window starts."""
        weights = [self.embeddings, *self.filters]
        if torch.is_grad_enabled():
            return MaxPooledConvolution.apply(batch, *weights)
        state = [(weight.data_ptr(), weight._version) for weight in weights]
        if self._cache is None or self._cache[0] != state:
            self._cache = state, CachedConvolution(weights[0], weights[1:])
        return self._cache[1](batch)

    @torch.no_grad()
    def winning_windows(self, batch: WordBatch) -> tuple[Array, Array]:
        """By text and filter, the activation and where its window starts."""
        best, winners = self.pool(batch)
        return torch.relu(best + self.bias).numpy(), winners.numpy()

    def word_credit(
        self, batch: WordBatch, windows: tuple[Array, Array], task: int, classes: Array
    ) -> Array:
        """How much each word lifts its text's class above the task's average class."""
        weights = self.tasks[task].get_parameter("weight").detach().numpy()
        lifts = windows[0] * (weights[classes] - weights.mean(axis=0))
        widths = np.repeat(self.windows, len(self.filters[0]))
        return spread_credit(lifts, windows[1], widths, batch.rows, batch.bounds)

    @torch.no_grad()
    def inherit(self, other: "WordCNN", origins: Mapping[int, tuple[int, Sequence[int]]]) -> None:
        """Copy `other`'s filters, and the weights of the words and classes that both have.

        `origins` maps a task to its place in `other`, and each class to its place there or -1.
        """
        if [bank.shape for bank in self.filters] != [bank.shape for bank in other.filters]:
            raise InputError("The saved network has another width, filters or windows than this.")
        self.filters.load_state_dict(other.filters.state_dict())
        self.bias.copy_(other.bias)
        # A new word starts where it stood before: on the unknown word's row.
        rows = other.vocabulary.encode(self.vocabulary.words).rows
        self.embeddings[self.vocabulary.first_word :] = other.embeddings[rows]
        self.embeddings[UNKNOWN : self.vocabulary.first_word] = other.embeddings[UNKNOWN]
        for task, (source, classes) in origins.items():
            places = torch.tensor(classes)
            for name, weights in self.tasks[task].named_parameters():
                weights[places >= 0] = other.tasks[source].get_parameter(name)[places[places >= 0]]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_cache": None}
