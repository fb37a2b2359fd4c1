"""The configs that ship with the package."""

from importlib.resources import files
from pathlib import Path

DEFAULT_PRESET = "default"


def presets() -> dict[str, Path]:
    folder = Path(str(files("spacy_kwcls.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.cfg"))}
