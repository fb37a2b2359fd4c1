"""Keeps the words that a pipeline has read out of its saved string store.

spaCy saves every token that it has ever seen, patients' names included. It writes the store after
all components, and has no public hook there, so the pipeline's own two saving methods are wrapped.
`tests/pipeline/test_spacy_behaviour.py` fails once spaCy no longer needs this.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import srsly
from spacy.language import Language
from spacy.strings import StringStore


def save_without_seen_words(nlp: Language) -> None:
    nlp.to_disk = partial(_to_disk, nlp)  # type: ignore[method-assign]
    nlp.to_bytes = partial(_to_bytes, nlp)  # type: ignore[method-assign]


def _to_disk(nlp: Language, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
    exclude = list(exclude)
    type(nlp).to_disk(nlp, path, exclude=[*exclude, "strings"])
    if not {"vocab", "strings"} & set(exclude):
        _safe_strings(nlp).to_disk(Path(path) / "vocab" / "strings.json")


def _to_bytes(nlp: Language, *, exclude: Iterable[str] = ()) -> bytes:
    exclude = list(exclude)
    parts = srsly.msgpack_loads(type(nlp).to_bytes(nlp, exclude=[*exclude, "strings"]))
    if not {"vocab", "strings"} & set(exclude):
        vocab = srsly.msgpack_loads(parts["vocab"]) | {"strings": _safe_strings(nlp).to_bytes()}
        parts["vocab"] = srsly.msgpack_dumps(vocab)
    return srsly.msgpack_dumps(parts)


def _safe_strings(nlp: Language) -> StringStore:
    """What a fresh pipeline could not make again: the labels, and the words of its vectors."""
    labels = [label for _, pipe in nlp.components for label in getattr(pipe, "labels", ())]
    strings = nlp.vocab.strings
    with_vectors = [strings[key] for key in nlp.vocab.vectors.key2row if key in strings]
    return StringStore([*(label for label in labels if isinstance(label, str)), *with_vectors])
