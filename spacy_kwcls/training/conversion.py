"""A table to the train, dev and test files of `spacy train`."""

from itertools import accumulate, groupby
from pathlib import Path

from spacy.vocab import Vocab

from ..compiled import working_ahead
from ..corpus.docbins import pack_docs, write_packed
from ..corpus.labels import count_classes, label_key
from ..corpus.reports import Columns, Report
from ..corpus.splits import split_off
from ..corpus.store import tasks_of
from ..errors import InputError
from ..pipeline.tokenizer import WordTokenizer
from .corpora import labelled_reports

PARTS = ("train", "dev", "test")
# A `.spacy` file is written and read whole. A larger part is a folder of them, which spaCy reads.
MAX_FILE_WORDS = 20_000_000


def convert_table(
    table: Path, columns: Columns, folder: Path, dev_share: float, test_share: float, *, seed: int
) -> dict[str, int]:
    """Write the parts to a new folder, and return their sizes. A share of 0 leaves a part out."""
    if not (min(dev_share, test_share) >= 0 and dev_share + test_share < 1):
        raise InputError("--dev-share and --test-share must be 0 or more, and sum to less than 1.")
    reports = labelled_reports(table, columns)
    tasks = tasks_of(reports, columns.labels, table)
    # spaCy's own components compare labels as they are written.
    spellings = {
        (task, label_key(label)): label
        for task in tasks
        for label in count_classes(r.labels[task] for r in reports if task in r.labels)
    }
    for report in reports:
        report.labels = {t: spellings[t, label_key(x)] for t, x in report.labels.items()}
    parts = {"train": reports}
    for part, share in (("test", test_share), ("dev", dev_share)):
        if share:
            count = max(round(len(reports) * share), 1)
            parts["train"], parts[part] = split_off(parts["train"], count, seed)
    folder.mkdir()
    files = []
    for part, members in parts.items():
        path, shards = folder / f"{part}.spacy", _shards(members)
        for number, shard in enumerate(shards):
            files.append((shard, path / f"{number:05}.spacy" if len(shards) > 1 else path))
    # One file is compressed while the next is tokenised.
    packed = ((pack_docs(shard, tasks, WordTokenizer(Vocab())), path) for shard, path in files)
    for _, outcome in working_ahead(lambda job: write_packed(*job), packed, lambda: True):
        outcome.result()
    return {part: len(parts[part]) for part in PARTS if part in parts}


def _shards(reports: list[Report]) -> list[list[Report]]:
    totals = accumulate(report.word_count for report in reports)
    runs = groupby(zip(totals, reports, strict=True), lambda pair: pair[0] // MAX_FILE_WORDS)
    return [[report for _, report in run] for _, run in runs]
