"""The optional parts of the install."""

from importlib.util import find_spec

from .errors import InputError

_MODULES = {
    "gpu": "cupy",
    "review": "fastapi uvicorn",
    "spark": "pyspark",
    "transformers": "spacy_transformers",
    "umls": "scispacy",
}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra].split()))


def require_extra(extra: str, feature: str) -> None:
    if not has_extra(extra):
        python = ", on Python 3.11 or 3.12 and not Windows" * (extra == "umls")
        raise InputError(f'{feature} needs an extra{python}: pip install "spacy-kwcls[{extra}]"')
