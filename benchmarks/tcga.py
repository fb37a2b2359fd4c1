"""The ways in which the benchmarks divide the TCGA reports."""

import hashlib
import json
import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy_kwcls.io.tables import read_table

TASKS = ("site", "subsite", "histology")
FOLDS = 5
SPLITS = {
    "test": "the given train, dev and test sets",
    "folds": "cross-validation within train and dev, for choosing settings; the seed is the fold",
    "hospitals": "train and dev without a third of the hospitals, and the test reports of those",
    "abstracts": "cross-validation on Ohsumed instead, whose task is `label`; the seed is the fold",
}

SIZES = ("100", "300", "1000")
CUTS = {
    "whole": "the reports as they are",
    **{size: f"{size} reports in all, which the model must divide itself" for size in SIZES},
    "short": "the first 30 words of each report",
    "opening": "the first 128 words of each report",
    "hidden": "a third of the last task's classes of under 60 reports hidden from training",
}
HIDDEN_UNDER = 60

Rows = list[dict[str, str]]


def divide(data: Path, split: str, seed: int) -> tuple[Rows, Rows, Rows]:
    """The reports to train on, to stop on, and to score."""

    def read(part: str) -> Rows:
        rows = read_table(data / f"tcga/{part}.jsonl.gz", ["id", "hospital", "text", *TASKS])
        return [row.cells for row in rows]

    if split == "abstracts":
        table = read_table(data / "abstracts/ohsumed.jsonl.gz", ["id", "text", "label"])
        rows = [(row.cells, _bucket(row.cells["id"], FOLDS) == seed % FOLDS) for row in table]
        return [row for row, held in rows if not held], [], [row for row, held in rows if held]
    train, dev = read("train"), read("dev")
    if split == "folds":
        held = [row for row in train + dev if _bucket(row["id"], FOLDS) == seed % FOLDS]
        rest = [row for row in train + dev if _bucket(row["id"], FOLDS) != seed % FOLDS]
        dev = [row for row in rest if _bucket(row["id"], 7) == 0]
        return [row for row in rest if _bucket(row["id"], 7)], dev, held
    test = read("test")
    if split == "hospitals":
        left_out = {
            r["hospital"] for r in train + dev + test if _bucket(r["hospital"], 3) == seed % 3
        }
        train, dev = ([r for r in rows if r["hospital"] not in left_out] for rows in (train, dev))
        test = [row for row in test if row["hospital"] in left_out]
    return train, dev, test


def cut(
    name: str, task: str, train: Rows, dev: Rows, test: Rows, seed: int
) -> tuple[Rows, Rows, Rows]:
    """The same three parts after one of `CUTS`."""
    if name.isdecimal():
        return random.Random(seed).sample(train + dev, int(name)), [], test
    if words := {"short": 30, "opening": 128}.get(name):
        for row in train + dev + test:
            row["text"] = " ".join(row["text"].split()[:words])
    if name == "hidden":
        counts = Counter(row[task] for row in train)
        rare = sorted(label for label, count in counts.items() if count < HIDDEN_UNDER)
        hidden = set(random.Random(seed).sample(rare, len(rare) // 3))
        train, dev = ([row for row in rows if row[task] not in hidden] for rows in (train, dev))
    return train, dev, test


def benign_notes(data: Path, tasks: Iterable[str]) -> Rows:
    """GTEx's, marked as not reportable."""
    files = data.glob("pathology/benign_notes.jsonl.gz")
    marks = dict.fromkeys(tasks, "") | {"reportable": "no"}
    return [row.cells | marks for file in files for row in read_table(file, ["id", "text"])]


def write_rows(rows: Iterable[dict[str, Any]], path: Path) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def _bucket(name: str, buckets: int) -> int:
    return int(hashlib.sha256(f"fold {name}".encode()).hexdigest(), 16) % buckets
