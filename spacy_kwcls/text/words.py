"""What a word is: a run of letters or digits, without case or accents. Markup holds no words.

A word's key is a 64-bit hash of it, so that counting and look-up need no Python strings.
Saved pipelines hold words, never keys.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import numpy as np

from ..compiled import inner, kernel
from .markup import blank_markup

Array = np.ndarray

# Unicode's basic plane, which has the letters of every living script.
_CHARACTERS = 0x10000
EMPTY_KEY = np.uint64(0xCBF29CE484222325)


@dataclass(slots=True)
class Words:
    """The words of some texts, found once for the network and the reader alike."""

    text: str
    """The texts with their markup blanked, and a line break between them."""
    characters: Array
    keys: Array
    spans: Array
    offsets: Array
    bounds: Array
    """Text i starts at character `offsets[i]`, and has `keys[bounds[i]:bounds[i + 1]]`."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, texts: slice) -> "Words":
        if texts.stop - texts.start == len(self):
            return self
        offsets, bounds = (x[texts.start : texts.stop + 1] for x in (self.offsets, self.bounds))
        own, words = slice(offsets[0], offsets[-1] - 1), slice(bounds[0], bounds[-1])
        found = self.keys[words], self.spans[words] - np.int32(offsets[0])
        places = offsets - offsets[0], bounds - bounds[0]
        return Words(self.text[own], self.characters[own], *found, *places)


def scan_texts(texts: Iterable[str]) -> Words:
    plain = list(map(blank_markup, texts))
    joined, offsets = "\n".join(plain), np.array([0, *accumulate(len(own) + 1 for own in plain)])
    characters = code_points(joined)
    keys, spans = _find_words(joined, characters)
    return Words(joined, characters, keys, spans, offsets, spans[:, 0].searchsorted(offsets))


def locate_words(text: str) -> tuple[Array, Array]:
    """The keys of the words of `text`, and their (start, end) character offsets."""
    text = blank_markup(text)
    return _find_words(text, code_points(text))


def split_words(text: str) -> list[str]:
    if text.isascii() and text.replace(" ", "").isalnum():  # As most names in the lexicon are.
        return text.lower().split()
    text = blank_markup(text)
    return [spell(text[start:end]) for start, end in locate_words(text)[1].tolist()]


def has_words(text: str) -> bool:
    # No markup starts with a letter.
    return any(map(_fold, text[:1])) or any(map(_fold, blank_markup(text)))


def spell(word: str) -> str:
    """The plain form of a word as it stands in a text."""
    return word.lower() if word.isascii() else "".join(map(_fold, word))


def word_keys(text: str) -> Array:
    return locate_words(text)[0]


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@inner
def extend_key(key: np.uint64, code: int) -> np.uint64:
    """One step of the FNV-1a hash, which starts at `EMPTY_KEY`."""
    return (key ^ np.uint64(code)) * np.uint64(0x100000001B3)


def _fold(character: str) -> str:
    if not character.isalnum() or ord(character) >= _CHARACTERS:
        return ""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))


def _find_words(text: str, characters: Array) -> tuple[Array, Array]:
    size = 0x80 if text.isascii() else 1 << int(characters.max()).bit_length()
    return _scan(characters, *_folded(min(size, _CHARACTERS)))


@cache
def _folded(size: int) -> tuple[Array, Array]:
    """The plain forms of the first `size` characters, joined, and where each one starts."""
    forms = [_fold(chr(code)) for code in range(size)]
    letters = code_points("".join(forms))
    return letters, np.cumsum([0, *map(len, forms)])


@kernel
def _scan(characters: Array, letters: Array, offsets: Array) -> tuple[Array, Array]:
    """Plain letters take no branch, which the processor would guess wrongly twice a word."""
    keys = np.empty(len(characters) // 2 + 2, np.uint64)
    spans = np.empty((len(keys), 2), np.int32)
    count, start, key, inside = 0, 0, EMPTY_KEY, False
    for i in range(len(characters) + 1):
        code = characters[i] if i < len(characters) else np.uint32(0)
        if code < 0x80:
            small = code | np.uint32(32)
            is_letter = bool((np.uint32(small - ord("a")) < 26) | (np.uint32(code - ord("0")) < 10))
            longer = extend_key(key, small)
        else:
            longer, is_letter = key, False
            if code < len(offsets) - 1:
                for letter in range(offsets[code], offsets[code + 1]):
                    longer, is_letter = extend_key(longer, letters[letter]), True
            # An accent may follow its letter, and a soft hyphen stand unseen within a word.
            is_letter |= bool(inside and (0x300 <= code < 0x370 or code == 0xAD))
        keys[count], spans[count, 0], spans[count, 1] = key ^ (key >> np.uint64(32)), start, i
        count += inside & (not is_letter)
        key, inside = (longer if is_letter else EMPTY_KEY), is_letter
        start = start if is_letter else i + 1
    return keys[:count].copy(), spans[:count]
