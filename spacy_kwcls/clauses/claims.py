"""What one clause claims about cancer, before the rest of its report is heard."""

from dataclasses import dataclass, field

from ..reading.scores import HIGH_SCORE, LOW_SCORE, SUSPICIOUS_SCORE
from ..reading.statuses import NOT_FOUND
from ..reading.units import Clause
from ..terms.records import BENIGN, MALIGNANT, NEOPLASM
from .signs import UNSPECIFIED, organ_of, role_of, signs

# From the weakest claim to the strongest.
SILENT, DENIED, UNLIKELY, PAST, DESCRIBED, RAISED, STATED = range(7)
LESIONS = NEOPLASM, "mass", "nodes", "lesion"
CNS_TUMOR = "benign_cns_tumor"
EXPLANATIONS = {BENIGN, CNS_TUMOR}
_BY_ASSERTION = {
    "affirmed": STATED,
    "uncertain": RAISED,
    "historical": PAST,
    "unlikely": UNLIKELY,
}
_DENIALS, _GENERAL = ("negated", "unlikely"), "general"
_STILL_THERE = {"growing", "recurrence", "persisting"}


@dataclass(slots=True)
class Claim:
    strength: int = SILENT
    unit: int = -1
    """The unit that makes the claim."""
    found: dict[str, list[int]] = field(default_factory=dict)
    """By role, the units that the clause asserts."""
    organs: set[str] = field(default_factory=set)
    by_score: bool = False
    """Whether a score makes the claim."""


def claim_of(clause: Clause) -> Claim:
    claim, named, denied_lesion = _gather(clause)
    low = claim.found.get(LOW_SCORE, [len(clause.units)])[0]
    cleared = False
    for i, role in named:
        strength = _BY_ASSERTION.get(clause.assertions[i].status, DENIED)
        # After a low score, the word is part of what that score means.
        if role == UNSPECIFIED and (_GENERAL in claim.found or i > low):
            strength = DENIED
        elif role == SUSPICIOUS_SCORE:
            strength = min(strength, RAISED)
        elif strength in (PAST, STATED) and role != HIGH_SCORE:
            strength = _in_time(strength, clause, i, claim.found)
        # "A mass, with no metastases" denies the spread alone, and leaves the mass in question.
        cleared |= clause.assertions[i].status in _DENIALS and not _is_spread(clause, i)
        if strength > claim.strength:
            claim.strength, claim.unit, claim.by_score = strength, i, role.endswith("score")
    lesion = next((role for role in (*LESIONS, "recurrence") if role in claim.found), None)
    if lesion and claim.strength < DESCRIBED and not cleared:
        claim.strength, claim.unit, claim.by_score = DESCRIBED, claim.found[lesion][0], False
    elif claim.strength == SILENT and denied_lesion >= 0:
        claim.strength, claim.unit = DENIED, denied_lesion
    return claim


def _gather(clause: Clause) -> tuple[Claim, list[tuple[int, str]], int]:
    """What it asserts; each unit that names a cancer, and its role; and a lesion that it denies."""
    claim, named, denied = Claim(), [], -1
    found, cues = claim.found, {cue[0] for _, cue in clause.assertions if cue}
    for i, (unit, (status, _)) in enumerate(zip(clause.units, clause.assertions, strict=True)):
        # In "suspicious for bleeding", the first word is no sign of cancer.
        if not unit.concept or unit.start in cues:
            continue
        if (role := role_of(unit)) in (MALIGNANT, UNSPECIFIED, SUSPICIOUS_SCORE, HIGH_SCORE):
            named.append((i, role))
        elif organ := organ_of(unit):
            claim.organs.add(organ)
        elif role != _GENERAL and (status in NOT_FOUND or status == "unlikely"):
            denied = i if role in LESIONS else denied
        # "Prior mastectomy" is still surgery, but "prior mass" is no finding.
        elif status != "historical" or role not in LESIONS:
            found.setdefault(role, []).append(i)
    if "node" in found and not found.keys().isdisjoint(("enlarged", "aggressive", "growing")):
        found.setdefault("nodes", found["node"])
    return claim, named, denied


def lesion_odds(claim: Claim) -> float:
    """The log odds that a described lesion is cancer, by its clause alone."""
    weights = signs().own
    start = max(weights[role] if role in claim.found else weights["lesion"] for role in LESIONS)
    return start + sum(
        weights.get(role, 0) * min(len(units), 2)
        for role, units in claim.found.items()
        if role not in LESIONS
    )


def _in_time(strength: int, clause: Clause, unit: int, found: dict[str, list[int]]) -> int:
    """A cancer of the past may still be there, and a stated one may have been removed."""
    if "remission" in found and "growing" not in found and "recurrence" not in found:
        return PAST
    later = any(i > unit for role in _STILL_THERE for i in found.get(role, ()))
    if strength == PAST:
        return STATED if later and _is_spread(clause, unit) else PAST
    if _is_spread(clause, unit) or not found.keys().isdisjoint(
        {*_STILL_THERE, *LESIONS, "enhancing"}
    ):
        return STATED
    operated = any(clause.assertions[i].status == "historical" for i in found.get("surgery", ()))
    return PAST if operated or "treated" in found else STATED


def _is_spread(clause: Clause, unit: int) -> bool:
    return any(word.startswith("met") for word in clause.units[unit].words)
