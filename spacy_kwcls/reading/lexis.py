"""The numbers that stand for a word in the reader's kernels.

`word` numbers it as it is written, for cues and for rules that name it. `form` numbers its base
form, for names. `classes` has a bit for each of the lists in `words.tsv` that holds it.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..compiled import inner, kernel
from ..io.wordlists import rows_of
from ..text.stems import base_form
from ..text.words import spell

Array = np.ndarray
# Gives the known form for each of these that is a misspelling of one.
Mender = Callable[[Sequence[str]], dict[str, str]]

_NAMED: dict[str, int] = {}
_CLASSES: dict[str, int] = {}


def _words(listed: str) -> list[int]:
    return [_NAMED.setdefault(word, len(_NAMED)) for word in listed.split()]


def _bits(listed: str) -> list[int]:
    return [_CLASSES.setdefault(name, 1 << len(_CLASSES)) for name in listed.split()]


# The marks and words that the rules name. `ANY` is every word that no table has.
ANY, END, STOP, QUESTION, COMMA, COLON, SEMICOLON, OPEN, CLOSE = _words("_ $ . ? , : ; ( )")
OPEN_BOX, CLOSE_BOX, EMPTY_BOX, TICKED_BOX, BLANK = _words("[ ] \u2610 \u2612 ___")
SLASH, DASH, BULLET, QUOTE, ZERO, X = _words('/ - * " 0 x')
AND, BUT, CANNOT, FOR, FREE, HISTORY, MAY = _words("and but cannot for free history may")
NO, NOT, OF, TO, WHICH, WITH, WITHOUT = _words("no not of to which with without")
CALL, RETURN, S, STATUS, THE, THERE = _words("call return s status the there")
METHODS = tuple(_words("method methods methodology"))
_ALIKE = {
    ".": "!",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015",
    "*": "\u2022\u00b7\u25cf\u25aa>",
    "___": "_",
    '"': "'\u2018\u2019\u201c\u201d",
    "\u2610": "\u25a1",
    "\u2612": "\u2611\u2713\u2714\u25a0",
    "_": "$",
}
_MARKS = {other: mark for mark, others in _ALIKE.items() for other in others}

# `words.tsv` says what each class is. The last two are set from the concepts instead.
# There is room for no more than these 31.
DANGLING, MODIFIER, CONTINUING, SUBJECTLESS = _bits("dangling modifier continuing subjectless")
MEASURE, AFTER_MEASURE, ABBREVIATION, SKIPPED = _bits("measure after_measure abbreviation skipped")
VERB, OPENER, JOIN, EITHER, PREPOSITION = _bits("verb opener join either preposition")
EARLIER, ARTICLE, LEADS_ON, SIGN, SUSPICION = _bits("earlier article leads_on sign suspicion")
DENIES_PAST, RESUMES, NODE, PROCEDURE, PART = _bits("denies_past resumes node procedure part")
ANSWER, PAST, SO_FAR, BESIDE, REMNANT = _bits("answer past so_far beside remnant")
ATTRIBUTE, ANATOMY, DIAGNOSIS = _bits("attribute anatomy diagnosis")

# The forms of a word that no name has, and of a mark that may stand inside a name.
UNKNOWN, JOINER = -1, -2
_JOINERS = ("-", "/", '"')
_CACHE_ROWS = 1 << 18


class Lexis:
    """Number all words and forms first. `look_up` then keeps what it has worked out for a word."""

    def __init__(self, word_lists: bytes) -> None:
        self.words = dict(_NAMED)
        self.forms: dict[str, int] = {}
        self.mend: Mender | None = None
        self._classes: dict[str, int] = {}
        self._endings: list[tuple[str, int]] = []
        for row in rows_of(word_lists):
            bit = _CLASSES[row["class"]]
            for word in row["words"].split():
                if word.startswith("-"):
                    self._endings.append((word[1:], bit))
                else:
                    self._classes[word] = self._classes.get(word, 0) | bit
        self._any_ending = tuple(ending for ending, _ in self._endings)
        # Rows of (key ^ numbers, numbers), so that one half-written by another thread is a miss.
        self._cache = np.zeros((_CACHE_ROWS, 2), np.uint64)

    def number_words(self, words: Iterable[str]) -> list[int]:
        return [self.words.setdefault(word, len(self.words)) for word in words]

    def number_forms(self, forms: Iterable[str]) -> list[int]:
        return [self.forms.setdefault(form, len(self.forms)) for form in forms]

    def look_up(self, text: str, tokens: Array, keys: Array) -> None:
        """Fill in the tokens' `word`, `form` and `classes`."""
        missed = _look_up(tokens, keys, self._cache)
        if len(missed):
            new = dict(zip(keys[missed].tolist(), missed.tolist(), strict=True))
            firsts = list(new.values())
            places = zip(
                tokens["start"][firsts].tolist(), tokens["end"][firsts].tolist(), strict=True
            )
            found = dict(zip(new, self._numbers([text[a:b] for a, b in places]), strict=True))
            numbers = np.array([found[key] for key in keys[missed].tolist()], np.uint64)
            _learn(tokens, keys, missed, numbers, self._cache)

    def _numbers(self, written: list[str]) -> list[int]:
        words = list(map(plain_word, written))
        forms = list(map(base_form, words))
        mended = self.mend([f for f in forms if f not in self.forms]) if self.mend else {}
        numbers = []
        for word, form in zip(words, forms, strict=True):
            classes = self._classes.get(word, 0)
            if word.endswith(self._any_ending):
                classes |= next(bit for ending, bit in self._endings if word.endswith(ending))
            number = JOINER if word in _JOINERS else self.forms.get(mended.get(form, form), UNKNOWN)
            numbers.append(classes | self.words.get(word, ANY) << 31 | (number - JOINER) << 43)
        return numbers


@kernel
def _look_up(tokens: Array, keys: Array, cache: Array) -> Array:
    """Returns the tokens whose words the cache lacks."""
    missed, count = np.empty(len(tokens), np.int64), 0
    for i in range(len(tokens)):
        row = keys[i] % np.uint64(_CACHE_ROWS)
        numbers, missed[count] = cache[row, 1], i
        count += cache[row, 0] ^ numbers != keys[i]
        _unpack(tokens[i], np.int64(numbers))
    return missed[:count]


@kernel
def _learn(tokens: Array, keys: Array, missed: Array, numbers: Array, cache: Array) -> None:
    for i in range(len(missed)):
        key = keys[missed[i]]
        row = key % np.uint64(_CACHE_ROWS)
        cache[row, 0], cache[row, 1] = key ^ numbers[i], numbers[i]
        _unpack(tokens[missed[i]], np.int64(numbers[i]))


@inner
def _unpack(token: Any, numbers: int) -> None:
    token.classes, token.word = numbers & 0x7FFFFFFF, (numbers >> 31) & 0xFFF
    token.form = (numbers >> 43) + JOINER


@lru_cache(maxsize=1 << 16)
def plain_word(written: str) -> str:
    """A token as the tables spell it. Any word such as "isn't" or "can't" is "not"."""
    if not written[0].isalnum():
        return _MARKS.get(written[0], written[0])
    if written[-2:-1] in ("'", "\u2019"):
        return "not" if written[-1] in "tT" else spell(written[:-2])
    return spell(written)
