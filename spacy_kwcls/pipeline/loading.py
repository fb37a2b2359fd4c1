"""Opening a saved pipeline for the command line."""

import json
from pathlib import Path

import spacy
from spacy.language import Language

from ..errors import InputError
from ..outputs import holds_only
from .classifier import Classifier
from .device import CPU, use_device
from .saved import HEADER


def is_model(folder: Path) -> bool:
    """Whether `folder` is one of our models, with nothing else in it."""
    if not any(folder.glob(f"*/{HEADER}")):
        return False
    try:
        components = json.loads((folder / "meta.json").read_bytes())["components"]
    except (OSError, ValueError, KeyError):
        return False
    return holds_only("config.cfg", "meta.json", "tokenizer", "vocab", *components)(folder)


def load_model(folder: Path, gpu_id: int = CPU) -> tuple[Language, Classifier]:
    """A pipeline, and its classifier."""
    if not (folder / "config.cfg").is_file():
        best = folder / "model-best"
        advice = f"Did you mean {best}?" if best.is_dir() else "Make one with `kwcls train`."
        raise InputError(f"{folder} is not a model folder. {advice}")
    use_device(gpu_id)
    try:
        nlp = spacy.load(folder)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # spaCy's own files have no checks, and fail in any way.
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"{folder} is damaged, or needs another package: {reason}") from None
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, Classifier):
            return nlp, pipe
    raise InputError(f"{folder} has no component of spacy-kwcls.")
