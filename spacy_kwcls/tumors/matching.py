"""Finding tumour names: at each noun, every name that the words around it spell out."""

import numpy as np

from ..compiled import inner, kernel
from ..reading import lexis as w
from ..reading.phrases import NOTHING, find_phrases
from ..reading.statuses import NEGATED
from ..reading.tokens import MARK
from .names import GENERIC, HEAD, LINK, STOP, Atoms
from .tables import TYPE_FIELD, Row

Array = np.ndarray

# An atom in a text. Commas, brackets and "and" part its `segment`s. `word` counts what precedes it.
_FOUND = np.dtype(
    [
        *((name, np.int32) for name in ("atom", "flags", "first", "end", "text", "clause")),
        *((name, np.int32) for name in ("segment", "colons", "word")),
        *((name, np.bool_) for name in ("denied", "typed")),
    ],
    align=True,
)
MATCH = np.dtype(
    [
        # A bit for each atom in it, by its place around the head.
        ("atoms", np.int64),
        *((name, np.int32) for name in ("name", "place", "text", "head")),
        # The tokens that it spans, those that belong to its head, and the other words within it.
        *((name, np.int32) for name in ("first", "end", "low", "high", "gap")),
        # Whether "adenocarcinoma" has stood in for "carcinoma", or the like.
        ("implied", np.bool_),
    ],
    align=True,
)
_REACH, _MAX_GAP, _MAX_GENERIC_GAP = 12, 6, 2
# A head has at most this many atoms on each side, so that `MATCH["atoms"]` can hold them.
_SIDE = 20
_MATCHES_A_HEAD = 12


def find_names(tokens: Array, bounds: Array, atoms: Atoms, names: Array) -> Array:
    """The matches, in the order of their heads."""
    phrases = find_phrases(tokens, *atoms.phrases, False)
    found = _spell_out(tokens, bounds, phrases, atoms.spellings, atoms.flags)
    return _match(found, names, atoms.also, atoms.keyed, atoms.bounds)


@kernel
def _spell_out(
    tokens: Array, bounds: Array, phrases: Array, spellings: Array, flags: Array
) -> Array:
    found = np.empty(len(phrases) * spellings.shape[1], _FOUND)
    count = text = segment = colons = word = reached = 0
    for phrase in range(len(phrases)):
        first, end = phrases[phrase, 0], phrases[phrase, 1]
        for i in range(reached, first):
            segment += tokens[i].word in (w.COMMA, w.OPEN, w.CLOSE, w.COLON)
            colons += tokens[i].word == w.COLON
            word += tokens[i].shape != MARK
        while bounds[text + 1] <= first:
            text += 1
        token, reached = tokens[first], end
        segment += token.word in (w.AND, w.WITH) or token.classes & w.EITHER != 0
        for place in range(spellings.shape[1]):
            atom = spellings[phrases[phrase, 2], place]
            if atom != NOTHING:
                own = found[count]
                own.atom, own.flags, own.first, own.end = atom, flags[atom], first, end
                own.text, own.clause, own.segment, own.colons = text, token.clause, segment, colons
                own.word, own.denied, own.typed = (
                    word,
                    token.status >= NEGATED,
                    token.field == TYPE_FIELD,
                )
                count, word = count + 1, word + (not flags[atom] & LINK)
    return found[:count]


@inner
def _names_tumor(atom: np.void) -> bool:
    return atom["flags"] & (HEAD | GENERIC) == HEAD


@inner
def _within_reach(found: Array, head: int, i: int) -> bool:
    if not (0 <= i < len(found) and abs(i - head) <= _SIDE) or found[i].flags & STOP:
        return False
    near = found[i].clause == found[head].clause and abs(found[i].word - found[head].word) <= _REACH
    return near and (i > head or found[i].colons == found[head].colons)


@inner
def _stretch(found: Array, head: int, step: int) -> tuple[int, int]:
    """The last atom in one direction that belongs to `head`, and the last within its reach."""
    i, other = head, NOTHING
    while _within_reach(found, head, i + step):
        i += step
        other = i if other == NOTHING and _names_tumor(found[i]) else other
    if other == NOTHING:
        return i, i
    # Between two nouns, a word belongs to the later one unless a comma or the like follows it.
    later, own = max(head, other), head
    while own + step != other and (found[own + step].segment == found[later].segment) == (step < 0):
        own += step
    return own, i


