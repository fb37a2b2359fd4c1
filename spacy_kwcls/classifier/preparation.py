"""What is drawn from the whole training set before the first step: classes, keywords and words."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..corpus.labels import count_classes, doubtful_labels
from ..corpus.reports import Report
from ..corpus.store import Texts, tasks_of
from ..errors import InputError
from ..keywords.npmi import npmi_keywords
from ..keywords.sources import SOURCES, check_source, choose_keywords, read_keyword_file
from ..terms.terminology import Terminology
from ..text.floor import MIN_PATIENTS, MIN_ROWS, words_above_floor
from .task import Task, gold_classes

logger = logging.getLogger(__name__)

NO_WORDS = "No word is above the privacy floor, so there is nothing to learn from."


def prepare(
    reports: Sequence[Report],
    keywords: str,
    terms: Path | None,
    npmi_top: int,
    *,
    all_codes: bool,
    mend_spelling: bool,
) -> tuple[list[Task], list[str]]:
    """The tasks, with their keywords, and the words that get an embedding."""
    tasks = [count_task(name, reports) for name in tasks_of(reports, (), "The training data")]
    terminology = Terminology(Path(terms)) if terms else None
    check_source(keywords, terminology)
    if all_codes and terminology:
        tasks = [_with_all_codes(task, terminology) for task in tasks]
    classes = {task.name: task.labels for task in tasks}
    own = {} if keywords in SOURCES else read_keyword_file(Path(keywords), classes)
    texts, groups = Texts(reports), [report.group for report in reports]
    words = saveable_words(texts, groups)
    for task, gold in zip(tasks, gold_classes(tasks, reports).T, strict=True):
        if terminology:
            task.titles = {
                label: name for label in task.labels if (name := terminology.title(label))
            }
        task.keywords = choose_keywords(
            task.name,
            task.labels,
            source=keywords,
            own=own.get(task.name, {}),
            terminology=terminology,
            by_npmi=partial(npmi_keywords, texts, groups, gold, words, npmi_top),
            mend_spelling=mend_spelling,
        )
    phrases = [phrase for task in tasks for own_phrases in task.phrases for phrase in own_phrases]
    words = list(dict.fromkeys([*words, *" ".join(phrases).split()]))
    if not words:
        raise InputError(NO_WORDS)
    return tasks, words


def count_task(name: str, reports: Sequence[Report]) -> Task:
    classes = count_classes(report.labels[name] for report in reports if name in report.labels)
    if len(classes) < 2:
        raise InputError(f"{name!r} has a single class in the training data. It needs two or more.")
    logger.info("%s: %d classes in %s reports", name, len(classes), f"{sum(classes.values()):,}")
    for doubt in doubtful_labels(classes):
        logger.warning("%s: %s.", name, doubt)
    return Task(name, list(classes), list(classes.values()), [[] for _ in classes])


def _with_all_codes(task: Task, terminology: Terminology) -> Task:
    codes = [code for code in terminology.codes(task.level) if task.index(code) < 0]
    logger.warning("%s: %d codes with no training report were added.", task.name, len(codes))
    return Task(task.name, task.labels + codes, task.counts + [0] * len(codes), [])


def saveable_words(texts: Texts, groups: list[str | None]) -> list[str]:
    if unknown := groups.count(None):
        logger.warning(
            "%s reports name no patient, so their words are kept only if %d rows have them. "
            "A patient column (--group) lowers that privacy floor to %d patients.",
            f"{unknown:,}",
            MIN_ROWS,
            MIN_PATIENTS,
        )
    return words_above_floor(texts, groups)
