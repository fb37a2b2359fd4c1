"""What is drawn from the whole training set before the first step: classes, keywords and words."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import fmean

import numpy as np

from ..corpus.labels import count_classes, doubtful_labels
from ..corpus.reports import Report
from ..corpus.store import Texts, tasks_of
from ..errors import InputError
from ..icdo.codes import HISTOLOGY, SITE, TOPOGRAPHY_LEVELS, family_of, icdo_code
from ..io.outputs import Files
from ..keywords.npmi import npmi_keywords
from ..keywords.sources import SOURCES, check_source, choose_keywords, read_keyword_file
from ..terms.terminology import Terminology
from ..text.floor import MIN_PATIENTS, MIN_ROWS, words_above_floor
from ..text.ngrams import ngrams_above_floor
from ..text.vocabulary import Vocabulary
from ..tumors.coder import Coder
from .task import GUARDED, UNREAD, Task, gold_classes
from .trust import aliases_of, named_codes, record_of

logger = logging.getLogger(__name__)

# How many reports the reader is tried on, and in what share of them it must find the label.
_GUARD_SAMPLE, _JOIN_SAMPLE, _READER_FITS = 300, 10_000, 0.4
# A resumed run that splits its dev set anew has 85% of the reports.
_ENOUGH_TO_GO_ON = 0.7

NO_WORDS = "No word is above the privacy floor, so there is nothing to learn from."


def prepare(
    reports: Sequence[Report],
    keywords: str,
    terms: Path | None,
    npmi_top: int,
    *,
    mend_spelling: bool,
) -> tuple[list[Task], list[str], np.ndarray]:
    """The tasks and keywords, the words that get an embedding, and the keys of hashed ones."""
    tasks = [count_task(name, reports) for name in tasks_of(reports, (), "The training data")]
    terminology = Terminology(Path(terms)) if terms else None
    check_source(keywords, terminology)
    classes = {task.name: task.labels for task in tasks}
    own = {} if keywords in SOURCES else read_keyword_file(Path(keywords), classes)
    texts, groups = Texts(reports), [report.group for report in reports]
    words, to_hash = saveable_words(texts, groups)
    vocabulary = Vocabulary(words)
    ngrams = cache(lambda: ngrams_above_floor(texts, groups, vocabulary)[0])

    def by_npmi(gold: np.ndarray) -> dict[int, list[str]]:
        return npmi_keywords(texts, ngrams(), gold, vocabulary, npmi_top)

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
            by_npmi=partial(by_npmi, gold),
            mend_spelling=mend_spelling,
        )
    phrases = [phrase for task in tasks for own_phrases in task.phrases for phrase in own_phrases]
    words = list(dict.fromkeys([*words, *" ".join(phrases).split()]))
    if not (words or len(to_hash)):
        raise InputError(NO_WORDS)
    return tasks, words, to_hash


def count_task(name: str, reports: Sequence[Report]) -> Task:
    classes = count_classes(report.labels[name] for report in reports if name in report.labels)
    if len(classes) < 2:
        raise InputError(f"{name!r} has a single class in the training data. It needs two or more.")
    logger.info("%s: %d classes in %s reports", name, len(classes), f"{sum(classes.values()):,}")
    for doubt in doubtful_labels(classes):
        logger.warning("%s: %s.", name, doubt)
    return Task(name, list(classes), list(classes.values()), [[] for _ in classes])


def fit_reader(
    tasks: Sequence[Task], reports: Sequence[Report], files: Callable[[], Files], reading: str
) -> Coder | None:
    """Set each task's `reading`: as asked, if the reader often finds its labels in its reports."""
    coded_tasks = [task for task in tasks if task.level and reading != UNREAD]
    for task in tasks:
        task.reading = UNREAD
    if not coded_tasks:
        return None
    coder, size = Coder(files()), _GUARD_SAMPLE if reading == GUARDED else _JOIN_SAMPLE
    order = np.random.default_rng(0).permutation(len(reports)).tolist()
    cancers = (reports[i] for i in order if any(map(icdo_code, reports[i].labels.values())))
    sample = list(islice(cancers, size))
    coded = coder.code(Texts(sample), rivals=True)
    for task in coded_tasks:
        level = SITE if task.level in TOPOGRAPHY_LEVELS else HISTOLOGY
        found = [
            family_of(code) in map(family_of, named_codes(own, level))
            for report, own in zip(sample, coded, strict=True)
            if (code := icdo_code(report.labels.get(task.name, "")))
        ]
        if (share := fmean(found or [1])) >= _READER_FITS:
            task.reading, task.aliases = reading, aliases_of(task, coder)
            task.reader_record = record_of(task, sample, coded)
        else:
            logger.warning(
                "%s: the tumour reader finds the label in only %.0f%% of the reports, so it is "
                "left out. They may not be in English, or their labels not ICD-O's.",
                *(task.name, 100 * share),
            )
    return coder if any(task.is_read for task in tasks) else None


def check_going_on(earlier: Sequence[Task], tasks: Sequence[Task], source: Path) -> None:
    """Refuse to go on from a saved model with data that would make it forget."""
    for old in earlier:
        new = next((task for task in tasks if task.name == old.name), Task(old.name, [], [], []))
        places = list(map(new.index, old.labels[: old.trained]))
        kept = sum(
            min(new.counts[i], n) for i, n in zip(places, old.counts, strict=False) if i >= 0
        )
        if -1 in places or kept < _ENOUGH_TO_GO_ON * sum(old.counts):
            raise InputError(
                f"{source} learnt {old.trained:,} classes of {old.name!r} from {sum(old.counts):,} "
                f"reports. This data has {len(places) - places.count(-1):,} of those classes and "
                f"{sum(new.counts):,} reports, so it would forget. Train on all the data, "
                "old and new."
            )


def saveable_words(texts: Texts, groups: list[str | None]) -> tuple[list[str], np.ndarray]:
    if unknown := groups.count(None):
        logger.warning(
            "%s reports name no patient, so their words are spelt out only if %d rows have them. "
            "A patient column (--group) lowers that privacy floor to %d patients.",
            f"{unknown:,}",
            MIN_ROWS,
            MIN_PATIENTS,
        )
    return words_above_floor(texts, groups)
