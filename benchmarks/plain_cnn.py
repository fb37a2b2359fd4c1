"""The CNN as it is usually written, on `Conv1d`: the baseline of every speed figure."""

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


def like_length_batches(reports: Sequence[np.ndarray], size: int = BATCH) -> list[torch.Tensor]:
    """Padded batches of reports of about the same length, which waste the least."""
    ordered = [torch.from_numpy(rows).long() for rows in sorted(reports, key=len)]
    return [
        nn.utils.rnn.pad_sequence(ordered[start : start + size], batch_first=True)
        for start in range(0, len(ordered), size)
    ]


@torch.no_grad()
def predict(model: PlainCNN, batches: Sequence[torch.Tensor]) -> None:
    model.eval()
    for batch in batches:
        model(batch.to(model.output.weight.device)).softmax(dim=1).cpu()


def train(model: PlainCNN, batches: Sequence[torch.Tensor], mixed_precision: bool = False) -> None:
    model.train()
    device, optimizer = model.output.weight.device, torch.optim.Adam(model.parameters(), lr=1e-4)
    for batch in batches:
        optimizer.zero_grad()
        labels = torch.randint(model.output.out_features, (len(batch),), device=device)
        with torch.autocast(device.type, torch.bfloat16, mixed_precision):
            loss = nn.functional.cross_entropy(model(batch.to(device)), labels)
        loss.backward()
        optimizer.step()
