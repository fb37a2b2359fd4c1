"""Whether a report is reportable, and the reasons why someone should read it."""

import numpy as np

from ..compiled import inner, kernel
from ..reading.statuses import HISTORICAL, NEGATED
from ..reading.tokens import MARK
from . import qualifiers as q
from .standing import ASIDE, HEDGED, PAST
from .tables import GROSS, HISTORY, IRRELEVANT, Row
from .verdicts import NO, UNSURE, YES

Array = np.ndarray

_SIGNS = 1 << q.STAGE | 1 << q.MALIGNANT | 1 << q.METASTATIC
_BACKGROUND = HISTORY | IRRELEVANT | GROSS


@kernel
def note_doubts(
    tokens: Array, texts: Array, qualifiers: Array, places: Array, found: Array
) -> None:
    """Note what keeps each text from being dropped unread, whatever its tumours are."""
    for t in range(len(texts) - 1):
        text, end, signs = texts[t], texts[t + 1], False
        for i in range(text.qualifier, end.qualifier):
            if qualifiers[i].kinds & _SIGNS:
                sign = tokens[qualifiers[i].first]
                present = (sign.status < NEGATED) & (sign.status != HISTORICAL)
                signs |= present & ~sign.header & ~_BACKGROUND[sign.section]
        for i in range(text.place, end.place):
            text.foreign &= ~places[i].named
        _note_findings(tokens, text, found[text.finding : end.finding], signs)


@inner
def _note_findings(tokens: Array, text: Row, found: Array, signs_of_cancer: bool) -> None:
    bare = explained = grave = False
    for i in range(len(found)):
        own, before = found[i], tokens[found[i].first - 1]
        if own.covered:
            continue
        if own.vague & (own.behavior == 1) & (own.standing >= HEDGED):
            # "The tumor" after a diagnosis is that one. "Wolffian tumor" may be any other.
            described = (before.clause == own.clause) & (before.shape != MARK) & (own.first > 0)
            bare, text.unknown = True, text.unknown | described & (before.classes == 0)
        explained |= (own.standing >= HEDGED) & ~own.vague
        grave |= own.grave & (own.standing >= ASIDE)
        text.unknown |= own.unknown & (own.standing >= ASIDE)
        text.aside |= own.grave & (own.standing == ASIDE)
        text.history |= (own.grave | own.unknown) & (own.standing == PAST)
        text.foreign = False
    text.unknown |= (bare and not explained) or (signs_of_cancer and not grave)


def screen(text: dict[str, bool], tumors: list[dict[str, bool | str]]) -> tuple[str, list[str]]:
    """A report's verdict and reasons, from its row of the texts and from its tumours' flags."""
    verdicts = {tumor["reportable"] for tumor in tumors}
    # With no heading for its diagnosis, what seems to be history may be the diagnosis itself.
    history = text["history"] and YES not in verdicts and UNSURE not in verdicts
    reasons = {
        "no_tumor": not (tumors or text["unknown"] or text["foreign"] or history),
        "not_reportable": verdicts == {NO},
        "history_only": history,
        "ambiguous": any(t["ambiguous"] for t in tumors)
        or (text["aside"] and not any(t["grave"] for t in tumors)),
        "unknown_tumor": text["unknown"] and YES not in verdicts,
        "metastasis": any(tumor["metastasis"] for tumor in tumors),
        "several_tumors": len(tumors) > 1,
        "amended": text["amended"] or text["doubted"],
        "impossible_combination": any(tumor["impossible"] for tumor in tumors),
        "foreign_text": text["foreign"],
    }
    doubt = text["unknown"] or text["foreign"] or text["superseded"] or text["doubted"]
    doubt |= (history and not text["has_verdict"]) or (text["aside"] and reasons["ambiguous"])
    found = [reason for reason, holds in reasons.items() if holds]
    if YES in verdicts and not text["doubted"]:
        return YES, found
    return UNSURE if doubt or verdicts - {NO} else NO, found or ["ambiguous"]
