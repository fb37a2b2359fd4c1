"""Mentions from a user's own scispaCy model, and links from scispaCy's prebuilt UMLS linker."""

import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import spacy
from spacy import util
from spacy.tokens import Doc

from ..errors import InputError
from ..extras import require_extra
from ..io.outputs import read_files, write_files
from .reader import Mention

UMLS_SIMILARITY = 0.85


class MentionModel:
    """Another spaCy pipeline, kept as it was before it read any report."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files
        # Through a folder, since some components come back from bytes incomplete.
        with tempfile.TemporaryDirectory() as folder:
            write_files(files, Path(folder))
            self._nlp = spacy.load(Path(folder))

    @classmethod
    def load(cls, name: str) -> "MentionModel":
        try:
            nlp = spacy.load(name, config=_mended_settings(name))
        except OSError:
            raise InputError(f"The mention model {name} is not installed, nor a folder.") from None
        with tempfile.TemporaryDirectory() as folder:
            nlp.to_disk(folder)
            return cls(read_files(Path(folder)))

    def __call__(self, text: str) -> list[Mention]:
        return entity_mentions(self._nlp(text))


def _mended_settings(name: str) -> dict[str, bool]:
    """scispaCy's published models have "False" in quotes, which spaCy no longer takes."""
    folder = util.get_package_path(name) if util.is_package(name) else Path(name)
    for path in [*folder.glob("config.cfg"), *folder.glob("*/config.cfg")][:1]:
        return {
            setting: value == "True"
            for setting, value in util.dict_to_dot(util.load_config(path)).items()
            if setting.endswith(".include_static_vectors") and value in ("True", "False")
        }
    return {}


def entity_mentions(doc: Doc) -> list[Mention]:
    return [Mention(entity.start_char, entity.end_char, entity.kb_id_) for entity in doc.ents]


def link_to_umls(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    """The mentions, with the CUI of a close enough name in UMLS wherever there is one."""
    linked = []
    found = _umls_generator()([text[mention.start : mention.end] for mention in mentions], 10)
    for mention, candidates in zip(mentions, found, strict=True):
        score, cui = max(((max(c.similarities), c.concept_id) for c in candidates), default=(0, ""))
        linked.append(mention._replace(id=cui) if score >= UMLS_SIMILARITY else mention)
    return linked


@cache
def _umls_generator() -> Any:
    require_extra("umls", "scispaCy's UMLS linker")
    from scispacy import candidate_generation

    generator = candidate_generation.CandidateGenerator(name="umls")
    # scikit-learn 1.1 pickled its weights as a matrix, which later releases pass over in silence.
    weighting = generator.vectorizer._tfidf
    if not hasattr(weighting, "idf_"):
        weighting.idf_ = weighting._idf_diag.diagonal()
    return generator
