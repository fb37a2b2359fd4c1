"""What a report says that keeps a trained model's codes from being accepted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..icdo.codes import HISTOLOGY, MORPHOLOGY, SITE, SUBSITE, icdo_level, parent_code
from ..icdo.ranges import code_number
from ..reading.statuses import NEGATED
from ..text.vocabulary import WordBatch
from ..tumors.assembly import Coded
from ..tumors.coder import Coder
from ..tumors.verdicts import NO, REASONS, UNSURE
from .task import Task
from .trust import is_vague, named_codes, refines

Array = np.ndarray

# The least probability at which the reader's candidate counts as stated.
_STATED = 0.05
# A report with one of these is never dropped on a trained model's word.
_MUST_BE_READ = {"unknown_tumor", "foreign_text", "amended"}


class Verdict(NamedTuple):
    reportable: str
    reasons: list[str]
    blocked: set[str]
    """The tasks whose codes may not be accepted."""


def judge(coded: Coded, codes: Sequence[tuple[Task, str]], coder: Coder) -> Verdict:
    """`codes` has each ICD-O task with the model's label for the report."""
    reasons, minor = set(coded.reasons) - {"impossible_combination"}, set()
    by_level = {icdo_level(label): label for _, label in codes}
    for task, label in codes if coded.tumors else ():
        stated, probability = next(iter(named_codes(coded, task.level).items()))
        better = probability > _STATED and not is_vague(stated, coder.groups)
        if _is_untrained(task, label) or (better and _is_untrained(task, stated)):
            # An unknown subsite leaves the site and the histology as they are.
            minor.add(task.name) if task.level == SUBSITE else reasons.add("untrained_code")
        if label and not _is_stated(label, coded, coder):
            reasons.add("unsupported_code")
    if coded.tumors and _is_impossible(by_level, coded, coder):
        reasons.add("impossible_combination")
    blocked = {task.name for task, _ in codes} if reasons else minor
    reasons.update(["untrained_code"] * bool(minor))
    return Verdict(coded.reportable, sorted(reasons, key=REASONS.index), blocked)


def second_opinion(verdict: Verdict, benign: float, threshold: float | None) -> Verdict:
    """`benign` is the probability that the model gives to the class of unreportable rows."""
    reportable, reasons, _ = verdict
    if reportable == UNSURE:
        sure = threshold is not None and benign > threshold and not _MUST_BE_READ & set(reasons)
        return verdict._replace(reportable=NO) if sure else verdict
    if (benign > 0.5) != (reportable == NO):
        doubts = sorted({*reasons, "ambiguous"}, key=REASONS.index)
        return verdict._replace(reportable=UNSURE, reasons=doubts)
    return verdict


def denied_words(coder: Coder, batch: WordBatch) -> Array:
    """For each row of the batch, whether its word is denied, or is the cue that denies others."""
    reading = coder.reader.read(batch.words)
    tokens = reading.tokens[reading.tokens["status"] >= NEGATED]
    edges = np.zeros(len(reading.text) + 1, np.int32)
    for start, end in (("start", "end"), ("cue_start", "cue_end")):
        np.add.at(edges, tokens[start], 1)
        np.add.at(edges, tokens[end], -1)
    inside, denied = edges.cumsum() > 0, np.zeros(len(batch.rows), bool)
    for places, offset, first in zip(batch.offsets, reading.offsets, batch.bounds, strict=False):
        denied[first : first + len(places)] = inside[offset + places[:, 0]]
    return denied


def _is_untrained(task: Task, label: str) -> bool:
    return bool(label) and not 0 <= task.index(label) < task.trained


def _is_stated(label: str, coded: Coded, coder: Coder) -> bool:
    """Whether the report names that site or histology, or a subtype of it, or its general term."""
    code, groups = parent_code(label), coder.groups
    level = icdo_level(code)
    if level is None:
        return True
    if level == HISTOLOGY and "/" in label:
        behavior = label[-1].replace("6", "3").replace("9", "3")
        if behavior != coded.tumors[0].choices["behavior"].label:
            return False
    named = [
        stated
        for rank, (stated, probability) in enumerate(named_codes(coded, level).items())
        if probability > _STATED or not rank
    ]
    if code in named or level == SITE:
        return code in named
    return any(refines(code, own, groups) or refines(own, code, groups) for own in named)


def _is_impossible(by_level: dict[str | None, str], coded: Coded, coder: Coder) -> bool:
    """The reader's codes stand in for those that the model does not give."""
    choices = coded.tumors[0].choices
    subsite = by_level.get(SUBSITE, choices["subsite"].label)
    if subsite[:3] != by_level.get(SITE, subsite[:3]):
        return False
    histology = by_level.get(HISTOLOGY, choices["histology"].label)
    morphology = by_level.get(MORPHOLOGY, f"{histology}/{choices['behavior'].label}")
    same = (subsite[:3], morphology[:4]) == (choices["site"].label, choices["histology"].label)
    return (same and "impossible_combination" in coded.reasons) or coder.combinations.is_impossible(
        code_number(subsite), int(morphology.replace("/", ""))
    )
