"""The words that negate or hedge a mention, and finding them in a clause."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from negspacy.termsets import termset

from ..compiled import inner
from ..io.wordlists import LIST, packaged, rows_of
from .lexis import Lexis
from .phrases import NOTHING, build_phrases, follow
from .statuses import ASSERTIONS, WITHDRAWN

Array = np.ndarray

# What a cue can be, beside an assertion.
NOW, IGNORED = len(ASSERTIONS), len(ASSERTIONS) + 1
_KINDS = {name: ASSERTIONS.index(name) for name in ASSERTIONS}
_KINDS |= {"withdrawn": WITHDRAWN, "now": NOW, "ignored": IGNORED}
_BEFORE, _AFTER, _STOPS = range(3)


def default_cues() -> list[list[str]]:
    """Each cue's status, whether it stands before or after what it decides, and its words.

    They are those of `cues.tsv`, and what negspacy's clinical term set has besides.
    """
    (table,) = packaged("reading/cues.tsv").values()
    cues = [[r["status"], r["scope"], c] for r in rows_of(table) for c in r["cues"].split(LIST)]
    ours, theirs = [f" {cue} " for _, _, cue in cues], termset("en_clinical").get_patterns()
    for status, kind in (("negated", "preceding_negations"), ("stop", "termination")):
        for cue in theirs[kind]:
            if cue.replace(" ", "").isalpha() and not any(own in f" {cue} " for own in ours):
                cues.append([status, "before", cue])
    return [cue for cue in cues if cue[0] != "unused"]


class CueTable(NamedTuple):
    edges: Array
    values: Array
    roles: Array
    """For each phrase, its status before a mention and after one, and whether it stops a cue."""


def build_cues(cues: Sequence[Sequence[str]], lexis: Lexis) -> tuple[CueTable, list[str]]:
    """The table, and the phrases that its values number."""
    phrases = {phrase: i for i, phrase in enumerate(dict.fromkeys(cue for _, _, cue in cues))}
    roles = np.full((len(phrases), 3), NOTHING, np.int32)
    for status, scope, cue in cues:
        role = _STOPS if status == "stop" else _BEFORE if scope == "before" else _AFTER
        roles[phrases[cue], role] = _KINDS.get(status, 0)
    tree = build_phrases((lexis.number_words(phrase.split()), i) for phrase, i in phrases.items())
    return CueTable(*tree, roles), list(phrases)


@inner
def find_cues(words: Array, edges: Array, values: Array, roles: Array) -> bool:
    """Note in a clause's `words` where cues start, end and stop. Returns whether any starts.

    Of overlapping cues the longest counts: "not excluded" is neither "not" nor "excluded".
    """
    most = 0
    for i in range(len(words)):
        first, node = words[i], 0
        for j in range(i, len(words)):
            node = follow(edges, node, words[j].word) if words[j].word else NOTHING
            if node == NOTHING:
                break
            cue = values[node]
            if cue != NOTHING:
                first.stops |= roles[cue, _STOPS] != NOTHING
                if max(roles[cue, _BEFORE], roles[cue, _AFTER]) != NOTHING:
                    first.sizes |= 1 << (j + 1 - i)
                    most = max(most, j + 1 - i)
    for size in range(most, 0, -1):
        for i in range(len(words)):
            # A longer cue that overlaps this one has taken its first word or its last.
            if words[i].sizes >> size & 1 and not (words[i].taken or words[i + size - 1].taken):
                node = 0
                for j in range(i, i + size):
                    node, words[j].taken = follow(edges, node, words[j].word), True
                first, cue = words[i], values[node]
                first.cue, first.cue_end = cue, i + size
                first.before, first.after = roles[cue, _BEFORE], roles[cue, _AFTER]
    return most > 0
