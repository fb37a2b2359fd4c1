"""Time and peak memory at a registry's size and at a tenth of it, on synthetic reports.

    python -m benchmarks.scale

It needs 2 GB of TMPDIR, and an otherwise idle machine.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from spacy_kwcls.presets import presets

from .command import Cost, kwcls, python, size_table
from .registry import write_feed
from .synthetic import long_reports, short_reports
from .tcga import write_rows

CLASSES = 534
# Word2Vec reads at most 10,000 reports, so it would hide how the rest grows.
ONE_EPOCH = "--training.max_epochs=1", "--components.kw_textcat.model.word2vec_epochs=0"

PIPE_IN_ZONES = """
import json, sys, spacy
nlp = spacy.load(sys.argv[1])
for lines in spacy.util.minibatch(open(sys.argv[2]), 5_000):
    with nlp.memory_zone():
        assert all(doc.cats for doc in nlp.pipe(json.loads(line)["text"] for line in lines))
"""


def costs(training: int, predicted: int, folder: Path) -> Iterator[tuple[str, Cost]]:
    table = write_rows(long_reports(training, CLASSES), folder / "reports.jsonl")
    columns = table, "--label=histology", "--group=patient"
    model, corpus = folder / "model", folder / "corpus"
    yield "`kwcls train`, one epoch", kwcls("train", *columns, "--output", model, *ONE_EPOCH)
    options = "--output", folder / "begun", "--training.max_steps=1", ONE_EPOCH[1]
    yield "The same, stopped after two steps", kwcls("train", *columns, *options)
    yield "`kwcls convert`", kwcls("convert", *columns, "--test-share=0", "--output", corpus)
    paths = [f"--paths.{part}={corpus / part}.spacy" for part in ("train", "dev")]
    command = "-m", "spacy", "train", presets()["default"], "--output", folder / "training"
    yield "`spacy train` on those files, one epoch", python(*command, *paths, *ONE_EPOCH)
    table = write_rows(short_reports(predicted), folder / "short.jsonl")
    model = folder.parent / "0/model"  # One model for both sizes.
    yield "`kwcls predict`", kwcls("predict", model, table, "--output", folder / "codes.csv")
    feed = write_feed((row["text"] for row in short_reports(predicted)), folder / "short.hl7")
    yield (
        "The same, HL7 in and XML out",
        kwcls("predict", model, feed, "--output", folder / "a.xml"),
    )
    yield "`nlp.pipe` in memory zones", python("-c", PIPE_IN_ZONES, model, table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--training", type=int, default=124_000, help="reports of 560 words")
    parser.add_argument("--predicted", type=int, default=1_000_000, help="reports of 10 words")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        columns = {}
        for i, (name, part) in enumerate([("A tenth", 10), ("Full size", 1)]):
            (folder := Path(scratch, str(i))).mkdir()
            columns[name] = dict(costs(args.training // part, args.predicted // part, folder))
    print(size_table(columns))


if __name__ == "__main__":
    main()
