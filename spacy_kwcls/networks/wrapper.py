"""Our networks as Thinc models, for `kw_textcat` and for spaCy's own `textcat`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from ..text.docs import text_of
from ..text.vocabulary import Vocabulary
from .cnn import pretrained
from .shim import NetworkShim

Array = np.ndarray

# spaCy's `textcat` shows a model ten reports, too few to draw a vocabulary from.
_HASHED_ROWS = 20_000
_PIPELINE_WORDS = 50_000


def thinc_model(name: str, shim: NetworkShim) -> Model[list[Doc], Any]:
    """A model from `Doc`s to class probabilities."""
    return Model(
        name,
        _forward,
        init=_initialize,
        dims={"nO": None},
        attrs={"dropout_rate": 0.0, "multi_label": False},
        shims=[shim],
    )


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[Any, Callable]:
    shim: Any = model.shims[0]
    batch = shim.network.encode(list(map(text_of, docs)))
    if not is_train:
        return model.ops.asarray(softmax(shim.predict(batch).logits, axis=1)), lambda _: []
    logits, finish = shim.begin_update(batch, model.attrs["dropout_rate"])

    def backprop(d_logits: Any) -> list[Doc]:
        # `textcat` hands back the gradient of the logits, so it skips the softmax.
        finish(model.ops.to_numpy(d_logits))
        return []

    return model.ops.asarray(softmax(logits, axis=1)), backprop


def _initialize(model: Model, X: list[Doc] | None = None, Y: Array | None = None) -> None:  # noqa: N803
    shim: Any = model.shims[0]
    if Y is not None:
        model.set_dim("nO", Y.shape[1])
    vocab = X[0].vocab if X else Vocab()
    words = pretrained.pipeline_words(vocab, _PIPELINE_WORDS)
    shim.build(Vocabulary(words, _HASHED_ROWS), [model.get_dim("nO")])
    shim.pretrain([], vocab, seed=0)
