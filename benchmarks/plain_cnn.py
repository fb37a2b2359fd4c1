"""The CNN as it is usually written, on `Conv1d`: the baseline of every speed figure."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

BATCH = 16


class PlainCNN(nn.Module):
    def __init__(self, words: int, classes: int) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(words, 300, padding_idx=0)
        self.convolutions = nn.ModuleList(nn.Conv1d(300, 300, window) for window in (3, 4, 5))
        self.dropout = nn.Dropout(0.5)
        self.output = nn.Linear(900, classes)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        vectors = self.embeddings(rows).transpose(1, 2)
        pooled = [convolve(vectors).relu().max(dim=2).values for convolve in self.convolutions]
        return self.output(self.dropout(torch.cat(pooled, dim=1)))


def like_length_batches(reports: Sequence[np.ndarray]) -> list[torch.Tensor]:
    """Padded batches of reports of about the same length, which waste the least."""
    ordered = [torch.from_numpy(rows).long() for rows in sorted(reports, key=len)]
    return [
        nn.utils.rnn.pad_sequence(ordered[start : start + BATCH], batch_first=True)
        for start in range(0, len(ordered), BATCH)
    ]


def prediction_seconds(model: PlainCNN, batches: Sequence[torch.Tensor]) -> float:
    model.eval()
    with torch.no_grad():
        model(batches[0])
        start = time.perf_counter()
        for batch in batches:
            model(batch).softmax(dim=1)
    return time.perf_counter() - start


def training_seconds(model: PlainCNN, batches: Sequence[torch.Tensor]) -> float:
    model.train()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)
    start = time.perf_counter()
    for batch in batches:
        optimizer.zero_grad()
        labels = torch.randint(model.output.out_features, (len(batch),))
        nn.functional.cross_entropy(model(batch), labels).backward()
        optimizer.step()
    return time.perf_counter() - start
