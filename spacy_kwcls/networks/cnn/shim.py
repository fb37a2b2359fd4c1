"""The word CNN's settings, and how its embeddings start."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
import torch
from spacy.vocab import Vocab

from ...compiled import borrowing_cores
from ...errors import InputError
from ...io.outputs import Files
from ...text.vocabulary import Vocabulary, WordBatch
from ..output import Output
from ..shim import NetworkShim
from . import pretrained
from .network import WordCNN, drop_words


@dataclass(frozen=True)
class CNNSettings:
    width: int
    filters: int
    windows: Sequence[int]
    word2vec_epochs: int
    skip_gram: bool
    word_dropout: float
    mixed_precision: bool


class CNNShim(NetworkShim):
    def __init__(self, settings: CNNSettings) -> None:
        if min(settings.width, settings.filters, *settings.windows or [0]) < 1:
            raise InputError("The CNN's width, filters and windows must all be at least 1.")
        super().__init__(settings)

    def make_network(
        self, vocabulary: Vocabulary, class_counts: Sequence[int], saved: Files
    ) -> WordCNN:
        own = self.settings
        return WordCNN(
            vocabulary, class_counts, own.width, own.filters, own.windows, own.mixed_precision
        )

    def pretrain(self, texts: Sequence[str], vocab: Vocab, seed: int) -> None:
        """Start the embeddings from the pipeline's vectors if it has any, else from Word2Vec."""
        network, width, epochs = self.network, self.settings.width, self.settings.word2vec_epochs
        if vocab.vectors_length:
            rows, vectors = pretrained.pipeline_vectors(vocab, network.vocabulary, width)
        elif epochs and len(texts):
            rows, vectors = pretrained.word2vec(
                texts, network.vocabulary, width, epochs, self.settings.skip_gram, seed
            )
        else:
            return
        with self.cores():
            embeddings = network.get_parameter("embeddings").detach()
            embeddings[rows] = torch.from_numpy(vectors).to(self.device)

    def cores(self) -> AbstractContextManager[None]:
        return borrowing_cores()

    def predict(self, fwd_args: WordBatch) -> Output:
        return self.network.predict(fwd_args)

    def begin_update(
        self, fwd_args: WordBatch, dropout: float = 0.0
    ) -> tuple[np.ndarray, Callable]:
        return super().begin_update(drop_words(fwd_args, self.settings.word_dropout), dropout)
