"""Training and dev corpora for spaCy's loop, from tables or `.spacy` files."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from spacy.language import Language
from spacy.training import Example

from ..classifier.base import needs_docs
from ..corpus.examples import ReportExample
from ..corpus.reports import UNNAMED_TASK, Columns, Report
from ..corpus.sources import has_columns, read_reports
from ..corpus.splits import count_overlap, split_off
from ..corpus.store import store_reports, tasks_of
from ..corpus.strays import without_stray_labels
from ..errors import InputError
from ..io.files import visible_files

logger = logging.getLogger(__name__)

# More dev reports than this slow every epoch and tell little more.
MAX_SPLIT_DEV = 20_000


@dataclass(frozen=True)
class Source:
    train: Path | None
    dev: Path | None
    columns: Columns
    dev_share: float
    seed: int


@dataclass(frozen=True)
class ReportCorpus:
    source: Source
    part: str

    def __call__(self, nlp: Language) -> Iterator[Example]:
        source = self.source
        versions = tuple(
            _version(path)
            for path in (source.train, source.dev, source.columns.label_table)
            if path
        )
        tasks, parts = _load(source, versions)
        tokenize = needs_docs(nlp.tokenizer, nlp.components)
        return (ReportExample(report, nlp, tasks, tokenize) for report in parts[self.part])


def labelled_reports(path: Path, columns: Columns) -> list[Report]:
    """Those of a file that a model may learn from."""
    return without_stray_labels(store_reports(read_reports(path, columns), path), path)


def _version(path: Path) -> tuple[tuple[str, int, int], ...]:
    files = visible_files(path) if path.is_dir() else [path] * path.exists()
    return tuple((str(f.resolve()), f.stat().st_mtime_ns, f.stat().st_size) for f in files)


@lru_cache(maxsize=1)
def _load(source: Source, _versions: object) -> tuple[list[str], dict[str, list[Report]]]:
    """Cached, because spaCy makes the corpora anew for each stage of a run."""
    if source.train is None:
        raise InputError("Give the training reports with --paths.train.")
    columns = source.columns
    if not columns.labels and (columns.label_table or has_columns(source.train)):
        columns = replace(columns, labels=(UNNAMED_TASK,))
    train = labelled_reports(source.train, columns)
    tasks = tasks_of(train, columns.labels, source.train)
    dev: list[Report] = []
    if source.dev is None and source.dev_share:
        count = min(max(round(len(train) * source.dev_share), 1), MAX_SPLIT_DEV)
        train, dev = split_off(train, count, source.seed)
        logger.info("Held out %s reports as the dev set.", f"{len(dev):,}")
    elif source.dev:
        dev_columns = replace(columns, labels=tuple(tasks))
        dev = labelled_reports(source.dev, dev_columns)
        tasks_of(dev, tasks, source.dev)
        if shared := count_overlap(train, dev):
            logger.warning(
                "%s of the dev reports share their patient or their text with a training report, "
                "so dev scores will flatter.",
                f"{shared:,}",
            )
    return tasks, {"train": train, "dev": dev}
