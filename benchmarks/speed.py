"""Speed against the plain PyTorch CNN, as ratios within one run, beside other classifiers.

    python -m benchmarks.speed DATA

DATA holds `tcga/` and `terms/`. Run it on an otherwise idle machine. fastText needs the
`benchmarks` extra, and `--rivals` with no name leaves out all the other classifiers.
"""

import argparse
import io
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config

from spacy_kwcls.corpus.scores import f1_scores
from spacy_kwcls.io.tables import read_table
from spacy_kwcls.prediction.loading import load_predictor
from spacy_kwcls.presets import presets

from . import plain_cnn, tcga
from .command import kwcls, seconds
from .rivals import RIVALS

TASK = "histology"
FILE_REPORTS = 40_000
EPOCHS = 5
REPEATS = 3

# Reports a second, and the codes of the test reports.
Measure = tuple[float, Sequence[str]]


@dataclass
class Bench:
    data: Path
    folder: Path

    def __post_init__(self) -> None:
        self.rows = tcga.divide(self.data, "test", 0)
        self.training, self.dev, self.test = ([r["text"] for r in rows] for rows in self.rows)
        kwcls("terms", self.data / "terms", "--output", self.folder / "terms")
        self.paths = {
            "paths.dev": str(self.data / "tcga/dev.jsonl.gz"),
            "paths.terms": str(self.folder / "terms"),
            "corpora.group": "id",
        }

    def train(self, preset: str, tasks: Sequence[str]) -> float:
        options = [f"--{name}={value}" for name, value in self.paths.items()]
        options += [f"--preset={preset}", *(f"--label={task}" for task in tasks)]
        table = self.data / "tcga/train.jsonl.gz"
        return kwcls("train", table, "--output", self.folder / preset, *options).seconds

    def epoch_rate(self) -> float:
        """Whole epochs of `paper` in spaCy's loop, with keywords, dev scores and checkpoints."""
        overrides = self.paths | {
            "paths.train": str(self.data / "tcga/train.jsonl.gz"),
            "corpora.labels": TASK,
            "training.max_epochs": EPOCHS,
        }
        nlp = init_nlp(load_config(presets()["paper"], overrides=overrides))
        taken = seconds(lambda: train(nlp, self.folder, stdout=io.StringIO()))
        return EPOCHS * len(self.training) / taken

    def plain_rates(self) -> tuple[float, float]:
        """In training, and in prediction."""
        classifier: Any = load_predictor(self.folder / "cnn").decider(TASK)
        network = classifier.shim.network
        plain = plain_cnn.PlainCNN(len(network.vocabulary), len(classifier.labels))
        training, test = (
            plain_cnn.like_length_batches([network.encode([text]).rows for text in texts])
            for texts in (self.training, self.test)
        )
        trained = seconds(lambda: plain_cnn.train(plain, training))
        predicted = median(seconds(lambda: plain_cnn.predict(plain, test)) for _ in range(REPEATS))
        return len(self.training) / trained, len(self.test) / predicted

    def in_python(
        self, preset: str, run: Callable[[Language, list[str]], Iterable[Doc]]
    ) -> Measure:
        """The median over pipelines that have read only the dev set, so the reports are new."""
        measures = []
        for _ in range(REPEATS):
            nlp = spacy.load(self.folder / preset)
            list(run(nlp, self.dev))
            start = time.perf_counter()
            results = [(doc.cats, doc._.kwcls[TASK]["label"]) for doc in run(nlp, self.test)]
            rate = len(results) / (time.perf_counter() - start)
            measures.append((rate, [label for _, label in results]))
        return sorted(measures)[REPEATS // 2]

    def from_file(self, preset: str, *options: str) -> Measure:
        rows = [{"text": text} for text in islice(cycle(self.test), FILE_REPORTS)]
        table, output = tcga.write_rows(rows, self.folder / "new.jsonl"), self.folder / "codes.csv"
        command = ["predict", self.folder / preset, table, "--output", output, *options]
        taken = median(kwcls(*command).seconds for _ in range(REPEATS))
        codes = [row.cells[TASK] for row in islice(read_table(output, [TASK]), len(self.test))]
        return FILE_REPORTS / taken, codes

    def rival(self, name: str) -> tuple[float, Measure]:
        """The seconds that it trains for, and its prediction."""
        start = time.perf_counter()
        predict = RIVALS[name][1](self.training, [row[TASK] for row in self.rows[0]])
        training = time.perf_counter() - start
        predict(self.dev)
        start = time.perf_counter()
        codes = predict(self.test)
        return training, (len(codes) / (time.perf_counter() - start), codes)

    def f1(self, codes: Sequence[str]) -> str:
        scores = f1_scores([row[TASK] for row in self.rows[2]], codes)
        return f"{100 * scores['micro_f1']:.1f} / {100 * scores['macro_f1']:.1f}"


def table_lines(bench: Bench, rivals: Sequence[str]) -> Iterator[str]:
    def line(name: str, measure: Measure, baseline: float, training: float = 0) -> str:
        rate, codes = measure
        cells = [name, f"{rate:,.0f}", f"{rate / baseline:.1f}x", bench.f1(codes) if codes else ""]
        return f"| {' | '.join(cells)} | {f'{training:.0f} s' if training else ''} |"

    training = {"cnn": bench.train("cnn", [TASK]), "default": bench.train("default", tcga.TASKS)}
    learning, plain = bench.plain_rates()
    yield "| Work | Reports/s | Ratio | Micro / macro F1 | Whole training |"
    yield "| --- " * 5 + "|"
    yield line("Plain CNN, a training epoch", (learning, []), learning)
    yield line("`paper`, a training epoch", (bench.epoch_rate(), []), learning)
    yield line("Plain CNN, prediction", (plain, []), plain)
    for preset, baseline in (("cnn", plain), ("default", plain / len(tcga.TASKS))):
        piped = bench.in_python(preset, lambda nlp, texts: nlp.pipe(texts))
        yield line(f"`{preset}`, `nlp.pipe`", piped, baseline, training[preset])
        yield line(f"`{preset}`, `nlp(text)`", bench.in_python(preset, map), baseline)
        for options in ([], ["--workers=2"]):
            name = f"`{preset}`, `{' '.join(['kwcls predict', *options])}`"
            yield line(name, bench.from_file(preset, *options), baseline)
    for rival in rivals:
        trained, measure = bench.rival(rival)
        yield line(RIVALS[rival][0], measure, plain, trained)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rivals", nargs="*", choices=RIVALS, default=list(RIVALS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for line in table_lines(Bench(args.data, Path(folder)), args.rivals):
            print(line, flush=True)


if __name__ == "__main__":
    main()
