"""The built-in coder's accuracy, screening and speed, with and without a terminology.

    python -m benchmarks.pathology DATA [--parts train dev]

DATA holds `tcga/`, `pathology/`, `terms/`, `rules/` and `registry/`. It scores TCGA's test reports,
unless other parts are named.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean, median

import numpy as np

from scripts.fit_coder import examples, labelled, refit
from spacy_kwcls.icdo.ranges import code_number
from spacy_kwcls.io.tables import read_table
from spacy_kwcls.prediction.loading import load_predictor
from spacy_kwcls.text.words import split_words
from spacy_kwcls.tumors.assembly import Coded
from spacy_kwcls.tumors.coder import Coder

from . import plain_cnn, tcga
from .command import kwcls, seconds
from .screening import KeywordScreen, negative_parts

Rows = Sequence[dict[str, str]]
Figures = Iterator[tuple[str, str]]

BUILTIN = Path("builtin:pathology")
CODES = ("subsite", "histology", "behavior", "laterality")
FILE_REPORTS = 40_000


def label(coded: Coded, task: str) -> str:
    return coded.tumors[0].choices[task].label if coded.tumors else ""


def accuracy(coder: Coder, rows: Rows, task: str) -> str:
    """With one label for each report, this is micro F1 too."""
    pairs = zip(coder.code([row["text"] for row in rows]), rows, strict=True)
    return f"{100 * fmean(label(coded, task) == row[task] for coded, row in pairs):.1f}"


def coding(coder: Coder, data: Path, rows: Rows) -> Figures:
    for task in tcga.TASKS:
        yield f"TCGA {task}", accuracy(coder, rows, task)
    paired = [r for r in rows if r["laterality"] and coder.groups.paired[code_number(r["subsite"])]]
    yield f"Laterality, {len(paired)} in paired sites", accuracy(coder, paired, "laterality")
    graded = [row for row in rows if row["grade"].isdecimal()]
    yield f"Grade 1 to 4, {len(graded)} reports", accuracy(coder, graded, "grade")
    strings = read(data / "pathology/diagnoses.jsonl.gz", "id", "histology")
    yield "Diagnosis strings, histology", accuracy(coder, strings, "histology")
    odd = [row for row in strings if int(row["id"], 16) % 2]
    yield "The half of them that guided no rule", accuracy(coder, odd, "histology")


def unseen_classes(coder: Coder, fitting: Rows, rows: Rows) -> Figures:
    """Each class's reports, by a ranker that was fitted without any report of that class."""
    for task, number in (
        ("site", lambda c: int(c[1:])),
        ("subsite", code_number),
        ("histology", int),
    ):
        candidates, right, truth = examples(coder, fitting, task)
        fitted, hits = coder.weights, 0
        for gold in {row[task] for row in rows}:
            others = truth != number(gold)
            refit(coder, task, candidates[others], right[others])
            own = coder.code([row["text"] for row in rows if row[task] == gold])
            hits += sum(label(coded, task) == gold for coded in own)
        coder.use_weights(fitted)
        yield f"TCGA {task}, by weights that never saw the class", f"{100 * hits / len(rows):.1f}"


def screening(keeps: Callable[[list[str]], list[bool]], data: Path, rows: Rows) -> Figures:
    cancers = [row["text"] for row in rows]
    yield f"Dropped, of {len(cancers):,} cancer reports", str(keeps(cancers).count(False))
    notes = [row["text"] for row in read(data / "pathology/benign_notes.jsonl.gz")]
    for name, texts in (("benign notes", notes), ("negative parts", [*negative_parts(cancers)])):
        yield f"Kept, of {len(texts):,} {name}", str(sum(keeps(texts)))


def hard_cases(coder: Coder, data: Path) -> Figures:
    cases = [json.loads(line) for line in (data / "pathology/cases.jsonl").read_text().splitlines()]
    right = sum(
        coded.reportable
        in {"not yes": ("no", "unsure")}.get(case["reportable"], [case["reportable"]])
        and all(label(coded, task) == case[task] for task in CODES if case[task])
        for case, coded in zip(cases, coder.code([case["text"] for case in cases]), strict=True)
    )
    yield f"Right, of {len(cases)} model-written cases", str(right)


