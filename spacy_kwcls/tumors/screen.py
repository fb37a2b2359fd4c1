"""Whether a report is reportable, and the reasons why someone should read it."""

import numpy as np

from ..reading import lexis as w
from ..reading.reader import Reading
from ..reading.statuses import HISTORICAL, NEGATED
from ..reading.tokens import MARK
from .findings import ASIDE, HEDGED, PAST
from .qualifiers import Qualifiers
from .tables import GROSS, HISTORY, IRRELEVANT, Table, any_by, located

NO, UNSURE, YES = VERDICTS = "no", "unsure", "yes"

# `docs/coder.md` says what each means.
REASONS = (
    *("no_tumor", "not_reportable", "history_only", "ambiguous", "unknown_tumor", "metastasis"),
    *(
        "several_tumors",
        "amended",
        "impossible_combination",
        "foreign_text",
        "unread",
        "preliminary",
    ),
    *("unsupported_code", "untrained_code", "uncalibrated", "low_confidence"),
)


def note_doubts(
    texts: Table, found: Table, places: Table, reading: Reading, qualifiers: Qualifiers
) -> None:
    """Note what keeps each text from being dropped unread, whatever its tumours are."""

    def has(holds: np.ndarray) -> np.ndarray:
        return any_by(found.text, holds & ~found.covered, len(texts))

    # "The tumor" after a diagnosis is that one. "Wolffian tumor" may be any other.
    before = reading.tokens.take(found.first - 1)
    described = (
        (before["clause"] == found.clause) & (before["shape"] != MARK) & (before["classes"] == 0)
    )
    explained = has((found.standing >= HEDGED) & ~found.vague)[found.text] & ~described
    bare = found.vague & (found.behavior == 1) & (found.standing >= HEDGED) & ~explained
    texts.unknown = has(bare | found.unknown & (found.standing >= ASIDE))

    signs = located(
        reading, qualifiers.first[qualifiers.of_kind("stage", "malignant", "metastatic")]
    )
    present = (signs.status < NEGATED) & (signs.status != HISTORICAL) & ~signs.header
    present &= ~(HISTORY | IRRELEVANT | GROSS)[signs.section]
    texts.unknown |= any_by(signs.text, present, len(texts)) & ~has(
        found.grave & (found.standing >= ASIDE)
    )
    texts.aside = has(found.grave & (found.standing == ASIDE))
    texts.history = has((found.grave | found.unknown) & (found.standing == PAST))

    tokens = reading.tokens
    medical = np.flatnonzero((tokens["name"] >= 0) | (tokens["classes"] & w.PROCEDURE != 0))
    texts.foreign = np.diff(np.searchsorted(medical, reading.bounds)) == 0
    texts.foreign &= ~any_by(places.text, places.named, len(texts)) & ~has(found.text >= 0)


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
