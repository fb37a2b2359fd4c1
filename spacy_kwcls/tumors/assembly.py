"""From the rankers' choices to each report's tumours, with their codes and verdicts."""

from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..compiled import kernel
from ..icdo.groups import Groups
from ..icdo.ranges import UNKNOWN_SITE, subsite_code
from ..icdo.reportable import Rules
from ..reading.reader import Reading
from . import attributes
from .combinations import Combinations
from .screen import screen
from .tables import RANKERS, TEXT
from .verdicts import NO, UNSURE, VERDICTS, YES

Array = np.ndarray

TASKS = ("site", "subsite", "histology", "behavior", "laterality", "grade")
_UNSTATED = -1, -1
_FLAGS = "text weight metastasis in_situ stated grave hedged misplaced site_named".split()  # noqa: SIM905
# For each ranker, the label of each value.
_LABELS: list[Sequence[str]] = [
    [f"C{site:02}" for site in range(100)],
    list(map(subsite_code, range(1000))),
    [],
    "0123456789",
    attributes.GRADES,
]


class Choice(NamedTuple):
    label: str
    probability: float
    span: Sequence[int]
    """The offsets in the text of what it rests on. Both are -1 if the text does not state it."""


class Tumor(NamedTuple):
    choices: dict[str, Choice]
    """By task."""
    reportable: str
    rivals: dict[str, dict[str, float]]
    """If asked for: by task, the probability of each candidate."""
    ranked: dict[str, dict[str, float]]
    """What `candidates_of` has worked out."""


class Coded(NamedTuple):
    reportable: str
    reasons: list[str]
    tumors: list[Tumor]
    """The one that the report is most about comes first."""


class Ranked(NamedTuple):
    """A batch of texts, up to the choices of the rankers."""

    reading: Reading
    texts: Array
    tumors: Array
    candidates: Sequence[Array]


def candidates_of(tumor: Tumor, task: str) -> dict[str, float]:
    """The probability of each code that was weighed for a tumour, the likeliest first."""
    if task in tumor.ranked:
        return tumor.ranked[task]
    label, probability, _ = tumor.choices[task]
    # Subsites are weighed for the chosen site alone.
    scale = tumor.choices["site"].probability if task == "subsite" else 1
    ranked = tumor.ranked[task] = {label: probability} if label else {}
    for other, own in sorted(tumor.rivals.get(task, {}).items(), key=itemgetter(1), reverse=True):
        ranked.setdefault(other, min(scale * own, probability))
    return ranked