def speed(model: Path, terms: Path | None, texts: list[str], plain: float, folder: Path) -> Figures:
    nlp = load_predictor(model, terms=terms).nlp
    table = tcga.write_rows(
        ({"text": text} for text in islice(cycle(texts), FILE_REPORTS)), folder / "new.jsonl"
    )
    command = ["predict", model, table, "--output", folder / "codes.csv"]
    command += ["--terms", terms] if terms else []
    runs: dict[str, tuple[int, Callable[[], object]]] = {
        "`kwcls predict`": (FILE_REPORTS, lambda: kwcls(*command)),
        "With `--workers 2`": (FILE_REPORTS, lambda: kwcls(*command, "--workers=2")),
        "`nlp.pipe`": (len(texts), lambda: list(nlp.pipe(texts))),
        "`nlp(text)`": (len(texts), lambda: list(map(nlp, texts))),
    }
    nlp(texts[0])
    for name, (count, run) in runs.items():
        yield f"{name}, times the plain CNN", f"{count / seconds(run) / plain:.1f}"


def growth(coder: Coder, texts: list[str]) -> Figures:
    code, joined = coder.code, "\n".join(texts)
    short, long = (
        median(seconds(lambda size=size: code([joined[:size]])) for _ in range(3))  # type: ignore[misc]
        for size in (100_000, 1_000_000)
    )
    yield "Time for a million characters, against 100,000", f"{long / short:.1f}"


def plain_rate(texts: Sequence[str]) -> float:
    """Reports a second. Which words they are, and how the weights are set, costs it nothing."""
    rng = np.random.default_rng(0)
    reports = [rng.integers(1, 10_000, max(len(split_words(text)), 5)) for text in texts]
    model, batches = plain_cnn.PlainCNN(10_000, 96), plain_cnn.like_length_batches(reports)
    return len(texts) / median(seconds(lambda: plain_cnn.predict(model, batches)) for _ in range(3))


def read(path: Path, *columns: str) -> list[dict[str, str]]:
    return [cells for _, cells in read_table(path, ["text", *columns])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", default=["test"])
    parser.add_argument(
        "--time", nargs="*", type=Path, default=[], help="trained models to time too"
    )
    arguments = parser.parse_args()
    data = arguments.data
    rows, fitting = labelled(data, *arguments.parts), labelled(data, "train", "dev")
    texts = [row["text"] for row in rows]
    plain, columns = plain_rate(texts), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kwcls("terms", data / "terms", data / "rules", "--output", folder / "terms")
        for terms in (folder / "terms", None):
            coder = load_predictor(BUILTIN, terms=terms).decider("site").coder

            def keeps(texts: list[str], coder: Coder = coder) -> list[bool]:
                return [coded.reportable != "no" for coded in coder.code(texts)]

            figures = [*coding(coder, data, rows), *unseen_classes(coder, fitting, rows)]
            figures += [
                *hard_cases(coder, data),
                *screening(keeps, data, rows),
                *growth(coder, texts),
            ]
            columns.append(dict([*figures, *speed(BUILTIN, terms, texts, plain, folder)]))
        for model in arguments.time:
            each = plain / len(load_predictor(model).tasks)
            print(model, *map(": ".join, speed(model, None, texts, each, folder)), sep="\n  ")
    usual = KeywordScreen(data / "registry/seer-reportability-keywords.txt")
    columns.append(dict(screening(lambda texts: list(map(usual.keeps, texts)), data, rows)))
    print("| | With `--terms` | Without | IMS's keywords |\n| --- | --- | --- | --- |")
    for figure in columns[0]:
        print(f"| {figure} | {' | '.join(column.get(figure, '') for column in columns)} |")
    print(f"The plain CNN reads {plain:,.0f} reports a second.")


if __name__ == "__main__":
    main()
