"""Deciding a whole radiology report by rule: which of its clauses' claims stand."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..reading.scores import LOW_SCORE
from ..reading.units import Clause
from .claims import (
    CNS_TUMOR,
    DENIED,
    DESCRIBED,
    EXPLANATIONS,
    PAST,
    RAISED,
    SILENT,
    STATED,
    UNLIKELY,
    Claim,
    claim_of,
    lesion_odds,
)
from .signs import signs

MUST_NOT_FLAG, UNRULED, MUST_FLAG = -1, 0, 1
# What a report says of the patient, from the least to the most.
DISEASES = "none", CNS_TUMOR, "history", "suspected", "present"

_ODDS = {SILENT: -5.0, DENIED: -5.5, UNLIKELY: -1.5, PAST: -1.0, RAISED: 2.0, STATED: 3.5}
_OVERRULED, _MOST_FOR_A_LESION, _KNOWN_CANCER = -2.0, 1.9, 0.9
# Beside the organs: what is found in any of them, and in clauses that name none.
_ALL, _UNPLACED = "all", "unplaced"
# These say why and how the study was done, and not what it shows.
_ASIDES = {"history", "family_history", "technique", "comparison", "boilerplate"}
_CONCLUSIONS = {"impression", "diagnosis", "addendum", "amendment", "further_imaging"}
_SECOND_LOOKS = {"addendum", "amendment", "further_imaging"}


class Verdict(NamedTuple):
    """On one clause, in its report."""

    claim: Claim
    odds: float
    """The log odds that it reveals a present cancer."""
    ruling: int
    """Whether a trained model is left to decide."""


def probability_of(log_odds: float) -> float:
    return 0.5 + math.tanh(log_odds / 2) / 2


def judge(text: str, clauses: Sequence[Clause]) -> list[Verdict]:
    claims = list(map(claim_of, clauses))
    heard = [
        (i, claim)
        for i, (clause, claim) in enumerate(zip(clauses, claims, strict=True))
        if clause.section not in _ASIDES
    ]
    roles: defaultdict[str, set[str]] = defaultdict(set)
    for _, claim in heard:
        for organ in [_ALL, *(claim.organs or [_UNPLACED])]:
            roles[organ].update(claim.found)
    known = any(
        claim.strength in (PAST, STATED) and clause.section != "boilerplate"
        for clause, claim in zip(clauses, claims, strict=True)
    )
    concluded = [claim for i, claim in heard if clauses[i].section in _CONCLUSIONS]
    explained = _Explained(list(filter(_explains, concluded)))
    still_open = _Explained(list(filter(_leaves_open, concluded)))
    scored_low = _Explained([claim for _, claim in heard if LOW_SCORE in claim.found])
    downgraded = _downgrade(text, clauses, heard)
    verdicts = []
    for i, (clause, claim) in enumerate(zip(clauses, claims, strict=True)):
        strength, concluding = claim.strength, clause.section in _CONCLUSIONS
        odds, ruling = _ODDS.get(strength, 0.0), UNRULED
        if strength == DESCRIBED:
            odds = lesion_odds(claim) + _KNOWN_CANCER * known
            organs = [_UNPLACED, *claim.organs] if claim.organs else [_ALL]
            near = {role for organ in organs for role in roles[organ]} - claim.found.keys()
            odds += sum(signs().elsewhere.get(role, 0) for role in sorted(near))
            if known and "recurrence" in claim.found:
                odds = _MOST_FOR_A_LESION
            odds = min(odds, _MOST_FOR_A_LESION)
        if strength >= RAISED:
            ruling = MUST_FLAG
        # A lone clause, as in training, has no report to say that its cancer is gone.
        elif strength in (DENIED, UNLIKELY) or (strength == PAST and len(clauses) > 1):
            ruling = MUST_NOT_FLAG
        cleared = not concluding and explained.covers(claim) and not still_open.covers(claim)
        if clause.section in _ASIDES:
            overruled = True
        elif strength == RAISED:
            overruled = i < downgraded or (cleared and not claim.by_score)
        else:
            overruled = strength < RAISED and (cleared or scored_low.covers(claim))
        if overruled:
            odds, ruling = min(odds, _OVERRULED), MUST_NOT_FLAG
        verdicts.append(Verdict(claim, odds, ruling))
    return verdicts


def disease_of(clauses: Iterable[tuple[Clause, Claim, bool]]) -> str:
    """One of `DISEASES`, from each clause, its claim, and whether it is flagged."""
    found = {"none"}
    for clause, claim, flagged in clauses:
        if claim.strength == PAST or (claim.strength == STATED and clause.section == "history"):
            found.add("history")
        elif flagged:
            found.add("present" if claim.strength == STATED else "suspected")
        elif CNS_TUMOR in claim.found and clause.section not in _ASIDES:
            found.add(CNS_TUMOR)
    return max(found, key=DISEASES.index)


class _Explained:
    """The organs that some claims account for. One that names no organ accounts for any."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self._any, self._all = bool(claims), any(not claim.organs for claim in claims)
        self._organs = {organ for claim in claims for organ in claim.organs}

    def covers(self, claim: Claim) -> bool:
        return self._any and (self._all or not claim.organs or bool(claim.organs & self._organs))


def _explains(claim: Claim) -> bool:
    return claim.strength < RAISED and not EXPLANATIONS.isdisjoint(claim.found)


def _leaves_open(claim: Claim) -> bool:
    """As "indeterminate lesion" and "biopsy advised" do."""
    return not _explains(claim) and (claim.strength >= DESCRIBED or "therapy" in claim.found)


def _downgrade(text: str, clauses: Sequence[Clause], heard: Sequence[tuple[int, Claim]]) -> int:
    """The clause in which a second look gives a low score, in place of a suspicion; or else 0."""
    again = [(i, claim) for i, claim in heard if clauses[i].section in _SECOND_LOOKS]
    if any(claim.strength >= RAISED for _, claim in again):
        return 0
    place = next((i for i, claim in again if LOW_SCORE in claim.found), 0)
    # With two sides, it may have been a look at the other.
    return 0 if place and "left" in text.lower() and "right" in text.lower() else place
