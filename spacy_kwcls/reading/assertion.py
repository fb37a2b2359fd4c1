"""Whether a clause affirms, negates or hedges each of its mentions and words.

These rules of scope pick the one cue that decides each, where NegEx would let any cue in the
sentence negate it.
"""

from typing import Any

import numpy as np

from ..compiled import inner
from . import lexis as w
from .cues import IGNORED, NOW, find_cues
from .phrases import NOTHING
from .statuses import (
    AFFIRMED,
    FAMILY,
    HISTORICAL,
    HYPOTHETICAL,
    NEGATED,
    UNCERTAIN,
    UNLIKELY,
    WITHDRAWN,
)
from .tokens import MARK, NUMBER, TIGHT

Array = np.ndarray

# A clause as cues see it: a name of several words is one word, and most marks are left out.
CUED_WORD = np.dtype(
    [
        *((name, np.int32) for name in ("word", "classes", "first_token", "end_token")),
        # The cue that starts here, and its status as one before a mention and as one after.
        *((name, np.int32) for name in ("sizes", "cue", "cue_end", "before", "after")),
        # Where the cue that decides this word starts, and what it makes of it.
        *((name, np.int32) for name in ("decider", "status", "outside")),
        *((name, np.bool_) for name in ("number", "taken", "stops", "hard", "soft")),
    ],
    align=True,
)
# In words. It keeps the time linear in a report with no full stops.
_MAX_REACH = 60
_NEAR = 12


@inner
def mark_assertions(
    tokens: Array, edges: Array, values: Array, roles: Array, room: Array, leader: Any
) -> None:
    """Set the `status` and the cue of the tokens that their section or box has not decided.

    `room` is for a clause's words, and `leader` is a spare token.
    """
    start, lead_in = 0, False
    while start < len(tokens):
        end = start + 1
        if tokens[start].clause != NOTHING:
            while end < len(tokens) and tokens[end].clause == tokens[start].clause:
                end += 1
            words = room[: _gather(tokens, start, end, room)]
            if find_cues(words, edges, values, roles) | _find_zero_counts(words, tokens):
                _mark_breaks(words)
                _look_forward(words)
                _look_back(words)
                _answer_questions(words, tokens)
                for i in range(len(words) - 1):
                    for j in range(words[i].first_token, words[i].end_token):
                        _copy_decision(words, i, tokens, tokens[j])
            if lead_in and tokens[start].listed:
                for j in range(start, end):
                    if tokens[j].cue_start == NOTHING:
                        tokens[j].status, tokens[j].cue = leader.status, leader.cue
                        tokens[j].cue_start, tokens[j].cue_end = leader.cue_start, leader.cue_end
            else:
                # As in "No evidence of:" above a list.
                lead_in = tokens[end - 1].word == w.COLON and words[-1].decider != NOTHING
                leader.cue_start = NOTHING
                _copy_decision(words, len(words) - 1, tokens, leader)
        start = end


@inner
def _gather(tokens: Array, start: int, end: int, words: Array) -> int:
    """Fill in `words` from a clause's tokens, with `END` last, and return how many they are."""
    count = 0
    for i in range(start, end + 1):
        token, word, classes = tokens[min(i, end - 1)], w.END, 0
        if i < end:
            after = tokens[min(i + 1, end - 1)]
            word, classes = token.word, token.classes
            if token.continues:
                words[count - 1].end_token = i + 1
                continue
            if i + 1 < end and after.continues:
                word, classes = w.ANY, classes & (w.NODE | w.ATTRIBUTE | w.DIAGNOSIS | w.ANATOMY)
            elif word == w.DASH and not (token.gap == TIGHT and after.word == w.FREE):
                if not (token.gap and after.gap):
                    continue
                word = w.COLON
            elif (
                (token.shape == MARK and word not in _KEPT_MARKS)
                or classes & w.SKIPPED
                or (word == w.NO and _is_number_sign(tokens, i, end))
            ):
                continue
            elif word == w.MAY and after.shape == NUMBER:
                word = w.ANY
        own = words[count]
        own.word, own.classes, own.first_token, own.end_token = word, classes, i, i + 1
        own.cue = own.before = own.after = own.decider = NOTHING
        own.number, own.sizes = i < end and token.shape == NUMBER, 0
        own.taken = own.stops = own.hard = own.soft = False
        count += 1
    return count