class Assembler:
    def __init__(self, groups: Groups, rules: Rules, combinations: Combinations) -> None:
        self.groups, self.rules, self.combinations = groups, rules, combinations
        self._settled = lru_cache(1 << 14)(self._settle)

    def assemble(self, ranked: Ranked, rivals: bool) -> list[Coded]:
        reading, texts, tumors, candidates = ranked
        by_text: list[list[tuple[tuple, Tumor, dict[str, Any]]]] = [[] for _ in texts[1:]]
        others = _rivals(candidates, len(tumors)) if rivals else [{}] * len(tumors)
        spans = _character_spans(reading.tokens, reading.offsets, tumors).tolist()
        columns: Any = tumors["value"].tolist(), tumors["probability"].tolist(), spans, others
        for row, *chosen in zip(tumors[_FLAGS].tolist(), *columns, strict=True):
            tumor = self._tumor(flags := dict(zip(_FLAGS, row, strict=True)), *chosen)
            order = VERDICTS.index(tumor.reportable), not flags["in_situ"], flags["weight"]
            by_text[flags["text"]].append((order, tumor, flags))
        coded = []
        for text, entries in zip(texts.tolist(), by_text, strict=False):
            if len(entries) > 1:
                # Findings that seemed apart may have come to the same codes.
                distinct: dict[tuple[str, ...], Any] = {}
                for entry in sorted(entries, key=lambda entry: entry[0], reverse=True):
                    distinct.setdefault(_identity(entry[1]), entry)
                entries = list(distinct.values())
            doubts = dict(zip(TEXT.names or (), text, strict=True))
            verdict, reasons = screen(doubts, [flags for _, _, flags in entries])
            coded.append(Coded(verdict, reasons, [tumor for _, tumor, _ in entries]))
        return coded

    def _settle(self, place: int, morphology: int) -> tuple[str, str, bool, bool, bool]:
        """The histology and behaviour; and if reportable there, anywhere, or impossible."""
        histology, behavior = divmod(morphology, 10)
        histology = self.groups.recoded.get((place // 10, histology), histology)
        histology = self.groups.invasive.get(histology, histology) if behavior == 3 else histology
        return (
            str(histology),
            str(behavior),
            self.rules.reportable(place, histology, behavior),
            self.rules.reportable(UNKNOWN_SITE, histology, behavior),
            self.combinations.is_impossible(place, histology * 10 + behavior),
        )

    def _tumor(
        self,
        flags: dict[str, Any],
        values: list[int],
        probabilities: list[float],
        spans: list[list[int]],
        rivals: dict[str, dict[str, float]],
    ) -> Tumor:
        site, place, morphology, side, grade = values
        of_site, of_subsite, of_kind, of_side, of_grade = zip(probabilities, spans, strict=True)
        histology, behavior, reportable, anywhere, impossible = self._settled(place, morphology)
        # A rule that spares skin or cervix holds only where the report names that site.
        open_question = anywhere and not reportable and not flags["site_named"]
        unnamed = (histology, behavior) == ("8000", "1")
        sure = flags["stated"] and not unnamed
        verdict = (
            (YES if sure else UNSURE) if reportable else UNSURE if open_question or unnamed else NO
        )
        flags["reportable"] = verdict
        flags["ambiguous"] = open_question or (reportable and flags["hedged"])
        flags["impossible"] = flags["misplaced"] or impossible
        if side >= 0:
            laterality = Choice(str(side), *of_side)
        elif not self.groups.paired[place]:
            laterality = Choice(str(attributes.UNPAIRED), of_site[0], _UNSTATED)
        elif self.groups.right_only[place]:
            laterality = Choice(str(attributes.RIGHT), *of_subsite)
        else:
            laterality = Choice(str(attributes.UNKNOWN), 0.5, _UNSTATED)
        placed = of_subsite[1] if of_subsite[1][0] >= 0 else of_site[1]
        choices = {
            "site": Choice(_LABELS[0][site], *of_site),
            "subsite": Choice(_LABELS[1][place], of_site[0] * of_subsite[0], placed),
            "histology": Choice(histology, *of_kind),
            "behavior": Choice(behavior, *of_kind),
            "laterality": laterality,
            "grade": Choice(attributes.GRADES[max(grade, 0)], of_grade[0] or 0.5, of_grade[1]),
        }
        return Tumor(choices, verdict, rivals, {})


@kernel
def _character_spans(tokens: Array, offsets: Array, tumors: Array) -> Array:
    spans = np.full((len(tumors), len(RANKERS), 2), -1, np.int32)
    for i in range(len(tumors)):
        own, offset = tumors[i], offsets[tumors[i].text]
        for ranker in range(len(RANKERS)):
            if own.first[ranker] >= 0:
                spans[i, ranker, 0] = tokens[own.first[ranker]].start - offset
                spans[i, ranker, 1] = tokens[own.end[ranker] - 1].end - offset
    return spans


def _identity(tumor: Tumor) -> tuple[str, ...]:
    return tuple(tumor.choices[task].label for task in ("site", "histology", "laterality"))


def _rivals(candidates: Sequence[Array], count: int) -> list[dict[str, dict[str, float]]]:
    rivals: list[list[dict[str, float]]] = [[{}, {}, {}, {}, {}] for _ in range(count)]
    for table in candidates:
        columns = (table[name].tolist() for name in ("tumor", "ranker", "value", "probability"))
        for tumor, ranker, value, probability in zip(*columns, strict=True):
            labels, known = _LABELS[ranker], rivals[tumor][ranker]
            label = labels[value] if labels else str(value // 10)
            known[label] = max(known.get(label, 0), probability)
    return [dict(zip(RANKERS, own, strict=True)) for own in rivals]
