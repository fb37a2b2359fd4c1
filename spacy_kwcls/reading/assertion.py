"""Whether a clause affirms, negates or hedges each of its concepts and words.

negspacy finds the cues of our term set, `cues.tsv`. The rules of scope here then pick the one
cue that decides each unit, where NegEx would let any cue in the sentence negate it.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from negspacy.negation import Negex
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..io.tables import read_table
from ..terms.linking import Unit
from .splitting import word_set

AFFIRMED, NEGATED, UNCERTAIN = "affirmed", "negated", "uncertain"
FAMILY, REQUESTED = "family", "requested"
NOT_FOUND = (NEGATED, FAMILY, REQUESTED)

_END, _ANY = "$", "_"
# In words. It keeps the time linear in a report with no full stops.
_MAX_REACH = 60
_NUMBER_SIGN = re.compile(r"\. ?\d")
_MARKS = re.compile(r"[,:()?]|(?<=\w)-(?=free\b)", re.IGNORECASE)


# Left out before matching, so that "no change" also covers "no significant interval change".
_SKIPPED = word_set(
    "entirely completely totally fully definitely definitively confidently clearly reliably "
    "absolutely significant significantly substantial substantially appreciable appreciably "
    "interval definite currently again also well her his their maternal paternal"
)
_VERBS = word_set(
    "is are was were has have had shows show showed reveals revealed demonstrates demonstrated "
    "appears appear remains remain persists persist measures does did represents represent reflects"
)
# These open a new finding, and not the next item of a negated list.
_OPENERS = word_set(
    "a an the there this he she stable unchanged persistent multiple several numerous "
    "new large extensive history hx"
)
_JOINS = word_set("and or nor")
_PREPOSITIONS = word_set("in of at on within with involving")
_EARLIER = word_set("prior previous previously earlier before")
_LEADS_ON = word_set("of for out following include including")
_SIGNS = word_set("evidence finding findings feature features sign signs anything")
_FOR_SIGNS = _SIGNS | word_set("suspicious concerning worrisome positive typical specific criteria")


class Assertion(NamedTuple):
    status: str
    cue: tuple[int, int] | None = None
    """Character offsets."""


class _Cue(NamedTuple):
    start: int
    end: int
    status: str
    phrase: str


_UNDECIDED = Assertion(AFFIRMED)


def radiology_cues() -> list[list[str]]:
    """Each cue's status, whether it stands before or after what it decides, and its words."""
    rows = read_table(Path(__file__).with_name("cues.tsv"), ["status", "scope", "cue"])
    return [[cells["status"], cells["scope"], cells["cue"]] for _, cells in rows]


class Asserter:
    def __init__(self, cues: list[list[str]]) -> None:
        self.cues = cues
        self._status = {(scope, cue): status for status, scope, cue in cues}
        self._cue_words = {word for _, cue in self._status for word in cue.split()}
        # The scratch vocabulary holds cue words alone, so it never grows or sees a patient's name.
        self._nlp = Language()
        self._nlp.tokenizer = Tokenizer(self._nlp.vocab)  # It splits at spaces alone.
        termset = {
            "pseudo_negations": [],
            "preceding_negations": [c for kind, at, c in cues if at == "before" and kind != "stop"],
            "following_negations": [c for _, at, c in cues if at == "after"],
            "termination": [c for kind, _, c in cues if kind == "stop"],
        }
        self._negex = Negex(self._nlp, "negex", termset)

    def __reduce__(self) -> tuple[type, tuple[list[list[str]]]]:
        return Asserter, (self.cues,)

    def __call__(self, text: str, units: Sequence[Unit], start: int, end: int) -> list[Assertion]:
        """The assertion of each unit of the clause `text[start:end]`, then that at its end."""
        tokens = [
            (unit.start, unit.end, unit.words[0] if len(unit.words) == 1 else _ANY, i)
            for i, unit in enumerate(units)
        ]
        tokens += [(*mark.span(), mark[0], -1) for mark in _MARKS.finditer(text, start, end)]
        tokens = [*sorted(tokens), (end, end, _END, len(units))]
        kept = [
            token
            for token in tokens
            if token[2] not in _SKIPPED
            and not (token[2] == "no" and _NUMBER_SIGN.match(text, token[1]))
        ]
        words = _disambiguate([token[2] for token in kept])
        before, after, stops = self._find(words)
        assertions = [_UNDECIDED] * (len(units) + 1)
        if before or after:
            for token, cue in zip(kept, _decide(words, before, after, stops), strict=True):
                if cue and token[3] >= 0:
                    last = cue.end - 1 - (words[cue.end - 1] == _END)
                    assertions[token[3]] = Assertion(
                        cue.status, (kept[cue.start][0], kept[last][1])
                    )
        return assertions

    def _find(self, words: list[str]) -> tuple[list[_Cue], list[_Cue], set[int]]:
        """The cues that look forward, those that look back, and where scopes stop."""
        known = [word if word in self._cue_words else _ANY for word in words]
        preceding, following, stops = self._negex.process_negations(Doc(self._nlp.vocab, known))
        # Of overlapping cues the longest counts: "not excluded" is neither "not" nor "excluded".
        owner: dict[int, tuple[int, int]] = {}
        spans = {(start, end) for _, start, end in preceding + following}
        for start, end in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
            if not any(i in owner for i in range(start, end)):
                owner |= dict.fromkeys(range(start, end), (start, end))
        found: list[list[_Cue]] = []
        for scope, matches in (("before", preceding), ("after", following)):
            winners = [
                (a, b, " ".join(known[a:b])) for _, a, b in matches if owner.get(a) == (a, b)
            ]
            cues = (_Cue(a, b, self._status[scope, phrase], phrase) for a, b, phrase in winners)
            found.append([cue for cue in cues if cue.status != "ignored"])
        return found[0], found[1], {start for _, start, _ in stops}


