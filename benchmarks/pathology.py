"""The built-in coder's accuracy and screening, with and without a terminology.

    python -m benchmarks.pathology DATA [--parts train dev]

DATA holds `tcga/`, `pathology/`, `terms/`, `rules/` and `registry/`. It scores TCGA's test reports,
unless other parts are named.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, median

from scripts.fit_coder import examples, labelled, refit
from spacy_kwcls.icdo.ranges import code_number
from spacy_kwcls.io.tables import read_table
from spacy_kwcls.prediction.loading import load_predictor
from spacy_kwcls.tumors.assembly import Coded
from spacy_kwcls.tumors.coder import Coder

from . import tcga
from .command import kwcls, seconds
from .screening import KeywordScreen, negative_parts

Rows = Sequence[dict[str, str]]
Figures = Iterator[tuple[str, str]]

BUILTIN = Path("builtin:pathology")
CODES = ("subsite", "histology", "behavior", "laterality")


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


def growth(coder: Coder, texts: list[str]) -> Figures:
    code, joined = coder.code, "\n".join(texts)
    short, long = (
        median(seconds(lambda size=size: code([joined[:size]])) for _ in range(3))  # type: ignore[misc]
        for size in (100_000, 1_000_000)
    )
    yield "Time for a million characters, against 100,000", f"{long / short:.1f}"


def read(path: Path, *columns: str) -> list[dict[str, str]]:
    return [cells for _, cells in read_table(path, ["text", *columns])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", default=["test"])
    arguments = parser.parse_args()
    data = arguments.data
    rows, fitting = labelled(data, *arguments.parts), labelled(data, "train", "dev")
    texts = [row["text"] for row in rows]
    columns = []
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
            columns.append(dict(figures))
    usual = KeywordScreen(data / "registry/seer-reportability-keywords.txt")
    columns.append(dict(screening(lambda texts: list(map(usual.keeps, texts)), data, rows)))
    print("| | With `--terms` | Without | IMS's keywords |\n| --- | --- | --- | --- |")
    for figure in columns[0]:
        print(f"| {figure} | {' | '.join(column.get(figure, '') for column in columns)} |")


if __name__ == "__main__":
    main()