_KEPT_MARKS = (w.COMMA, w.COLON, w.OPEN, w.CLOSE, w.QUESTION, w.DASH)


@inner
def _is_number_sign(tokens: Array, i: int, end: int) -> bool:
    return i + 2 < end and tokens[i + 1].word == w.STOP and tokens[i + 2].shape == NUMBER


@inner
def _copy_decision(words: Array, i: int, tokens: Array, token: np.void) -> None:
    # A heading of past history gives way to any cue but one that affirms.
    yields = token["status"] == HISTORICAL and words[i].status > AFFIRMED
    if words[i].decider != NOTHING and (token["cue_start"] == NOTHING or yields):
        cue = words[words[i].decider]
        last = words[cue.cue_end - 1 - (words[cue.cue_end - 1].word == w.END)]
        token["status"], token["cue"] = words[i].status, cue.cue
        # The colon of ": negative" is part of the pattern, but no word of the cue.
        first = words[words[i].decider + (cue.word == w.COLON)]
        token["cue_start"] = tokens[first.first_token].start
        token["cue_end"] = tokens[last.end_token - 1].end


@inner
def _find_zero_counts(words: Array, tokens: Array) -> bool:
    """Make a cue of "0/12" or "0 of 12" where it counts nodes. Returns whether there is any."""
    found = False
    for i in range(len(words) - 2):
        zero = words[i]
        if zero.word != w.ZERO or zero.taken:
            continue
        total = i + 1 + (words[i + 1].word == w.OF)
        slash = tokens[zero.end_token].word == w.SLASH
        decimal = zero.first_token > 0 and tokens[zero.first_token - 1].word == w.STOP
        if not (words[total].number and (slash or total > i + 1)) or (
            decimal and not tokens[zero.first_token].gap
        ):
            continue
        # "0/12 nodes positive for carcinoma", or "Nodes with metastasis (0/12)".
        ahead = behind = False
        for j in range(total + 1, min(total + 5, len(words))):
            ahead |= words[j].classes & (w.NODE | w.SUSPICION) != 0
        for j in range(i - 1, max(i - _NEAR, -1), -1):
            if words[j].word == w.COMMA:
                break
            if words[j].classes & w.NODE:
                behind = words[j].stops = True
                break
        behind |= ahead and i > 0 and words[i - 1].classes & w.PREPOSITION != 0
        zero.cue_end, found = total + 1, True
        zero.before, zero.after = (NEGATED if ahead else NOTHING), (NEGATED if behind else NOTHING)
    return found


@inner
def _has(words: Array, start: int, end: int, classes: int) -> bool:
    for i in range(start, end):  # noqa: SIM110
        if words[i].classes & classes:
            return True
    return False


@inner
def _has_word(words: Array, start: int, end: int, word: int) -> bool:
    for i in range(start, end):  # noqa: SIM110
        if words[i].word == word:
            return True
    return False


