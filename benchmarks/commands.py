"""Time and peak memory of the other commands, on a small input and one 100 times as large.

    python -m benchmarks.commands DATA

DATA holds `tcga/`, `terms/` and `radiology/`. Run it on an otherwise idle machine.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from spacy_kwcls.io.tables import read_table

from . import tcga
from .command import Cost, kwcls, python, size_table
from .synthetic import made_up_word

SIZES = {"400 rows": 400, "40,000 rows": 40_000}
CONCEPTS_A_ROW = 25


def repeated(rows: tcga.Rows, count: int, path: Path) -> Path:
    """Real rows over and over, each for a new patient and with a new word."""
    numbered = enumerate(islice(cycle(rows), count))
    fresh = (
        r | {"id": str(i), "text": f"{r['text']} {made_up_word(10**6 + i)}"} for i, r in numbered
    )
    return tcga.write_rows(fresh, path)


def made_up_concepts(count: int) -> Iterator[dict[str, Any]]:
    """In the layout of scispaCy's knowledge bases, with four names each."""
    rng = random.Random(0)
    for i in range(count):
        name, *others = (
            " ".join(made_up_word(rng.randrange(50_000)) for _ in range(3)) for _ in range(4)
        )
        yield {"concept_id": f"MADE_UP:{i}", "canonical_name": name, "aliases": others}


def costs(data: Path, count: int, folder: Path) -> Iterator[tuple[str, Cost]]:
    reports = repeated(tcga.divide(data, "test", 0)[2], count, folder / "reports.jsonl")
    rows = [row.cells for row in read_table(data / "radiology/clauses.jsonl", ["text", "label"])]
    clauses = repeated(random.Random(0).sample(rows, len(rows)), count, folder / "clauses.jsonl")
    model, finder, output = folder / "default", folder / "finder", f"--output={folder}/out.jsonl"
    yield "`predict`", kwcls("predict", model, reports, output)
    yield "`predict --evidence`", kwcls("predict", model, reports, output, "--evidence")
    yield "`predict --case`", kwcls("predict", model, reports, output, "--case=id")
    yield "`evaluate --report`", kwcls("evaluate", model, reports, "--report", folder / "r.html")
    yield "`calibrate`", kwcls("calibrate", model, reports, "--output", folder / "calibrated")
    yield "`bigrams`", kwcls("bigrams", model, reports, output, "--group=id")
    options = "--preset=clauses", "--label=label", "--group=id", "--terms", folder / "terms"
    yield "`train --preset clauses`", kwcls("train", clauses, *options, "--output", finder)
    yield "`predict`, clause mode", kwcls("predict", finder, clauses, output)
    concepts = tcga.write_rows(made_up_concepts(CONCEPTS_A_ROW * count), folder / "concepts.jsonl")
    name = f"`terms`, {CONCEPTS_A_ROW} made-up concepts a row"
    yield name, kwcls("terms", concepts, "--output", folder / "made-up")


def import_seconds(folder: Path) -> float:
    """What spaCy spends on our entry points when it makes any pipeline."""
    code = f"""
import pathlib, time, spacy
start = time.perf_counter()
import spacy_kwcls.registry
pathlib.Path({str(folder / "seconds")!r}).write_text(str(time.perf_counter() - start))
"""
    python("-c", code)
    return float((folder / "seconds").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print(f"`kwcls --help`: {median(kwcls('--help').seconds for _ in range(5)):.2f} s")
        print(f"Added to `spacy.blank`: {import_seconds(folder):.3f} s")
        terms = kwcls("terms", data / "terms", "--output", folder / "terms")
        print(f"`kwcls terms` on DATA: {terms.seconds:.1f} s", flush=True)
        options = [f"--label={task}" for task in tcga.TASKS]
        options += ["--group=id", f"--terms={folder / 'terms'}", f"--output={folder / 'default'}"]
        kwcls("train", data / "tcga/train.jsonl.gz", *options)
        dict(costs(data, min(SIZES.values()), folder))  # Compiles the kernels.
        print(size_table({name: dict(costs(data, size, folder)) for name, size in SIZES.items()}))


if __name__ == "__main__":
    main()
