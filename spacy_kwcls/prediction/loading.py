"""Opening a saved pipeline for the command line."""

import json
from pathlib import Path

import spacy

from ..errors import InputError, is_full_disk
from ..io.outputs import holds_only
from ..io.saved import HEADER
from .device import CPU, use_device
from .predictor import Predictor

_VOCAB_FILES = {"key2row", "lookups.bin", "strings.json", "vectors", "vectors.cfg"}


def is_model(folder: Path) -> bool:
    """Whether `folder` is one of our models, with nothing else in it."""
    try:
        ours = {
            header.parent: {HEADER, *json.loads(header.read_bytes())["crc32"]}
            for header in folder.glob(f"*/{HEADER}")
        }
        components = json.loads((folder / "meta.json").read_bytes())["components"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return (
        bool(ours)
        and holds_only("config.cfg", "meta.json", "tokenizer", "vocab", *components)(folder)
        and all(
            file.relative_to(part).as_posix() in names
            for part, names in (ours | {folder / "vocab": _VOCAB_FILES}).items()
            for file in part.rglob("*")
            if file.is_file()
        )
    )


def load_predictor(folder: Path, gpu_id: int = CPU) -> Predictor:
    if not (folder / "config.cfg").is_file():
        best = folder / "model-best"
        advice = f"Did you mean {best}?" if best.is_dir() else "Make one with `kwcls train`."
        raise InputError(f"{folder} is not a model folder. {advice}")
    use_device(gpu_id)
    try:
        nlp = spacy.load(folder)
    except Exception as error:  # spaCy's own files have no checks, and fail in any way.
        if isinstance(error, InputError | MemoryError) or is_full_disk(error):
            raise
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"{folder} is damaged, or needs another package: {reason}") from None
    if not (predictor := Predictor(nlp)).tasks:
        raise InputError(f"{folder} has no trained component of spacy-kwcls.")
    return predictor
