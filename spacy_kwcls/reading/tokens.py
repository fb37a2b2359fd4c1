"""Texts as one table of tokens, words and marks alike, whose columns each step of reading fills in.

The steps are Numba kernels, so a word is known by numbers: see `lexis.py`.
"""

import numpy as np

from ..compiled import inner, kernel
from ..text.words import extend_key

Array = np.ndarray

TOKEN = np.dtype(
    [
        # Where it stands: offsets into the joined texts, and how far into its line it starts.
        *((name, np.int32) for name in ("start", "end", "column")),
        # What it is, by `Lexis`.
        *((name, np.int32) for name in ("word", "form", "classes")),
        # The concept's name that starts here, its clause and its specimen part; or -1.
        *((name, np.int32) for name in ("name", "clause", "part")),
        # The cue that decides its assertion, or -1, and the offsets of what decides it.
        *((name, np.int32) for name in ("cue", "cue_start", "cue_end")),
        *((name, np.uint8) for name in ("shape", "gap", "section", "field", "status")),
        # Whether a clause may start here, a name goes on here, and it is in a specimen's heading,
        # or in an item of a list.
        *((name, np.bool_) for name in ("cut", "continues", "header", "listed")),
    ],
    align=True,
)

# Shapes. A single capital is `UPPER`, and a word that starts with a digit a `NUMBER`.
MARK, LOWER, TITLE, UPPER, NUMBER = range(5)
# What lies between a token and the one before it.
TIGHT, SPACE, LINE, BLANK_LINE = range(4)


@kernel
def find_tokens(characters: Array, word_keys: Array, spans: Array) -> tuple[Array, Array]:
    """The words that were found, and the marks between them; and each token's key."""
    room = len(characters)
    for word in range(len(spans)):
        room -= spans[word, 1] - spans[word, 0] - 1
    tokens, keys = np.empty(room, TOKEN), np.empty(room, np.uint64)
    count = word = line_start = position = 0
    gap = BLANK_LINE
    while position < len(characters):
        start, code = position, characters[position]
        position += 1
        if word < len(spans) and spans[word, 0] == start:
            key, position = word_keys[word], spans[word, 1]
            shape = _shape(characters, start, position)
            word += 1
            if word < len(spans) and spans[word, 1] == position + 2 == spans[word, 0] + 1:
                # The ending of "isn't" belongs to the word, and that of "Paget's" is dropped.
                letter = characters[position + 1] | 32
                if characters[position] in (0x27, 0x2019) and letter in (ord("s"), ord("t")):
                    key = extend_key(key, letter) if letter == ord("t") else key
                    position, word = position + 2, word + 1
        elif code == 13 and position < len(characters) and characters[position] == 10:
            continue
        elif 10 <= code <= 13 or code in (0x85, 0x2028, 0x2029):
            gap, line_start = (BLANK_LINE if gap >= LINE else LINE), position
            continue
        elif code <= 32 or code in (0xA0, 0x202F, 0x3000, 0xFEFF) or 0x2000 <= code <= 0x200F:
            gap = max(gap, SPACE)
            continue
        else:
            key, shape = np.uint64(code), MARK
            while position < len(characters) and characters[position] == code and code in _RUNS:
                position += 1
        token, keys[count] = tokens[count], key
        token.start, token.end, token.column = start, position, start - line_start
        token.shape, token.gap = shape, gap
        token.name = token.clause = token.part = token.cue = token.cue_start = token.cue_end = -1
        token.section = token.field = token.status = 0
        token.cut = token.continues = token.header = token.listed = False
        count, gap = count + 1, TIGHT
    return tokens[:count], keys[:count]


# A run of one of these marks is one token.
_RUNS = tuple(map(ord, "_-*=.#"))


@inner
def _shape(characters: Array, start: int, end: int) -> int:
    if ord("0") <= characters[start] <= ord("9"):
        return NUMBER
    if not ord("A") <= characters[start] <= ord("Z"):
        return LOWER
    for i in range(start + 1, end):
        if ord("a") <= characters[i] <= ord("z"):
            return TITLE
    return UPPER


@inner
def length(token: np.void) -> int:
    return token["end"] - token["start"]


@inner
def next_cut(tokens: Array, i: int) -> int:
    """Where the piece of text that holds token `i` ends."""
    i += 1
    while i < len(tokens) and not tokens[i].cut:
        i += 1
    return i
