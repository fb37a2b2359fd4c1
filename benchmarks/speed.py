"""Speed against the plain PyTorch CNN, as ratios within one run, beside other classifiers.

    python -m benchmarks.speed DATA

DATA holds `tcga/`, `terms/` and `rules/`. Run it on an otherwise idle machine. fastText needs the
`benchmarks` extra, and `--rivals` with no name leaves out all the other classifiers.
"""

import argparse
import io
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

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
from .synthetic import spliced

TASK = "histology"
FILE_REPORTS = 40_000
EPOCHS = 5
BUILTIN = Path("builtin:pathology")
NO_READER = "--initialize.components.kw_textcat.reader=none"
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
        kwcls("terms", self.data / "terms", self.data / "rules", "--output", self.folder / "terms")
        texts = [*self.test, *spliced(self.test, FILE_REPORTS - len(self.test))]
        self.table = tcga.write_rows(({"text": text} for text in texts), self.folder / "new.jsonl")
        self.paths = {
            "paths.dev": str(self.data / "tcga/dev.jsonl.gz"),
            "paths.terms": str(self.folder / "terms"),
            "corpora.group": "id",
        }

    def train(self, name: str, tasks: Sequence[str], *settings: str) -> float:
        options = [f"--{key}={value}" for key, value in self.paths.items()]
        options += [*settings, *(f"--label={task}" for task in tasks)]
        table = self.data / "tcga/train.jsonl.gz"
        return kwcls("train", table, "--output", self.folder / name, *options).seconds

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
        plain = plain_cnn.PlainCNN(len(network.vocabulary), len(classifier.tasks[0].labels))
        training, test = (
            plain_cnn.like_length_batches([network.encode([text]).rows for text in texts])
            for texts in (self.training, self.test)
        )
        trained = seconds(lambda: plain_cnn.train(plain, training))
        predicted = median(seconds(lambda: plain_cnn.predict(plain, test)) for _ in range(REPEATS))
        return len(self.training) / trained, len(self.test) / predicted

    def in_python(
        self, model: Path, run: Callable[[Language, list[str]], Iterable[Doc]]
    ) -> Measure:
        """The median over pipelines that have read only the dev set, so the reports are new."""
        measures = []
        for _ in range(REPEATS):
            nlp = load_predictor(model, with_nlp=True).nlp
            list(run(nlp, self.dev))
            start = time.perf_counter()
            results = [(doc.cats, doc._.kwcls[TASK]["label"]) for doc in run(nlp, self.test)]
            rate = len(results) / (time.perf_counter() - start)
            measures.append((rate, [label for _, label in results]))
        return sorted(measures)[REPEATS // 2]

    def from_file(self, model: Path, *options: str) -> Measure:
        command = ["predict", model, self.table, "--output", self.folder / "codes.csv", *options]
        taken = median(kwcls(*command).seconds for _ in range(REPEATS))
        rows = islice(read_table(self.folder / "codes.csv", [TASK]), len(self.test))
        return FILE_REPORTS / taken, [row.cells[TASK] for row in rows]

    def first_code(self, model: Path) -> float:
        """The seconds of a whole command on one report."""
        table = tcga.write_rows([{"text": self.test[0]}], self.folder / "one.jsonl")
        command = "predict", model, table, "--output", self.folder / "one.csv"
        return median(kwcls(*command).seconds for _ in range(5))

    def rival(self, name: str) -> tuple[float, Measure]:
        """The seconds that it trains for, and its prediction."""
        start = time.perf_counter()
        predict = RIVALS[name][1](self.training, [row[TASK] for row in self.rows[0]])
        training = time.perf_counter() - start
        predict(self.dev)
        taken = median(seconds(lambda: predict(self.test)) for _ in range(REPEATS))
        return training, (len(self.test) / taken, predict(self.test))

    def f1(self, codes: Sequence[str]) -> str:
        scores = f1_scores([row[TASK] for row in self.rows[2]], codes)
        return f"{100 * scores['micro_f1']:.1f} / {100 * scores['macro_f1']:.1f}"


def table_lines(bench: Bench, rivals: Sequence[str]) -> Iterator[str]:
    def line(name: str, measure: Measure, *baselines: float) -> str:
        rate, codes = measure
        ratios = [f"{rate / own:.1f}x" if own else "" for own in (*baselines, 0)[:2]]
        return (
            f"| {' | '.join([name, f'{rate:,.0f}', *ratios, bench.f1(codes) if codes else ''])} |"
        )

    training = {
        "cnn": bench.train("cnn", [TASK], "--preset=cnn"),
        "unread": bench.train("unread", [TASK], "--preset=cnn", NO_READER),
        "default": bench.train("default", tcga.TASKS),
    }
    others = {rival: bench.rival(rival) for rival in rivals}
    fast = others["fasttext"][1][0] if "fasttext" in others else 0
    learning, plain = bench.plain_rates()
    yield "| Work | Reports/s | Against the plain CNN | Against fastText | Micro / macro F1 |"
    yield "| --- " * 5 + "|"
    yield line("Plain CNN, a training epoch", (learning, []), learning)
    yield line("`paper`, a training epoch", (bench.epoch_rate(), []), learning)
    yield line("Plain CNN, prediction", (plain, []), plain, fast)
    for rival, (_, measure) in others.items():
        yield line(RIVALS[rival][0], measure, plain, fast)
    models = {
        "`builtin:pathology`": (BUILTIN, 1),
        "`default`": (bench.folder / "default", len(tcga.TASKS)),
        "`cnn`": (bench.folder / "cnn", 1),
        "`cnn`, no reader": (bench.folder / "unread", 1),
    }
    for name, (model, tasks) in models.items():
        measures = {
            "kwcls predict": bench.from_file(model),
            "nlp.pipe": bench.in_python(model, lambda nlp, texts: nlp.pipe(texts)),
            "nlp(text)": bench.in_python(model, map),
        }
        for interface, measure in measures.items():
            yield line(f"{name}, `{interface}`", measure, plain / tasks, fast / tasks)
    yield "\n| Model | Whole training | From start to the first code |\n" + "| --- " * 3 + "|"
    for name, (model, _) in models.items():
        trained = f"{training[model.name]:.0f} s" if model.name in training else ""
        yield f"| {name} | {trained} | {bench.first_code(model):.2f} s |"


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
