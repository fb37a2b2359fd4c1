"""What a word is: a run of letters or digits, without case or accents. Markup holds no words.

A word's key is a 64-bit hash of it, so that counting and look-up need no Python strings.
Saved pipelines hold words, never keys.
"""

import unicodedata
from functools import cache

import numpy as np

from ..compiled import kernel
from .markup import blank_markup

Array = np.ndarray

# Unicode's basic plane, which has the letters of every living script.
_CHARACTERS = 0x10000
EMPTY_KEY = np.uint64(0xCBF29CE484222325)


def locate_words(text: str) -> tuple[Array, Array]:
    """The keys of the words of `text`, and their (start, end) character offsets."""
    text = blank_markup(text)
    return scan_words(code_points(text), text.isascii())


def scan_words(characters: Array, is_ascii: bool) -> tuple[Array, Array]:
    """The same, for a text whose markup is blanked already."""
    return _scan(characters, *_folding(0x80 if is_ascii else _CHARACTERS))


def split_words(text: str) -> list[str]:
    text = blank_markup(text)
    return [spell(text[start:end]) for start, end in locate_words(text)[1].tolist()]


def has_words(text: str) -> bool:
    return any(map(_fold, blank_markup(text)))


def spell(word: str) -> str:
    """The plain form of a word as it stands in a text."""
    return word.lower() if word.isascii() else "".join(map(_fold, word))


def word_keys(text: str) -> Array:
    return locate_words(text)[0]


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@kernel
def extend_key(key: np.uint64, code: int) -> np.uint64:
    """One step of the FNV-1a hash, which starts at `EMPTY_KEY`."""
    return (key ^ np.uint64(code)) * np.uint64(0x100000001B3)


def _fold(character: str) -> str:
    if not character.isalnum() or ord(character) >= _CHARACTERS:
        return ""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))


@cache
def _folding(size: int) -> tuple[Array, Array]:
    """The plain forms of the first `size` characters, joined, and where each one starts."""
    forms = [_fold(chr(code)) for code in range(size)]
    letters = code_points("".join(forms))
    return letters, np.cumsum([0, *map(len, forms)])


@kernel
def _scan(characters: Array, letters: Array, offsets: Array) -> tuple[Array, Array]:
    keys = np.empty(len(characters) // 2 + 1, np.uint64)
    spans = np.empty((len(keys), 2), np.int32)
    count, start, key = 0, -1, EMPTY_KEY
    for i in range(len(characters) + 1):
        code = characters[i] if i < len(characters) else 0
        if code < len(offsets) - 1 and offsets[code] < offsets[code + 1]:
            if start < 0:
                start, key = i, EMPTY_KEY
            for letter in range(offsets[code], offsets[code + 1]):
                key = extend_key(key, letters[letter])
        # An accent may follow its letter, and a soft hyphen stand unseen within a word.
        elif start >= 0 and not (0x300 <= code < 0x370 or code == 0xAD):
            keys[count] = key ^ (key >> np.uint64(32))
            spans[count, 0], spans[count, 1] = start, i
            count, start = count + 1, -1
    return keys[:count].copy(), spans[:count]
