"""Mending misspelt words: a word that is one slip of the pen from a known one stands for it."""

from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np

from ..extras import require_extra

# Shorter words are too often one letter away from another real word.
MIN_LENGTH = 7
_CANDIDATES = 8
_MEMORY = 200_000
# OCR reads these letters as digits, and an m as "rn".
_MISREAD_DIGITS = str.maketrans("015", "ois")


class Speller:
    """The generator offers words with similar trigrams; one within a slip of the pen is taken."""

    def __init__(self, words: Iterable[str], malignancies: Iterable[str]) -> None:
        require_extra("umls", "Mending spelling with scispaCy")
        self._malignancies = frozenset(malignancies)
        self._known = frozenset(words)
        self._mended: dict[str, str] = {}
        aliases = sorted(filter(_mendable, self._known))
        self._generate = candidate_generator(aliases) if aliases else None

    def __reduce__(self) -> tuple[type, tuple[frozenset[str], ...]]:
        return Speller, (self._known, self._malignancies)

    def mend(self, words: Sequence[str]) -> dict[str, str]:
        """The known word for each of `words` that is a misspelling of one."""
        if len(self._mended) > _MEMORY:
            self._mended = {}
        mended = self._mended
        doubtful = {word for word in words if word not in self._known and _mendable(word)}
        if self._generate and (new := [word for word in doubtful if word not in mended]):
            for word, candidates in zip(new, self._generate(new, _CANDIDATES), strict=True):
                ranked = sorted(candidates, key=lambda candidate: -candidate.similarities[0])
                mended[word] = next(
                    (
                        c.concept_id
                        for c in ranked
                        if is_slip(word, c.concept_id, c.concept_id in self._malignancies)
                    ),
                    "",
                )
        return {word: mended[word] for word in doubtful if mended.get(word)}


def candidate_generator(aliases: list[str]) -> Any:
    """scispaCy's generator over an exact index, in which each alias is its own concept."""
    import nmslib
    from scipy.sparse import csr_matrix
    from scispacy.candidate_generation import CandidateGenerator
    from scispacy.linking_utils import Entity, KnowledgeBase
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    # Unlike scispaCy's usual HNSW graph, an inverted index builds at once and is never random.
    index = nmslib.init(
        "negdotprod_sparse_fast", method="simple_invindx", data_type=nmslib.DataType.SPARSE_VECTOR
    )
    index.addDataPointBatch(csr_matrix(vectorizer.fit_transform(aliases)))
    index.createIndex()
    knowledge = KnowledgeBase([Entity(alias, alias, []) for alias in aliases])
    return CandidateGenerator(index, vectorizer, aliases, knowledge)


def _mendable(word: str) -> bool:
    return len(word) >= MIN_LENGTH and word.isalpha()


def _shared_start(first: str, second: str) -> int:
    same = 0
    while first[same : same + 1] == second[same : same + 1] != "":
        same += 1
    return same


def is_slip(written: str, meant: str, any_letter: bool) -> bool:
    """Whether one letter after the first is added, dropped, changed or swapped."""
    same = _shared_start(written, meant)
    a, b = written[same:], meant[same:]
    if a and b and a[1:] == b[1:]:
        # Another consonant most often makes another word: injection, infection.
        return same > 0 and ({a[0], b[0]} <= set("aeiouy") or any_letter)
    return same > 0 and (a[1:] == b or a in (b[1:], b[1::-1] + b[2:]))


class SlipIndex:
    """Mends slips in a few thousand words with no scispaCy. A slip leaves one end as it was."""

    def __init__(self, words: Iterable[str], nouns: Container[str]) -> None:
        """In `nouns`, as in "carcinona", a wrong consonant is a slip too."""
        self._nouns, self._words = nouns, frozenset(words)
        self._index: dict[tuple[str, int], list[str]] = {}
        for word in sorted(self._words):
            for size in range(len(word) - 1, len(word) + 2) if _mendable(word[1:]) else ():
                for end in _ends(word):
                    self._index.setdefault((end, size), []).append(word)

    def meant(self, word: str) -> str | None:
        if len(word) < MIN_LENGTH:
            return None
        if (scanned := word.replace("rn", "m").translate(_MISREAD_DIGITS)) in self._words:
            return scanned if len(scanned) >= MIN_LENGTH else None
        ends = _ends(word) if word.isalpha() else ()
        alike = (known for end in ends for known in self._index.get((end, len(word)), ()))
        meant = [known for known in alike if is_slip(word, known, known in self._nouns)]
        # A word's last letters are the least often wrong.
        return min(meant, key=lambda known: _shared_start(known, word), default=None)


def _ends(word: str) -> tuple[str, str]:
    return word[:3], word[0] + word[-3:]
