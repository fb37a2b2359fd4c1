"""Each hand-written kernel against the plainest quick way to do without it, on one core.

    python -m benchmarks.kernels DATA MODEL

DATA holds `tcga/`. MODEL is a `default` model trained on it. Where no library has the operation,
the alternative is the kernel's own code, uncompiled. Each is timed within its whole step.
"""

import argparse
import re
import timeit
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import spacy
import torch
from scipy.sparse import csr_array
from spacy.tokenizer import Tokenizer

from spacy_kwcls.classifier import evidence, ngram_svm
from spacy_kwcls.keywords import matching
from spacy_kwcls.networks import adam
from spacy_kwcls.networks.cnn import network as cnn
from spacy_kwcls.networks.cnn.portable import pool_anywhere
from spacy_kwcls.text.ngrams import HALF

from . import tcga

REPORTS = 64

Pair = tuple[str, Callable[[], object], str, Callable[[], object]]


def network_pairs(network: Any, batch: Any) -> Iterator[Pair]:
    def plain_pool() -> torch.Tensor:
        return pool_anywhere(batch, network.embeddings, list(network.filters))[0]

    def backward(pooled: torch.Tensor) -> object:
        return torch.autograd.grad(pooled.sum(), [network.embeddings, *network.filters])

    ours = partial(network.predict, batch)
    yield "Convolution, predicting", ours, "PyTorch", torch.no_grad()(plain_pool)
    yield (
        "Convolution, training",
        lambda: backward(network.pool(batch)[0]),
        "PyTorch",
        lambda: backward(plain_pool()),
    )
    rows = torch.from_numpy(np.unique(batch.rows)).long()
    state = [network.embeddings.detach().abs() for _ in range(3)]
    step = state, torch.ones(len(rows), state[0].shape[1]), rows, (1e-3, 0.9, 0.999, 1e-8)
    yield "Adam", partial(adam.step_fused, *step), "PyTorch", partial(adam.step_anywhere, *step)


def text_pairs(nlp: Any, ensemble: Any, batch: Any, unread: Iterator[str]) -> Iterator[Pair]:
    texts, svm, tokenizer = batch.texts, ensemble.ngrams, nlp.tokenizer
    rows = {word: i for i, word in enumerate(ensemble.shim.network.vocabulary.words)}
    keys = np.sort(svm.keys).astype(np.int64)
    shape = len(batch), len(keys)

    def plain_words() -> object:
        return [[rows.get(w, 1) for w in re.findall(r"[^\W_]+", text.lower())] for text in texts]

    def plain_counts() -> object:
        words = batch.rows.astype(np.int64)
        ngrams = np.concatenate([words, words[:-1] * HALF + words[1:]])
        owners = np.repeat(np.arange(len(batch)), np.diff(batch.bounds))
        places = np.searchsorted(keys, ngrams).clip(max=len(keys) - 1)
        known = keys[places] == ngrams
        cells = np.concatenate([owners, owners[1:]])[known], places[known]
        return csr_array((np.ones(known.sum()), cells), shape)

    def tokenize(split: Callable[[str], object]) -> object:
        return list(map(split, islice(unread, REPORTS)))  # Both keep what they have read.

    plain = partial(Tokenizer.__call__, tokenizer)
    yield "Tokenizer", partial(tokenize, tokenizer), "spaCy", partial(tokenize, plain)
    yield "Words to rows", partial(ensemble.encode, texts), "`re` and a `dict`", plain_words
    yield "N-gram vectors", partial(svm.vectorize, batch), "NumPy and SciPy", plain_counts


def sequential_pairs(ensemble: Any, batch: Any) -> Iterator[Pair]:
    def uncompiled(work: Callable[[], object], *kernels: tuple[Any, str]) -> None:
        with ExitStack() as stack:
            for module, name in kernels:
                stack.enter_context(patch.object(module, name, getattr(module, name).py_func))
            work()

    def match() -> object:
        return ensemble.matcher.features(ensemble.matcher.shares(batch))

    for name in ("_shares", "_by_class"):
        yield (
            f"Keyword matching, `{name}`",
            match,
            "Python",
            partial(uncompiled, match, (matching, name)),
        )
    channels = ensemble.run_channels(batch)
    explain = partial(
        evidence.find_evidence, ensemble, channels, 0, ensemble.join(channels)[0], None
    )
    kernels = (cnn, "spread_credit"), (ngram_svm, "_word_credit"), (matching, "_mark")
    for kernel in (*kernels, (evidence, "_peaks")):
        yield f"Evidence, `{kernel[1]}`", explain, "Python", partial(uncompiled, explain, kernel)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    args = parser.parse_args()
    torch.set_num_threads(1)
    nlp: Any = spacy.load(args.model)
    ensemble = nlp.get_pipe("kw_textcat").ensemble
    texts = (row["text"] for row in tcga.divide(args.data, "test", 0)[0])
    batch = ensemble.encode(list(islice(texts, REPORTS)))
    print("| Kernel | Alternative | Times as fast |\n" + "| --- " * 3 + "|")
    for name, ours, alternative, plain in (
        *network_pairs(ensemble.shim.network, batch),
        *text_pairs(nlp, ensemble, batch, texts),
        *sequential_pairs(ensemble, batch),
    ):
        quick, slow = (min(timeit.repeat(work, number=1, repeat=4)) for work in (ours, plain))
        print(f"| {name} | {alternative} | {slow / quick:.1f} |", flush=True)


if __name__ == "__main__":
    main()
