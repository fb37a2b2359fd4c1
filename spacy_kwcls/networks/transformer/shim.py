"""Fetching a transformer encoder through spacy-transformers, and saving it with a pipeline."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors import SafetensorError

from ...errors import InputError
from ...extras import require_extra
from ...io.outputs import Files, read_files, write_files
from ...text.vocabulary import Vocabulary
from ..shim import NetworkShim
from .network import EncoderSettings, WindowedEncoder

_FOLDER = "encoder/"


class TransformerShim(NetworkShim):
    def __init__(self, settings: EncoderSettings) -> None:
        require_extra("transformers", "A transformer pipeline")
        if min(settings.features, settings.stride) < 1 or settings.stride > settings.window:
            raise InputError("`features` must be at least 1, and `stride` from 1 to `window`.")
        super().__init__(settings)

    def make_network(
        self, vocabulary: Vocabulary, class_counts: Sequence[int], saved: Files
    ) -> WindowedEncoder:
        if not saved:
            parts = _load(self.settings.name)
        else:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                write_files(saved, Path(folder))
                parts = _load(str(Path(folder, _FOLDER)), use_safetensors=True)
        return WindowedEncoder(vocabulary, class_counts, *parts, self.settings)

    def to_files(self) -> Files:
        """The encoder is in Hugging Face's own layout, which their later releases still read."""
        if self._model is None:
            return {}
        with tempfile.TemporaryDirectory() as folder, _no_progress_bars():
            try:
                for part in (self._model.encoder, self._model.tokenizer):
                    part.save_pretrained(Path(folder, _FOLDER))
            except SafetensorError as error:
                raise InputError(f"Can't write the encoder in TMPDIR: {error}") from None
            return super().to_files() | read_files(Path(folder))

    def saved_weights(self) -> dict[str, torch.Tensor]:
        return {k: v for k, v in super().saved_weights().items() if not k.startswith("encoder.")}


def _load(name: str, **options: Any) -> tuple[Any, Any]:
    from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
    from transformers import AutoModel

    # Or transformers asks a service on the web to convert an encoder that has only .bin weights.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "true"
    safe: dict[str, Any] = {"trust_remote_code": False}
    # Left to itself, transformers downloads and runs kernels from its hub at loading.
    load = partial(AutoModel.from_pretrained, use_kernels=False, dtype="float32", **safe, **options)
    try:
        with _no_progress_bars():
            loaded = huggingface_from_pretrained(
                name, safe, dict(safe), model_cls=SimpleNamespace(from_pretrained=load)
            )
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Can't load the encoder {name}. Give --vars.encoder a Hugging Face name or, offline, "
            f"a folder with its files. ({reason})"
        ) from None
    if loaded.transformer.config.is_encoder_decoder or not loaded.tokenizer.is_fast:
        raise InputError(f"{name} must be an encoder alone, as BERT is, with a fast tokenizer.")
    return loaded.transformer, loaded.tokenizer


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    from transformers.utils import logging

    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()