@inner
def _answer(found: Array, head: int) -> tuple[int, int]:
    """The atoms of a "Histologic type:" that follows `head`, and has no noun of its own."""
    start = head + 1
    while start < len(found) and start < head + 3 * _SIDE and found[start].text == found[head].text:
        if _names_tumor(found[start]):
            break
        if found[start].typed and found[start].clause != found[head].clause:
            end = start
            while end < len(found) and end < start + _SIDE and found[end].typed:
                if _names_tumor(found[end]) and not found[end].denied:
                    return start, start
                end += 1
            return start, end
        start += 1
    return start, start


@kernel
def _match(found: Array, names: Array, also: Array, keyed: Array, bounds: Array) -> Array:
    heads = count = 0
    for head in range(len(found)):
        heads += found[head].flags & HEAD
    matches, nearby = np.empty(heads * _MATCHES_A_HEAD, MATCH), np.empty(3 * _SIDE + 1, np.int32)
    # For each atom, its nearest place among the words of the head in hand, and among all in reach.
    places = np.full((2, len(also)), NOTHING, np.int32)
    for head in range(len(found)):
        if found[head].flags & HEAD:
            room = matches[count : count + _MATCHES_A_HEAD]
            count += _match_head(found, head, names, also, keyed, bounds, nearby, places, room)
    return matches[:count]


@inner
def _match_head(
    found: Array,
    head: int,
    names: Array,
    also: Array,
    keyed: Array,
    bounds: Array,
    nearby: Array,
    places: Array,
    matches: Array,
) -> int:
    (low, lowest), (high, highest) = _stretch(found, head, -1), _stretch(found, head, 1)
    start, end = _answer(found, head) if _names_tumor(found[head]) else (0, 0)
    size = count = 0
    for i in range(lowest, highest + 1 + end - start):
        place = i if i <= highest else start + i - highest - 1
        if found[place].denied == found[head].denied:
            nearby[size], size = place, size + 1
            for atom in (found[place].atom, also[found[place].atom]):
                for row in range(0 if low <= i <= high or i > highest else 1, 2 * (atom >= 0)):
                    held = places[row, atom]
                    if held == NOTHING or abs(place - head) < abs(held - head):
                        places[row, atom] = place
    for i in range(size):
        for atom in (found[nearby[i]].atom, also[found[nearby[i]].atom]):
            if atom == NOTHING or places[1, atom] != nearby[i]:
                continue
            for key in range(bounds[atom], bounds[atom + 1]):
                name = names[keyed[key]]
                own = places[int(name.heads > 1)]
                if count < len(matches) and _fits(found, head, name, own, matches[count]):
                    match = matches[count]
                    match.name, count = keyed[key], count + 1
                    match.low = min(found[low - 1].end if low else 0, match.first)
                    following = found[high + 1].first if high + 1 < len(found) else 1 << 30
                    match.high = max(following, match.end)
    for i in range(size):
        for atom in (found[nearby[i]].atom, also[found[nearby[i]].atom]):
            places[0, atom] = places[1, atom] = NOTHING
    return count


@inner
def _fits(found: Array, head: int, name: np.void, places: Array, match: np.void) -> bool:
    """Whether all the name's atoms have `places`, with few other words among them."""
    if places[name["head"]] != head:
        return False
    first = last = head
    atoms, used, implied = 0, 0, False
    for i in range(name["size"]):
        place = places[name["atoms"][i]]
        if place == NOTHING:
            return False
        implied |= found[place].atom != name["atoms"][i]
        if found[place].clause == found[head].clause and abs(place - head) <= _SIDE:
            first, last, used = (
                min(first, place),
                max(last, place),
                used + (not found[place].flags & LINK),
            )
            atoms |= 1 << (place - head + _SIDE)
        else:
            atoms |= 1 << (2 * _SIDE + 1 + place % _SIDE)
    gap = max(found[last].word - found[first].word + 1 - used, 0)
    if gap > (_MAX_GAP if _names_tumor(found[head]) else _MAX_GENERIC_GAP):
        return False
    if implied and (name["size"] == 1 or not name["own"]):
        return False
    match["atoms"], match["place"], match["text"], match["gap"] = atoms, head, found[head].text, gap
    match["head"], match["first"], match["end"] = (
        found[head].first,
        found[first].first,
        found[last].end,
    )
    match["implied"] = implied
    return True


@inner
def may_overlap(own: Row, other: Row) -> bool:
    return abs(own.place - other.place) <= _SIDE


@inner
def is_within(own: Row, other: Row, if_equal: bool) -> bool:
    """Whether a match's atoms are all among those of another."""
    shift, theirs = own.place - other.place, other.atoms
    if shift:
        theirs &= (1 << (2 * _SIDE + 1)) - 1  # Those in its own clause.
        theirs = theirs >> shift if shift > 0 else theirs << -shift
    return own.atoms & theirs == own.atoms and (own.atoms != theirs or if_equal)
