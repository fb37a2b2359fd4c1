"""The word CNN as a Thinc model, for `kw_textcat` and for spaCy's own `textcat`."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.torch
import srsly
import torch
from scipy.special import softmax
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, Shim

from ..compiled import borrowing_cores
from ..errors import InputError
from ..formats import check_format, stamp
from ..text.vocabulary import Vocabulary, WordBatch
from . import pretrained
from .adam import SparseAdam
from .cnn import WordCNN, drop_words

Array = np.ndarray

# spaCy's `textcat` shows a model ten reports, too few to draw a vocabulary from.
_HASHED_ROWS = 20_000
_PIPELINE_WORDS = 50_000


@dataclass(frozen=True)
class Settings:
    width: int
    filters: int
    windows: Sequence[int]
    word2vec_epochs: int
    skip_gram: bool
    word_dropout: float


class CNNShim(Shim):
    """Holds the PyTorch module, which can be built only once its words and classes are known.

    Thinc's `PyTorchShim` would pickle the module, and can't take a sparse gradient.
    """

    def __init__(self, settings: Settings) -> None:
        if min(settings.width, settings.filters, *settings.windows or [0]) < 1:
            raise InputError("The CNN's width, filters and windows must all be at least 1.")
        super().__init__(None)
        self.settings = settings

    @property
    def network(self) -> WordCNN:
        if self._model is None:
            raise ValueError("The model has no weights yet: call nlp.initialize() first.")
        return self._model

    def build(self, vocabulary: Vocabulary, class_counts: Sequence[int]) -> None:
        sizes = self.settings
        self._model = WordCNN(
            vocabulary,
            class_counts,
            width=sizes.width,
            filters=sizes.filters,
            windows=sizes.windows,
        )

    def pretrain(self, texts: Sequence[str], vocab: Vocab, seed: int) -> None:
        """Start the embeddings from the pipeline's vectors if it has any, else from Word2Vec."""
        network, width, epochs = self.network, self.settings.width, self.settings.word2vec_epochs
        if vocab.vectors_length:
            rows, vectors = pretrained.pipeline_vectors(vocab, network.vocabulary, width)
        elif epochs and len(texts):
            rows, vectors = pretrained.word2vec(
                texts,
                network.vocabulary,
                width=width,
                epochs=epochs,
                skip_gram=self.settings.skip_gram,
                seed=seed,
            )
        else:
            return
        with torch.no_grad():
            network.embeddings[rows] = torch.from_numpy(vectors)

    @borrowing_cores()
    def logits(self, batch: WordBatch) -> Array:
        with torch.no_grad():
            return self.network(batch).numpy()

    @borrowing_cores()
    def begin_update(self, fwd_args: WordBatch, dropout: float = 0.0) -> tuple[Array, Callable]:
        """The logits, and a function that takes their gradient."""
        logits = self.network(drop_words(fwd_args, self.settings.word_dropout), dropout)

        @borrowing_cores()
        def backprop(d_logits: Array) -> list[Any]:
            logits.backward(torch.from_numpy(np.asarray(d_logits, np.float32)))
            return []

        return logits.detach().numpy(), backprop

    @borrowing_cores()
    def scale_gradient(self, factor: float) -> None:
        for parameter in self.network.parameters():
            if parameter.grad is not None:
                parameter.grad.mul_(factor)

    @borrowing_cores()
    def finish_update(self, optimizer: Optimizer) -> None:
        for name, parameter in self.network.named_parameters():
            gradient, parameter.grad = parameter.grad, None
            if gradient is None:
                continue
            key, weights = (self.id, name), parameter.detach().numpy()
            if not isinstance(optimizer, SparseAdam):
                weights[:] = optimizer(key, weights, gradient.to_dense().numpy())[0]  # type: ignore[arg-type]
            elif gradient.is_sparse:
                gradient = gradient.coalesce()
                rows = gradient.indices()[0].numpy()
                optimizer.step_rows(key, weights, gradient.values().numpy(), rows)
            else:
                optimizer.step_rows(key, weights, gradient.contiguous().numpy(), None)
            torch.autograd.graph.increment_version(parameter)

    @contextmanager
    def use_params(self, params: dict[tuple[int, str], Any]) -> Iterator[None]:
        """Swap in an optimiser's averaged weights."""
        own = {name: weights.clone() for name, weights in self.network.state_dict().items()}
        averages = {
            name: torch.from_numpy(params[self.id, name])
            for name in own
            if (self.id, name) in params
        }
        self.network.load_state_dict(own | averages)
        try:
            yield
        finally:
            self.network.load_state_dict(own)

    def to_files(self) -> dict[str, bytes]:
        if self._model is None:
            return {}
        network = self.network
        layout = {
            "class_counts": network.class_counts,
            "unknown_rows": network.vocabulary.unknown_rows,
            "words": network.vocabulary.words,
        }
        return {
            "network.json": json.dumps(stamp("network") | layout).encode(),
            "network.safetensors": safetensors.torch.save(network.state_dict()),
        }

    def from_files(self, files: dict[str, bytes]) -> None:
        if "network.json" not in files:
            return
        layout = json.loads(files["network.json"])
        check_format(layout, "network")
        with torch.random.fork_rng(devices=[]):
            self.build(Vocabulary(layout["words"], layout["unknown_rows"]), layout["class_counts"])
        self.network.load_state_dict(safetensors.torch.load(files["network.safetensors"]))

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(self.to_files())

    def from_bytes(self, data: bytes) -> "CNNShim":
        self.from_files(srsly.msgpack_loads(data))
        return self


def build_word_cnn(settings: Settings) -> Model[list[Doc], Any]:
    """A model from `Doc`s to class probabilities."""
    return Model(
        "word_cnn",
        _forward,
        init=_initialize,
        dims={"nO": None},
        attrs={"dropout_rate": 0.0, "multi_label": False},
        shims=[CNNShim(settings)],
    )


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[Array, Callable]:
    shim: Any = model.shims[0]
    batch = shim.network.encode(docs)
    if not is_train:
        return softmax(shim.logits(batch), axis=1), lambda _: []
    # `textcat` hands back the gradient of the logits, so it skips the softmax.
    logits, backprop = shim.begin_update(batch, model.attrs["dropout_rate"])
    return softmax(logits, axis=1), backprop


def _initialize(model: Model, X: list[Doc] | None = None, Y: Array | None = None) -> None:  # noqa: N803
    shim: Any = model.shims[0]
    if Y is not None:
        model.set_dim("nO", Y.shape[1])
    vocab = X[0].vocab if X else Vocab()
    words = pretrained.pipeline_words(vocab, _PIPELINE_WORDS)
    shim.build(Vocabulary(words, _HASHED_ROWS), [model.get_dim("nO")])
    shim.pretrain([], vocab, seed=0)
