"""What the SVM has learnt, and which words of a clause decided it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..reading.units import Unit
from ..terms.records import Concept
from .casefinding import MUST_FLAG, MUST_NOT_FLAG
from .finder import Scored
from .svm import Scorer
from .term_sets import KIND_COUNT, NEGATION, PREFIX_LENGTH, TERM_SETS
from .training import ClauseSettings

# A word with less than this share of the heaviest one's weight is noise.
_NEGLIGIBLE = 0.15


def unit_credit(
    deciding: Sequence[Scored], settings: ClauseSettings, scorer: Scorer, flagged: bool
) -> list[tuple[float, Unit]]:
    """The units that speak for the decision, each with its log odds, the heaviest first."""
    credited = []
    for clause, (claim, _, ruling), _ in deciding:
        credit: dict[int, float] = defaultdict(float)
        for name, index in TERM_SETS[settings.term_set](clause, None):
            credit[index] += scorer.weights.get(name, 0.0) * (1 if flagged else -1)
        ruled = settings.malignancy_rule and ruling == (MUST_FLAG if flagged else MUST_NOT_FLAG)
        if ruled and claim.unit >= 0:
            # The rule decides whatever the weights say, so what set it off comes first.
            credit[claim.unit] = max([1.0, *credit.values()])
        credited += [(weight, clause.units[i]) for i, weight in credit.items() if weight > 0]
    least = _NEGLIGIBLE * max((weight for weight, _ in credited), default=0)
    return sorted((pair for pair in credited if pair[0] >= least), key=lambda pair: -pair[0])


def named_weights(
    weights: Mapping[str, float], names: Mapping[str, Concept]
) -> list[tuple[str, float]]:
    """Each term, spelt out, with what it adds to the log odds; the heaviest first."""
    shortest = {names[key].id: key for key in sorted(names, key=len, reverse=True)}
    named = []
    for term, weight in weights.items():
        bare = term.removeprefix(NEGATION)
        if bare.startswith("#"):
            shown, weight = f"any {bare[1:]} term", weight * KIND_COUNT
        elif bare in shortest:
            shown = f"{shortest[bare]} ({bare})"
        else:
            shown = bare + "\u2026" * (len(bare) == PREFIX_LENGTH)
        named.append((shown if bare == term else f"negated: {shown}", weight))
    return sorted(named, key=lambda pair: -pair[1])