@inner
def _mark_breaks(words: Array) -> None:
    """The commas, colons and "and"s that part two findings are `hard`; those that may, `soft`."""
    last_join = last_or = -1
    for i in range(len(words)):
        last_join = i if words[i].classes & w.JOIN else last_join
        last_or = i if words[i].classes & w.EITHER else last_or
    start, had_verb = 0, False
    for i in range(len(words) - 1):
        joint = words[i]
        if joint.word not in (w.COMMA, w.COLON, w.AND):
            continue
        end = i + 1
        while words[end].word not in (w.COMMA, w.COLON, w.AND, w.END):
            end += 1
        alone = words[start].word != w.COMMA and words[end].word == w.END
        had_verb, start = had_verb or _has(words, start, i, w.VERB), i
        if end == i + 1:
            continue
        ends_list = joint.word == w.COMMA and i > last_join
        joint.hard = (
            (joint.word == w.COLON and not words[max(i - 1, 0)].classes & w.LEADS_ON)
            or (had_verb and _has(words, i + 1, end, w.VERB))
            or (i > last_or and (words[i + 1].classes & w.OPENER != 0 or words[i + 1].number))
            or (ends_list and end - i > 4 and _has(words, i + 1, end, w.PREPOSITION))
            or (
                ends_list
                and _has(words, i + 1, end, w.DIAGNOSIS)
                and (
                    _has(words, i + 1, end, w.VERB | w.SO_FAR)
                    # Two items with no "or" are seldom a list: "No primary, liver metastases".
                    or (alone and _has(words, i + 1, end, w.ANATOMY))
                )
            )
        )
        joint.soft, had_verb = ends_list and not joint.hard, had_verb and not joint.hard


@inner
def _look_forward(words: Array) -> None:
    current = waiting = opened = NOTHING
    for i in range(len(words)):
        word = words[i]
        if waiting != NOTHING and words[waiting].cue_end == i:
            if words[waiting].before != NOW:
                current = waiting if _takes_over(words, waiting, current) else current
            elif current != NOTHING and words[current].before == HISTORICAL:
                current = NOTHING
        if word.before not in (NOTHING, IGNORED):
            waiting = i
        if word.word == w.OPEN:
            # What was in force before a bracket holds again after it.
            word.outside, opened = opened, i
        elif word.word == w.CLOSE and opened != NOTHING:
            current, opened = words[opened].decider, words[opened].outside
        elif current != NOTHING:
            cue = words[current]
            stops = word.stops or word.hard or (word.soft and cue.before == HISTORICAL)
            # "Status post surgery with a metastasis"; and the long list after "Call for".
            stops |= cue.word in (w.STATUS, w.S) and word.word in (w.WITH, w.COMMA)
            stops &= word.stops or cue.word not in (w.CALL, w.RETURN)
            # "Did not tolerate the drugs for lymphoma."
            purpose = word.word == w.FOR and cue.word == w.NOT and cue.cue_end == current + 1
            purpose &= not words[i - 1].classes & (w.SIGN | w.SUSPICION)
            if (
                purpose
                or _presupposes(words, i, cue)
                or (stops and cue.cue_end < i and cue.before != FAMILY)
            ):
                current = NOTHING
        word.decider, word.status = current, words[current].before


@inner
def _presupposes(words: Array, i: int, cue: np.void) -> bool:
    """Whether a denial ends at word `i`, as it does at "the" in "no invasion by the carcinoma"."""
    if words[i].word != w.THE or cue["before"] != NEGATED or i < cue["cue_end"] + 2:
        return False
    if not words[i - 1].classes & w.BESIDE or words[i - 2].classes & (w.SIGN | w.REMNANT):
        return False
    for j in range(i + 1, min(i + 6, len(words) - 1)):
        if words[j].classes & w.DIAGNOSIS:
            return not words[j + 1].classes & (w.REMNANT | w.PROCEDURE)
        if words[j].classes & (w.BESIDE | w.JOIN | w.VERB | w.EARLIER | w.LEADS_ON | w.DANGLING):
            break
    return False


