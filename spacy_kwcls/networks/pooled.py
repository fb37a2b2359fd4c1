"""What the word CNN and the transformer share: everything after the maximum over a text."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from ..text.vocabulary import Vocabulary, WordBatch
from .output import Output

Array = np.ndarray
# Maps a task to its place in another network, and each class to its place there or -1.
Origins = Mapping[int, tuple[int, Sequence[int]]]


class PooledNetwork(nn.Module):
    """Features that each keep their greatest value over a text, ReLU, dropout and a layer per task.

    One decisive phrase sets a maximum, however long the text around it is.
    """

    min_words = 1
    cache: Any = None
    """What prediction has worked out from the weights. Set it to None after changing them."""

    def __init__(self, vocabulary: Vocabulary, mixed_precision: bool) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.mixed_precision = mixed_precision

    def load_state_dict(self, *args: Any, **options: Any) -> Any:
        self.cache = None
        return super().load_state_dict(*args, **options)

    def add_tasks(self, features: int, class_counts: Sequence[int]) -> None:
        self.class_counts = list(class_counts)
        self.bias = nn.Parameter(torch.zeros(features))
        self.tasks = nn.ModuleList(nn.Linear(features, count) for count in class_counts)

    def pool(self, batch: WordBatch) -> tuple[torch.Tensor, torch.Tensor]:
        """Each feature's greatest value in each text, and where that is."""
        raise NotImplementedError

    def credit_words(self, batch: WordBatch, lifts: Array, winners: Array) -> Array:
        """Share what each feature adds among the words where it was found."""
        raise NotImplementedError

    def inherit_features(self, other: Self) -> None:
        raise NotImplementedError

    def encode(self, texts: Sequence[str]) -> WordBatch:
        return self.vocabulary.encode(texts, self.min_words)

    def forward(self, batch: WordBatch, dropout: float = 0.0) -> torch.Tensor:
        """The logits of all tasks, side by side."""
        features = torch.relu(self.pool(batch)[0] + self.bias)
        return self._logits(nn.functional.dropout(features, dropout) if dropout else features)

    def predict(self, batch: WordBatch) -> Output:
        with torch.no_grad():
            best, winners = self.pool(batch)
            features = best.add_(self.bias).relu_()
            return Output(
                *(x.numpy(force=True) for x in (self._logits(features), features, winners))
            )

    def precision(self) -> torch.autocast:
        """Prediction keeps to 32 bits, so that a model's scores are the same on every device."""
        kind = "cuda" if self.bias.is_cuda else "cpu"
        return torch.autocast(
            kind, torch.bfloat16, self.mixed_precision and torch.is_grad_enabled()
        )

    def word_credit(self, batch: WordBatch, output: Output, task: int, classes: Array) -> Array:
        """How much each word lifts its text's class above the task's average class."""
        weights = self.tasks[task].get_parameter("weight").detach().cpu().numpy()
        return self.credit_words(batch, output.lifts(weights, classes), output.winners)

    @torch.no_grad()
    def inherit(self, other: Self, origins: Origins) -> None:
        """Copy `other`'s features, and the weights of the classes that both have."""
        self.inherit_features(other)
        self.bias.copy_(other.bias)
        for task, (source, classes) in origins.items():
            places = torch.tensor(classes, device=self.bias.device)
            for name, weights in self.tasks[task].named_parameters():
                weights[places >= 0] = other.tasks[source].get_parameter(name)[places[places >= 0]]

    def _logits(self, features: torch.Tensor) -> torch.Tensor:
        logits = [task.forward(features) for task in self.tasks]
        return logits[0] if len(logits) == 1 else torch.cat(logits, dim=1)


def first_greatest(values: torch.Tensor, texts: Array) -> torch.Tensor:
    """For each text and column, the first of its rows with the greatest value.

    `texts` has the text of each row. Every text has a row.
    """
    owners = torch.from_numpy(texts).to(values.device)[:, None].expand_as(values)
    shape = int(texts.max()) + 1, values.shape[1]
    greatest = values.new_full(shape, -torch.inf).scatter_reduce(0, owners, values, "amax")
    numbers = torch.arange(len(values), device=values.device)[:, None]
    # Not `==`, which no row meets once training has diverged.
    candidates = torch.where(values < greatest.gather(0, owners), len(values), numbers)
    return owners.new_full(shape, len(values)).scatter_reduce(0, owners, candidates, "amin")
