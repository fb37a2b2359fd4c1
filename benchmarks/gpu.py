"""The CNN on a GPU against cuDNN's `Conv1d`, at the same precision and batch size.

    python -m benchmarks.gpu DATA

DATA holds `tcga/`. The GPU's tests run first. Without a GPU it says so and does nothing, unless
`--device cpu` asks for the same code to be timed on the CPU.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from spacy.util import minibatch

from spacy_kwcls.networks.cnn.network import WordCNN
from spacy_kwcls.registry import make_sparse_adam, make_word_cnn
from spacy_kwcls.regression import log_softmax
from spacy_kwcls.text.floor import words_above_floor
from spacy_kwcls.text.vocabulary import Vocabulary

from . import plain_cnn, tcga
from .command import seconds

CLASSES = 96
REPEATS = 3


def rate(count: int, work: Callable[[], object]) -> float:
    """Reports a second, after a pass that lets cuDNN choose its algorithms."""

    def finished() -> None:
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()

    finished()
    return count / median(seconds(finished) for _ in range(REPEATS))


def rates(
    texts: list[str], size: int, mixed: bool, device: torch.device
) -> Iterator[tuple[str, float, float]]:
    """Ours and the baseline's. Both start from words that are already numbered, on the CPU."""
    vocabulary = Vocabulary(words_above_floor(texts, list(map(str, range(len(texts)))))[0])
    shim: Any = make_word_cnn(mixed_precision=mixed).shims[0]
    shim.device = device
    shim.build(vocabulary, [CLASSES])
    # Ours are shuffled, as training needs. The baseline's are of like length, which flatters it.
    batches = [shim.network.encode(part) for part in minibatch(texts, size)]
    plain = plain_cnn.PlainCNN(len(vocabulary), CLASSES).to(device)
    padded = plain_cnn.like_length_batches([shim.network.encode([t]).rows for t in texts], size)
    optimizer = make_sparse_adam(learn_rate=1e-4)

    def train() -> None:
        for batch in batches:
            logits, backprop = shim.begin_update(batch, 0.5)
            slopes = np.exp(log_softmax(logits))
            slopes[np.arange(len(batch)), np.arange(len(batch)) % CLASSES] -= 1
            backprop(slopes / len(batch))
            shim.finish_update(optimizer)

    baseline = rate(len(texts), lambda: plain_cnn.train(plain, padded, mixed))
    yield f"Training, {'bfloat16' if mixed else '32 bits'}", rate(len(texts), train), baseline
    if not mixed:
        ours = rate(len(texts), lambda: [log_softmax(shim.predict(b).logits) for b in batches])
        yield (
            "Prediction, 32 bits",
            ours,
            rate(len(texts), lambda: plain_cnn.predict(plain, padded)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--device", type=torch.device, default=torch.device("cuda:0"))
    parser.add_argument("--batch", type=int, nargs="+", default=[128, 512])
    parser.add_argument("--reports", type=int, default=3_000)
    args = parser.parse_args()
    failed = 0
    if args.device.type == "cuda":
        if not torch.cuda.is_available():
            print("Skipped: PyTorch finds no NVIDIA GPU.")
            return
        failed = subprocess.call([sys.executable, "-m", "pytest", "-q", "-m", "gpu"])
        # cuDNN would otherwise round 32-bit floats to 19 bits, which ours does not.
        torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark = False, True
        print(torch.cuda.get_device_name(args.device))
    WordCNN.fused = False  # type: ignore[assignment]
    texts = [row["text"] for row in tcga.divide(args.data, "test", 0)[0]][: args.reports]
    print("| Work | Batch | Reports/s | `Conv1d` | Ratio |\n" + "| --- " * 5 + "|")
    for size in args.batch:
        for mixed in (False, True):
            for name, ours, plain in rates(texts, size, mixed, args.device):
                print(f"| {name} | {size} | {ours:,.0f} | {plain:,.0f} | {ours / plain:.1f}x |")
    sys.exit(failed)


if __name__ == "__main__":
    main()
