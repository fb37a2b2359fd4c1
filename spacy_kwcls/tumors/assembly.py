"""From the rankers' choices to each report's tumours, with their codes and verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..icdo.groups import Groups
from ..icdo.ranges import UNKNOWN_SITE, subsite_code
from ..icdo.reportable import Rules
from ..reading.reader import Reading
from . import attributes
from .combinations import Combinations
from .ranking import Choices
from .screen import NO, UNSURE, VERDICTS, YES, screen
from .tables import Table

TASKS = ("site", "subsite", "histology", "behavior", "laterality", "grade")
RANKERS = ("site", "subsite", "histology", "laterality", "grade")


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


class Coded(NamedTuple):
    reportable: str
    reasons: list[str]
    tumors: list[Tumor]
    """The one that the report is most about comes first."""


class Ranked(NamedTuple):
    """A batch of texts, up to the choices of the rankers."""

    reading: Reading
    texts: Table
    tumors: Table
    choices: dict[str, Choices]


def candidates_of(tumor: Tumor, task: str) -> dict[str, float]:
    """The probability of each code that was weighed for a tumour, the likeliest first."""
    label, probability, _ = tumor.choices[task]
    # Subsites are weighed for the chosen site alone.
    scale = tumor.choices["site"].probability if task == "subsite" else 1
    others = {k: min(scale * p, probability) for k, p in tumor.rivals.get(task, {}).items()}
    ranked = sorted(others.items(), key=lambda item: -item[1])
    return {label: probability} | {k: p for k, p in ranked if k != label} if label else {}


@dataclass(frozen=True)
class Assembler:
    groups: Groups
    rules: Rules
    combinations: Combinations

    def assemble(self, ranked: Ranked, rivals: bool) -> list[Coded]:
        reading, texts, tumors, choices = ranked
        offsets = reading.offsets[tumors.text]
        columns = []
        for own in (choices[task] for task in RANKERS):
            edges = (
                reading.tokens["start"].take(own.span[:, 0], mode="clip"),
                reading.tokens["end"].take(own.span[:, 1] - 1, mode="clip"),
            )
            spans = np.where(own.span >= 0, np.stack(edges, axis=1) - offsets[:, None], -1)
            columns.append(
                zip(own.value.tolist(), own.probability.tolist(), spans.tolist(), strict=True)
            )
        by_text: list[list[tuple[tuple, Tumor, dict[str, Any]]]] = [[] for _ in range(len(texts))]
        others = _rivals(choices, len(tumors)) if rivals else [{}] * len(tumors)
        for flags, alternatives, *chosen in zip(_rows(tumors), others, *columns, strict=True):
            tumor = self._tumor(flags, alternatives, *chosen)
            order = VERDICTS.index(tumor.reportable), not flags["in_situ"], flags["weight"]
            by_text[flags["text"]].append((order, tumor, flags))
        coded = []
        for text, entries in zip(_rows(texts), by_text, strict=True):
            # Findings that seemed apart may have come to the same codes.
            distinct: dict[tuple[str, ...], tuple[Tumor, dict[str, Any]]] = {}
            for _, tumor, flags in sorted(entries, key=lambda entry: entry[0], reverse=True):
                distinct.setdefault(_identity(tumor), (tumor, flags))
            verdict, reasons = screen(text, [flags for _, flags in distinct.values()])
            coded.append(Coded(verdict, reasons, [tumor for tumor, _ in distinct.values()]))
        return coded

    def _tumor(
        self,
        flags: dict[str, Any],
        rivals: dict[str, dict[str, float]],
        *chosen: tuple[int, float, list[int]],
    ) -> Tumor:
        site, subsite, kind, side, grade = chosen
        (histology, behavior), place = divmod(kind[0], 10), flags["subsite"]
        histology = self.groups.recoded.get((site[0], histology), histology)
        histology = self.groups.invasive.get(histology, histology) if behavior == 3 else histology
        reportable = self.rules.reportable(place, histology, behavior)
        # A rule that spares skin or cervix holds only where the report names that site.
        open_question = (
            not reportable
            and not flags["site_named"]
            and self.rules.reportable(UNKNOWN_SITE, histology, behavior)
        )
        unnamed = histology == 8000 and behavior == 1
        sure = flags["stated"] and not unnamed
        verdict = (
            (YES if sure else UNSURE) if reportable else UNSURE if open_question or unnamed else NO
        )
        flags["reportable"] = verdict
        flags["ambiguous"] = open_question or (reportable and flags["hedged"])
        flags["impossible"] = flags["misplaced"] or self.combinations.is_impossible(
            place, histology * 10 + behavior
        )
        if side[0] < 0 and not self.groups.paired[place]:
            side = attributes.UNPAIRED, site[1], [-1, -1]
        elif side[0] < 0 and self.groups.right_only[place]:
            side = attributes.RIGHT, *subsite[1:]
        elif side[0] < 0:
            side = attributes.UNKNOWN, 0.5, [-1, -1]
        choices = {
            "site": Choice(f"C{site[0]:02}", *site[1:]),
            "subsite": Choice(
                subsite_code(place),
                site[1] * subsite[1],
                subsite[2] if subsite[2][0] >= 0 else site[2],
            ),
            "histology": Choice(str(histology), *kind[1:]),
            "behavior": Choice(str(behavior), *kind[1:]),
            "laterality": Choice(str(side[0]), *side[1:]),
            "grade": Choice(attributes.GRADES[max(grade[0], 0)], grade[1] or 0.5, grade[2]),
        }
        return Tumor(choices, verdict, rivals)


def _rows(table: Table) -> list[dict[str, Any]]:
    columns = (values.tolist() for values in vars(table).values())
    return [dict(zip(vars(table), row, strict=True)) for row in zip(*columns, strict=True)]


def _identity(tumor: Tumor) -> tuple[str, ...]:
    return tuple(tumor.choices[task].label for task in ("site", "histology", "laterality"))


_LABELS = {
    "site": "C{:02}".format,
    "subsite": subsite_code,
    "histology": lambda morphology: str(morphology // 10),
    "laterality": str,
    "grade": attributes.GRADES.__getitem__,
}


def _rivals(choices: dict[str, Choices], count: int) -> list[dict[str, dict[str, float]]]:
    rivals: list[dict[str, dict[str, float]]] = [
        {task: {} for task in RANKERS} for _ in range(count)
    ]
    for task, own in choices.items():
        rows = (
            own.candidates.tumor.tolist(),
            own.candidates.value.tolist(),
            own.probabilities.tolist(),
        )
        for tumor, value, probability in zip(*rows, strict=True):
            known, label = rivals[tumor][task], _LABELS[task](value)
            known[label] = max(known.get(label, 0), probability)
    return rivals
