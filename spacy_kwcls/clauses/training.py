"""From labelled clauses, and perhaps captions, to a scorer."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..corpus.labels import label_key
from ..corpus.reports import Columns
from ..corpus.sources import read_reports
from ..errors import InputError
from ..reading.units import Clause
from ..terms.names import name_key
from ..weighting.graph import CaptionGraph
from ..weighting.weights import WEIGHTS
from .claims import RAISED, claim_of
from .svm import Recipe, Rows
from .term_sets import TERM_SETS, without_neoplasms

FACTORS = ("none", "frequency", "pagerank")
_POSITIVE_NAMES = ("cancer", "malignant", "positive", "pos", "yes", "y", "true", "1")


@dataclass(frozen=True)
class ClauseSettings:
    term_set: str
    weighting: str
    factor: str
    log_scale: bool
    cost: float
    balanced: bool
    caption_weight: float
    malignancy_rule: bool
    recall_target: float

    def __post_init__(self) -> None:
        named = {"term_set": [*TERM_SETS], "weighting": [*WEIGHTS], "factor": [*FACTORS]}
        for name, choices in named.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
        if not 0 <= self.recall_target <= 1:
            raise InputError(f"The recall target must be from 0 to 1, not {self.recall_target}.")
        if self.cost <= 0 or self.caption_weight < 0:
            raise InputError("cost must be above 0, and caption_weight 0 or more.")

    def terms(self, clauses: list[Clause], allowed: Container[str] | None = None) -> list[str]:
        return [term.name for c in clauses for term in TERM_SETS[self.term_set](c, allowed)]

    def recipe(self, captions: Sequence[list[Clause]], seed: int) -> Recipe:
        recipe = Recipe(self.weighting, self.cost, self.balanced, seed=seed)
        if self.factor != "none":
            if not captions:
                raise InputError("The weight factor needs captions. Give --captions.")
            graph = CaptionGraph(pagerank=self.factor == "pagerank", log_scale=self.log_scale)
            graph.fit([self.terms(caption) for caption in captions])
            recipe = replace(recipe, caption_scores=graph.scores_)
        if captions and self.caption_weight:
            weak = Rows(
                [self.terms(list(map(without_neoplasms, caption))) for caption in captions],
                np.array([any(claim_of(c).strength >= RAISED for c in own) for own in captions]),
            )
            recipe = replace(recipe, weak=weak, weak_weight=self.caption_weight)
        return recipe


def read_captions(path: Path, query: str | None) -> list[str]:
    """The captions of a table, or those that hold any word of `query`."""
    captions = [report.text for report in read_reports(path, Columns()) if report.text.strip()]
    if wanted := set(name_key(query or "").split()):
        captions = [text for text in captions if wanted.intersection(name_key(text).split())]
    if not captions:
        raise InputError(
            f"{path} has no caption{' with a word of --caption-query' * bool(wanted)}."
        )
    return captions


def choose_positive(labels: Sequence[str], named: str | None) -> int:
    """Which of two labels means cancer."""
    if len(labels) != 2:
        raise InputError(f"Clause mode needs exactly 2 classes, and the table has {len(labels)}.")
    keys = list(map(label_key, labels))
    wanted = _POSITIVE_NAMES if named is None else [label_key(named)]
    if len(found := [i for i, key in enumerate(keys) if key in wanted]) != 1:
        raise InputError(f"Say which class means cancer with --positive: {' or '.join(labels)}.")
    return found[0]
