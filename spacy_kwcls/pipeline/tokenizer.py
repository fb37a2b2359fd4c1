"""A tokenizer with one rule, several times faster than the English one."""

import re
import sys
import uuid
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.training import Example

from ..compiled import inner, kernel
from ..text.docs import remember_text
from ..text.words import EMPTY_KEY, code_points, extend_key
from .privacy import save_without_seen_words

Array = np.ndarray

_WORD_EDGES = re.compile(r"(?<=[^\W_])(?=[\W_])|(?<=[\W_])(?=[^\W_])")
_OTHER, _WORD, _SPACE = 0, 1, 2
_BLANK = ord(" ")


class WordTokenizer(Tokenizer):
    """Splits at spaces, and between letters or digits and anything else."""

    needs_doc = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Rows of (key ^ id, id), so that a row half-written by another thread reads as a miss.
        self._known = np.zeros((1 << 16, 2), np.uint64)
        self._zone_mark: str | None = None

    def __call__(self, string: str) -> Doc:
        return remember_text(
            self._split(string) if self._has_one_rule() else super().__call__(string), string
        )

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        # Reports have no gold tokens, and aligning them takes longer than classifying.
        return {}

    def _has_one_rule(self) -> bool:
        """False once a user has added rules, which only spaCy's own algorithm applies."""
        added = self.prefix_search, self.suffix_search, self.token_match, self.url_match, self.rules
        return not any(added) and getattr(self.infix_finditer, "__self__", None) == _WORD_EDGES

    def _split(self, text: str) -> Doc:
        ids, spaces = self.token_ids(text)
        return Doc(self.vocab, ids.tolist(), spaces.tolist())

    def token_ids(self, text: str) -> tuple[Array, Array]:
        """By the one rule: each token's id in the string store, and whether a space follows it."""
        self._follow_memory_zones()
        codes = code_points(text)
        kinds = _kinds(7 if text.isascii() else int(codes.max()).bit_length())
        ids, spaces, missed = _find_tokens(codes, kinds, self._known)
        if len(missed):
            add = self.vocab.strings.add
            found = [add(text[start:end]) for start, end in missed[:, :2].tolist()]
            _learn(missed, np.array(found, np.uint64), ids, self._known)
        return ids, spaces

    def _follow_memory_zones(self) -> None:
        """A zone's strings go when it ends. spaCy has no hook there, so we watch one of our own."""
        if self._zone_mark and self._zone_mark not in self.vocab.strings:
            self._known[:], self._zone_mark = 0, None
        if self.vocab.in_memory_zone and not self._zone_mark:
            mark = uuid.uuid4().hex
            self.vocab.strings.add(mark)
            self._zone_mark = mark


def create_tokenizer(nlp: Language) -> WordTokenizer:
    save_without_seen_words(nlp)
    return WordTokenizer(nlp.vocab, infix_finditer=_WORD_EDGES.finditer)


@cache
def _kinds(bits: int) -> Array:
    characters = map(chr, range(min(1 << bits, sys.maxunicode + 1)))
    kinds = [_WORD if c.isalnum() else _SPACE if c.isspace() else _OTHER for c in characters]
    return np.array(kinds, np.uint8)


@kernel
def _find_tokens(codes: Array, kinds: Array, known: Array) -> tuple[Array, Array, Array]:
    """Each token's string id and trailing space; and the start, end, number and key of new ones."""
    ids, spaces = np.empty(len(codes), np.uint64), np.empty(len(codes), np.bool_)
    missed = np.empty((len(codes), 4), np.uint64)
    count = misses = i = 0
    while i < len(codes):
        start, kind, key = i, kinds[codes[i]], EMPTY_KEY
        while i < len(codes) and kinds[codes[i]] == kind:
            key = extend_key(key, codes[i])
            i += 1
        row = _row(key, known)
        ids[count] = string_id = known[row, 1]
        if known[row, 0] ^ string_id != key:
            missed[misses, 0], missed[misses, 1] = start, i
            missed[misses, 2], missed[misses, 3] = count, key
            misses += 1
        spaces[count] = i < len(codes) and codes[i] == _BLANK
        i += spaces[count]
        count += 1
    return ids[:count], spaces[:count], missed[:misses]


@kernel
def _learn(missed: Array, found: Array, ids: Array, known: Array) -> None:
    for i in range(len(missed)):
        key, ids[missed[i, 2]] = missed[i, 3], found[i]
        row = _row(key, known)
        known[row, 0], known[row, 1] = key ^ found[i], found[i]


@inner
def _row(key: np.uint64, known: Array) -> np.uint64:
    return (key ^ (key >> np.uint64(32))) & np.uint64(len(known) - 1)