def _disambiguate(words: list[str]) -> list[str]:
    """Reads "can't" as "can not", and the May of a date as no hedge."""
    for i, word in enumerate(words):
        if word == "t" and words[i - 1] in ("can", "couldn"):
            words[i] = "not"
        elif word == "may" and words[i + 1][0].isdigit():
            words[i] = _ANY
    return words


def _decide(
    words: list[str], before: list[_Cue], after: list[_Cue], stops: set[int]
) -> list[_Cue | None]:
    """The cue that decides each word."""
    hard, soft = _breaks(words)
    decided = _look_forward(words, before, stops | hard)
    reach = 0
    for cue in sorted(after):
        if cue.status == NEGATED and _of_the_past(cue, words):
            continue
        i, reach = cue.start - 1, max(reach, cue.start - _MAX_REACH)
        # Marks and verbs next to the cue belong to it: "Metastasis, which is not seen".
        while i >= reach and (words[i] in _VERBS or words[i] in (",", ":", "(", "but", "which")):
            i -= 1
        if words[i + 1] == "," and words[i + 2] in _VERBS and "," in words[reach:i]:
            # The subject stands before an aside: "The mass, which was 2 cm, is not seen".
            i -= words[reach:i][::-1].index(",") + 2
        while i >= reach and i not in hard and i not in soft and i not in stops:
            earlier = decided[i]
            if not earlier or earlier.status not in NOT_FOUND or cue.status == FAMILY:
                decided[i] = cue
            i -= 1
        reach = cue.end if cue.status != UNCERTAIN else reach
    return decided


def _of_the_past(cue: _Cue, words: list[str]) -> bool:
    """Whether it denies an earlier finding only: "metastases, not seen on the prior study"."""
    following = words[cue.end : cue.end + 4]
    if following[:1] in (["on"], ["in"], ["at"]):
        following = [word for word in following[1:] if word not in ("the", "a", "most", "recent")]
    return cue.phrase.startswith(("not", "was", "were")) and not _EARLIER.isdisjoint(following[:1])


def _look_forward(words: list[str], cues: list[_Cue], stops: set[int]) -> list[_Cue | None]:
    by_end = {cue.end: cue for cue in cues}
    decided: list[_Cue | None] = []
    current: _Cue | None = None
    outside: list[_Cue | None] = []
    for i, word in enumerate(words):
        if cue := by_end.get(i):
            current = cue if _takes_over(cue, current, words) else current
        if word == "(":
            outside.append(current)
        elif word == ")" and outside:
            current = outside.pop()
        elif i in stops and current and current.end < i and current.status != FAMILY:
            current = None
        elif (
            word == "for" and current and current.phrase == "not" and words[i - 1] not in _FOR_SIGNS
        ):
            current = None  # "Did not tolerate chemotherapy for lymphoma."
        decided.append(current)
    return decided


def _takes_over(cue: _Cue, current: _Cue | None, words: list[str]) -> bool:
    """Whether a later cue replaces the one in force."""
    if current is None or current.status not in NOT_FOUND:
        return True
    between = words[max(current.end, cue.start - 12) : cue.start]
    if current.status == FAMILY:
        return cue.phrase.startswith(("personal", "patient", "now", "presents"))
    if cue.status == AFFIRMED:
        # "No known cancer" is negated; "no spread of the known cancer" is not.
        return bool(between) and between[-1] not in ("or", "nor") and "history" not in between
    if cue.status == UNCERTAIN:
        # "No findings suspicious for cancer" is negated; "no fat, suspicious for cancer" is not.
        if between[-1:] == ["to"]:
            return False
        aside = current.phrase == "without" and bool(between) and _SIGNS.isdisjoint(between)
        return aside or between[-1:] in ([","], ["and"])
    return True


def _breaks(words: list[str]) -> tuple[set[int], set[int]]:
    """The commas, colons and "and"s that part two findings, and those that only may."""
    joints = [i for i, word in enumerate(words) if word in (",", ":", "and")]
    last_join = max((i for i, word in enumerate(words) if word in _JOINS), default=-1)
    last_or = max((i for i, word in enumerate(words) if word in ("or", "nor")), default=-1)
    hard, soft = set(), set()
    start, had_verb = 0, False
    for i, end in zip(joints, [*joints[1:], len(words) - 1], strict=False):
        had_verb = had_verb or not _VERBS.isdisjoint(words[start:i])
        start, following = i, words[i + 1 : end]
        if not following:
            continue
        described = len(following) > 3 and not _PREPOSITIONS.isdisjoint(following)
        if (
            (words[i] == ":" and words[i - 1] not in _LEADS_ON)
            or (had_verb and not _VERBS.isdisjoint(following))
            or (i > last_or and (following[0] in _OPENERS or following[0].isdigit()))
            or (words[i] == "," and i > last_join and described)
        ):
            hard.add(i)
            had_verb = False
        elif words[i] == "," and i > last_join:
            soft.add(i)
    return hard, soft
