"""Speed against the plain PyTorch CNN, as ratios within one run.

    python -m benchmarks.speed DATA

DATA holds `tcga/` and `terms/`. Run it on an otherwise idle machine.
"""

import argparse
import io
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import spacy
from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config

from spacy_kwcls.corpus.reports import Columns, read_reports
from spacy_kwcls.pipeline.loading import load_model
from spacy_kwcls.presets import presets
from spacy_kwcls.terms.terminology import build_terminology

from . import plain_cnn, tcga
from .command import kwcls

FILE_REPORTS = 40_000
EPOCHS = 5
REPEATS = 3


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def epoch_seconds(data: Path, folder: Path) -> float:
    """A whole epoch of `paper` in spaCy's loop: keywords, dev scores and checkpoints included."""
    overrides = {
        "paths.train": str(data / "tcga/train.jsonl.gz"),
        "paths.dev": str(data / "tcga/dev.jsonl.gz"),
        "paths.terms": str(folder / "terms"),
        "corpora.labels": "histology",
        "corpora.group": "id",
        "training.max_epochs": EPOCHS,
    }
    nlp = init_nlp(load_config(presets()["paper"], overrides=overrides))
    return seconds(lambda: train(nlp, folder, stdout=io.StringIO())) / EPOCHS


def fresh_seconds(model: Path, warm_up: list[str], work: Callable[[Language], object]) -> float:
    """The median over pipelines that have read only `warm_up`, so the timed reports are new."""

    def once() -> float:
        nlp = spacy.load(model)
        list(nlp.pipe(warm_up))
        return seconds(lambda: work(nlp))

    return median(once() for _ in range(REPEATS))


def file_seconds(model: Path, texts: list[str], folder: Path) -> float:
    table = folder / "reports.jsonl"
    with table.open("w") as file:
        file.writelines(json.dumps({"text": t}) + "\n" for t in islice(cycle(texts), FILE_REPORTS))
    output = folder / "codes.csv"
    return seconds(lambda: kwcls("predict", model, table, "--output", output))


def training_seconds(
    data: Path, terms: Path, model: Path, tasks: Sequence[str], preset: str
) -> float:
    options = [f"--dev={data / 'tcga/dev.jsonl.gz'}", f"--terms={terms}", f"--preset={preset}"]
    options += [f"--output={model}", "--group=id", *(f"--label={task}" for task in tasks)]
    return seconds(lambda: kwcls("train", data / "tcga/train.jsonl.gz", *options))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    training, dev, test = (
        [report.text for report in read_reports(data / f"tcga/{part}.jsonl.gz", Columns())]
        for part in ("train", "dev", "test")
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder, model = Path(scratch), Path(scratch) / "model-best"
        build_terminology(list((data / "terms").iterdir()), folder / "terms")
        epoch = epoch_seconds(data, folder)
        classifier: Any = load_model(model)[1]
        network = classifier.shim.network
        plain = plain_cnn.PlainCNN(len(network.vocabulary), len(classifier.labels))
        training_batches, test_batches = (
            plain_cnn.like_length_batches([network.encode([text]).rows for text in texts])
            for texts in (training, test)
        )
        plain_training = len(training) / plain_cnn.training_seconds(plain, training_batches)
        plain_prediction = len(test) / median(
            plain_cnn.prediction_seconds(plain, test_batches) for _ in range(REPEATS)
        )
        piped = fresh_seconds(model, dev, lambda nlp: [doc.cats for doc in nlp.pipe(test)])
        single = fresh_seconds(model, dev, lambda nlp: [nlp(text).cats for text in test])
        whole_file = file_seconds(model, test, folder)
        three_tasks = folder / "default"
        default_training = training_seconds(
            data, folder / "terms", three_tasks, tcga.TASKS, "default"
        )
        cnn_training = training_seconds(
            data, folder / "terms", folder / "cnn", ["histology"], "cnn"
        )
        default_piped = fresh_seconds(
            three_tasks, dev, lambda nlp: [doc.cats for doc in nlp.pipe(test)]
        )
        default_file = file_seconds(three_tasks, test, folder)
    print("| Work | Reports/s | Plain CNN | Ratio |\n| --- | --- | --- | --- |")
    for name, ours, baseline in [
        ("A training epoch of `paper`", len(training) / epoch, plain_training),
        ("`nlp.pipe`", len(test) / piped, plain_prediction),
        ("`nlp(text)`", len(test) / single, plain_prediction),
        (f"`kwcls predict`, {FILE_REPORTS:,} reports", FILE_REPORTS / whole_file, plain_prediction),
        ("`default`, three tasks, `nlp.pipe`", len(test) / default_piped, plain_prediction / 3),
        (
            "`default`, three tasks, `kwcls predict`",
            FILE_REPORTS / default_file,
            plain_prediction / 3,
        ),
    ]:
        print(f"| {name} | {ours:,.0f} | {baseline:,.0f} | {ours / baseline:.1f}x |")
    print(f"\n`kwcls train --preset cnn`: {cnn_training:.0f} s")
    print(f"`kwcls train`, three tasks: {default_training:.0f} s")


if __name__ == "__main__":
    main()
