"""What a word is: a run of letters or digits, without case or accents.

A word's key is a 64-bit hash of it, so that counting and look-up need no Python strings.
Saved pipelines hold words, never keys.
"""

import unicodedata
from functools import cache

import numpy as np
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc

from ..compiled import kernel

Array = np.ndarray
Text = str | Doc

# Unicode's basic plane, which has the letters of every living script.
_CHARACTERS = 0x10000
_FNV_OFFSET = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_NO_WORD, _IRREGULAR, _UNSEEN = np.uint64(0), np.uint64(1), np.uint64(2)
# Rows of (token ^ key, key), so that a row half-written by another thread reads as a miss.
_TOKEN_MEMO = np.zeros((1 << 18, 2), np.uint64)


def locate_words(text: str) -> tuple[Array, Array]:
    """The keys of the words of `text`, and their (start, end) character offsets."""
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    return _scan(characters, *_folding(0x80 if text.isascii() else _CHARACTERS))


def split_words(text: str) -> list[str]:
    return [spell(text[start:end]) for start, end in locate_words(text)[1].tolist()]


def has_words(text: str) -> bool:
    return any(map(_fold, text))


def spell(word: str) -> str:
    """The plain form of a word as it stands in a text."""
    return word.lower() if word.isascii() else "".join(map(_fold, word))


def word_keys(text: Text) -> Array:
    """The keys of the words of a string or a `Doc`, however that was tokenised."""
    if isinstance(text, str):
        return locate_words(text)[0]
    tokens = text.to_array([ORTH, SPACY])
    keys, unseen = _recall(tokens, _TOKEN_MEMO)
    if len(unseen):
        strings = [text.vocab.strings[token] for token in tokens[unseen, 0].tolist()]
        lengths = np.array(list(map(len, strings)))
        _learn(*locate_words(" ".join(strings)), lengths, unseen, tokens, keys, _TOKEN_MEMO)
    count = _keep_words(keys, tokens)
    # `Doc.text` is slow, so it serves only where the tokens are not whole words.
    return keys[:count] if count >= 0 else word_keys(text.text)


def _fold(character: str) -> str:
    if not character.isalnum() or ord(character) >= _CHARACTERS:
        return ""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))


@cache
def _folding(size: int) -> tuple[Array, Array]:
    """The plain forms of the first `size` characters, joined, and where each one starts."""
    forms = [_fold(chr(code)) for code in range(size)]
    letters = np.frombuffer("".join(forms).encode("utf-32-le"), np.uint32)
    return letters, np.cumsum([0, *map(len, forms)])


@kernel
def _scan(characters: Array, letters: Array, offsets: Array) -> tuple[Array, Array]:
    keys = np.empty(len(characters) // 2 + 1, np.uint64)
    spans = np.empty((len(keys), 2), np.int32)
    count, start, key = 0, -1, _FNV_OFFSET
    for i in range(len(characters) + 1):
        code = characters[i] if i < len(characters) else 0
        if code < len(offsets) - 1 and offsets[code] < offsets[code + 1]:
            if start < 0:
                start, key = i, _FNV_OFFSET
            for letter in range(offsets[code], offsets[code + 1]):
                key = (key ^ np.uint64(letters[letter])) * _FNV_PRIME
        elif start >= 0:
            keys[count] = key ^ (key >> np.uint64(32))
            spans[count, 0], spans[count, 1] = start, i
            count, start = count + 1, -1
    return keys[:count].copy(), spans[:count]


@kernel
def _recall(tokens: Array, memo: Array) -> tuple[Array, Array]:
    keys = np.empty(len(tokens), np.uint64)
    for i in range(len(tokens)):
        row = tokens[i, 0] & np.uint64(len(memo) - 1)
        key = memo[row, 1]
        keys[i] = key if memo[row, 0] ^ key == tokens[i, 0] else _UNSEEN
    return keys, np.flatnonzero(keys == _UNSEEN)


@kernel
def _learn(
    found: Array,
    spans: Array,
    lengths: Array,
    unseen: Array,
    tokens: Array,
    keys: Array,
    memo: Array,
) -> None:
    """Fill in the `unseen` tokens' keys from the words `found` in them, joined by spaces."""
    word, start = 0, 0
    for i, length in zip(unseen, lengths):  # noqa: B905
        key = _NO_WORD
        while word < len(found) and spans[word, 0] < start + length:
            key = found[word] if spans[word, 1] - spans[word, 0] == length else _IRREGULAR
            word += 1
        keys[i] = key
        row = tokens[i, 0] & np.uint64(len(memo) - 1)
        memo[row, 0], memo[row, 1] = tokens[i, 0] ^ key, key
        start += length + 1


@kernel
def _keep_words(keys: Array, tokens: Array) -> int:
    """Move the words' keys to the front and count them; -1 if tokens and words disagree."""
    count, inside_word = 0, False
    for i in range(len(keys)):
        key = keys[i]
        is_word = key != _NO_WORD
        if key == _IRREGULAR or (is_word and inside_word):
            return -1
        keys[count] = key
        count += is_word
        inside_word = is_word and not tokens[i, 1]
    return count
