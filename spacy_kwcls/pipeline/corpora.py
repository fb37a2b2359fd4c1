"""Training and dev corpora for spaCy's loop, from tables or `.spacy` files."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import resolve_dot_names

from ..corpus.docbins import annotate, doc_report
from ..corpus.reports import UNNAMED_TASK, Columns
from ..corpus.sources import has_columns, read_reports, visible_files
from ..corpus.splits import count_overlap, split_off
from ..corpus.store import StoredReport, store_reports, tasks_of
from ..corpus.strays import without_stray_labels
from ..errors import InputError
from ..text.docs import stand_in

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


class ReportExample(Example):
    """An `Example` that makes its `Doc` only when asked.

    spaCy's loop holds and shuffles a list of all examples. These are a few hundred bytes each.
    """

    __slots__ = ("corpus", "report")

    def __init__(self, report: StoredReport, corpus: "_Reading") -> None:
        self.report = report
        self.corpus = corpus

    def __len__(self) -> int:
        return self.report.word_count

    @property
    def x(self) -> Doc:  # type: ignore[override]
        nlp, text = self.corpus.nlp, self.report.text
        return nlp.make_doc(text) if self.corpus.tokenize else stand_in(nlp.vocab, text)

    @property
    def y(self) -> Doc:  # type: ignore[override]
        doc = self.x if self.corpus.tokenize else Doc(self.corpus.nlp.vocab)
        return annotate(doc, self.report, self.corpus.tasks)

    predicted, reference = x, y

    @property
    def alignment(self) -> Any:
        return Example(self.x, self.y).alignment


@dataclass(frozen=True)
class _Reading:
    nlp: Language
    tasks: list[str]
    tokenize: bool


@dataclass(frozen=True)
class ReportCorpus:
    source: Source
    part: str

    def __call__(self, nlp: Language) -> Iterator[Example]:
        source = self.source
        versions = tuple(_version(path) for path in (source.train, source.dev) if path)
        tasks, parts = _load(source, versions)
        # spaCy copies each example's tokens at every step, which costs as much as the CNN does.
        tokenize = not all(getattr(pipe, "reads_text", False) for _, pipe in nlp.components)
        reading = _Reading(nlp, tasks, tokenize)
        return (ReportExample(report, reading) for report in parts[self.part])


def labelled_reports(path: Path, columns: Columns) -> list[StoredReport]:
    """Those of a file that a model may learn from."""
    return without_stray_labels(store_reports(read_reports(path, columns), path), path)


def configured_corpus(nlp: Language, part: str) -> Callable[[Language], Iterable[Example]]:
    config = nlp.config.interpolate()
    return resolve_dot_names(config, [config["training"][f"{part}_corpus"]])[0]


def training_seed(nlp: Language | None) -> int:
    return (nlp.config.interpolate()["training"]["seed"] or 0) if nlp else 0


def training_reports(
    get_examples: Callable[[], Iterable[Example]], nlp: Language | None
) -> list[StoredReport]:
    """The whole training set, even where spaCy offers only the start of a stream."""
    streamed = nlp and nlp.config["training"]["max_epochs"] == -1 and nlp.config["paths"]["train"]
    examples = configured_corpus(nlp, "train")(nlp) if nlp and streamed else get_examples()
    return reports_of(examples)


def reports_of(examples: Iterable[Example]) -> list[StoredReport]:
    stored: list[StoredReport] = []

    def others() -> Iterator:
        for row, example in enumerate(examples, 1):
            if isinstance(example, ReportExample):
                stored.append(example.report)
            else:
                yield doc_report(example.reference, row)

    return store_reports(others(), "The training data") + stored


def _version(path: Path) -> tuple[tuple[str, int, int], ...]:
    files = visible_files(path) if path.is_dir() else [path] * path.exists()
    return tuple((str(f.resolve()), f.stat().st_mtime_ns, f.stat().st_size) for f in files)


@lru_cache(maxsize=1)
def _load(source: Source, _versions: object) -> tuple[list[str], dict[str, list[StoredReport]]]:
    """Cached, because spaCy makes the corpora anew for each stage of a run."""
    if source.train is None:
        raise InputError("Give the training reports with --paths.train.")
    columns = source.columns
    if not columns.labels and has_columns(source.train):
        columns = replace(columns, labels=(UNNAMED_TASK,))
    train = labelled_reports(source.train, columns)
    tasks = tasks_of(train, columns.labels, source.train)
    dev: list[StoredReport] = []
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