@inner
def _takes_over(words: Array, later: int, current: int) -> bool:
    """Whether a later cue replaces the one in force."""
    if current == NOTHING:
        return True
    cue, held = words[later], words[current]
    start = max(held.cue_end, later - _NEAR)
    last = words[later - 1].word if start < later else w.END
    if held.before < NEGATED:
        # "History of known cancer" is still history, and "possible prior tumor" still a hedge.
        return last != w.END or cue.before > min(held.before, HISTORICAL)
    if held.before == FAMILY:
        return cue.classes & w.RESUMES != 0
    if held.before == HYPOTHETICAL:
        # "If there is a mass", or "patients with known cancer".
        return held.word not in (w.CALL, w.RETURN) and _has_word(words, start, later, w.COMMA)
    if held.word == w.ZERO:
        return last == w.COMMA
    if cue.before == AFFIRMED:
        # "No known cancer" is negated; "no spread of the known cancer" is not.
        listed = last == w.END or words[later - 1].classes & w.EITHER
        return not (listed or _has_word(words, start, later, w.HISTORY))
    if cue.before == HISTORICAL:
        return last in (w.COMMA, w.AND)
    if cue.before in (UNCERTAIN, UNLIKELY):
        # "No findings suspicious for cancer" is negated; "no fat, suspicious for cancer" is not.
        without = held.word == w.WITHOUT and held.cue_end == current + 1 and last != w.END
        aside = without and last != w.TO and not _has(words, start, later, w.SIGN)
        return aside or last in (w.COMMA, w.AND)
    return True


@inner
def _look_back(words: Array) -> None:
    reach = 0
    for start in range(len(words)):
        cue = words[start]
        if cue.after in (NOTHING, IGNORED) or (cue.after == NEGATED and _of_the_past(words, start)):
            continue
        i, reach = start - 1, max(reach, start - _MAX_REACH)
        # Marks and verbs next to the cue belong to it: "Metastasis, which is not seen".
        while i >= reach and (words[i].classes & w.VERB or words[i].word in _BESIDE_CUE):
            i -= 1
        # "Melanoma, not seen at the margins" says where it is not.
        end = min(cue.cue_end + 5, len(words))
        placed = cue.cue_end < end and words[cue.cue_end].classes & w.PREPOSITION != 0
        if placed and words[i + 1].word == w.COMMA and _has(words, cue.cue_end, end, w.ATTRIBUTE):
            continue
        if words[i + 1].word == w.COMMA and words[i + 2].classes & w.VERB:
            # The subject stands before an aside: "The mass, which was 2 cm, is not seen".
            for j in range(i - 1, reach - 1, -1):
                if words[j].word == w.COMMA:
                    i = j - 1
                    break
        # "Tumor-free" reaches one word.
        first, attribute = (max(i, reach) if cue.word == w.DASH else reach), False
        while i >= first and not (words[i].hard or words[i].soft or words[i].stops):
            word = words[i]
            if attribute and (word.classes & w.DIAGNOSIS or word.word in (w.COMMA, w.WITH, w.OPEN)):
                break
            attribute = word.classes & w.ATTRIBUTE != 0 or (
                attribute and not word.classes & (w.PREPOSITION | w.JOIN)
            )
            if word.decider == NOTHING or word.status < NEGATED or cue.after in (FAMILY, WITHDRAWN):
                word.decider, word.status = start, cue.after
            i -= 1
        reach = cue.cue_end if cue.after >= NEGATED else reach


@inner
def _answer_questions(words: Array, tokens: Array) -> None:
    """A denial that repeats its question answers it: "Metastasis: no metastasis in 3 nodes"."""
    for i in range(len(words) - 3):
        asked, cue = words[i], words[i + 2]
        if words[i + 1].word == w.COLON and cue.before == NEGATED and cue.cue_end < len(words) - 1:
            forms = tokens[asked.end_token - 1].form, tokens[words[cue.cue_end].end_token - 1].form
            if asked.decider == NOTHING and forms[0] == forms[1] >= 0:
                asked.decider, asked.status = i + 2, NEGATED


_BESIDE_CUE = (w.COMMA, w.COLON, w.OPEN, w.BUT, w.WHICH)


@inner
def _of_the_past(words: Array, start: int) -> bool:
    """Whether it denies an earlier finding only: "metastases, not seen on the prior study"."""
    i = end = words[start].cue_end
    while i < min(end + 3, len(words)) and words[i].classes & w.ARTICLE:
        i += 1
    earlier = i < len(words) and words[i].classes & w.EARLIER != 0
    return earlier and words[start].classes & w.DENIES_PAST != 0
