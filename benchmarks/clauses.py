"""Clause mode on model-labelled radiology clauses: the paper's grid and the preset.

    python -m benchmarks.clauses DATA

DATA holds `radiology/` and `terms/`.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import brier_score_loss, f1_score, recall_score

from spacy_kwcls.clauses.svm import Rows
from spacy_kwcls.clauses.training import ClauseSettings, read_captions
from spacy_kwcls.io.tables import read_table
from spacy_kwcls.prediction.loading import load_predictor
from spacy_kwcls.reading.reader import Reader
from spacy_kwcls.reading.units import read_clauses
from spacy_kwcls.weighting.weights import WEIGHTS

from .command import kwcls
from .tcga import write_rows

Array = np.ndarray
Clauses = list[dict[str, str]]

QUERY = "cancer carcinoma adenocarcinoma malignant malignancy metastasis metastatic lymphoma"
VARIANTS = {
    "plain": ("none", False),
    "x factor": ("frequency", False),
    "x factor, PageRank": ("pagerank", False),
    "x factor, PageRank, log-scaled": ("pagerank", True),
}


def column(rows: Clauses, name: str) -> Array:
    return np.array([row[name] for row in rows])


def print_row(name: str, rows: Clauses, flags: Array) -> None:
    gold, source = column(rows, "label") == "cancer", column(rows, "source")
    parts = [source != "", source == "radiology", source == "note", column(rows, "fold") >= "2"]
    cells = [
        f"{f1_score(gold[p], flags[p], average='macro'):.3f}"
        f" / {recall_score(gold[p], flags[p]):.2f}"
        for p in parts
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def train(rows: Clauses, folder: Path, *options: object) -> Any:
    table = write_rows(rows, folder / "train.jsonl")
    shared = ["--preset", "clauses", "--label", "label", "--group", "report"]
    kwcls("train", table, *shared, "--output", folder / "model", *options)
    return load_predictor(folder / "model", with_nlp=True).nlp


def preset_predictions(rows: Clauses, folder: Path, *options: object) -> tuple[Array, Array]:
    """Each fold's flags and probabilities, from a pipeline trained on the other folds."""
    folds, flags, scores = column(rows, "fold"), np.zeros(len(rows), bool), np.zeros(len(rows))
    for fold in np.unique(folds):
        nlp = train([row for row in rows if row["fold"] != fold], folder, *options)
        docs = list(nlp.pipe(row["text"] for row in rows if row["fold"] == fold))
        flags[folds == fold] = [doc._.kwcls["label"]["label"] == "cancer" for doc in docs]
        scores[folds == fold] = [doc.cats["cancer"] for doc in docs]
    return flags, scores


def print_grid(rows: Clauses, reader: Reader, captions: list[str]) -> None:
    readings = list(read_clauses(reader, [row["text"] for row in rows]))
    caption_readings = list(read_clauses(reader, captions))
    folds = column(rows, "fold")
    for weighting in WEIGHTS:
        for name, (factor, log_scale) in VARIANTS.items():
            settings = ClauseSettings(
                term_set="paper",
                weighting=weighting,
                factor=factor,
                log_scale=log_scale,
                cost=1.0,
                balanced=False,
                caption_weight=0.0,
                malignancy_rule=False,
                recall_target=0.0,
            )
            recipe = settings.recipe(caption_readings, seed=0)
            data = Rows(list(map(settings.terms, readings)), column(rows, "label") == "cancer")
            flags = np.zeros(len(rows), bool)
            for held in (folds == fold for fold in np.unique(folds)):
                flags[held] = recipe.fit(data.take(~held)).predict(data.take(held).terms)
            print_row(f"{weighting}, {name}", rows, flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-grid", action="store_true")
    args = parser.parse_args()
    names = ["report", "fold", "source", "label", "text"]
    rows = [row.cells for row in read_table(args.data / "radiology/clauses.jsonl", names)]
    captions = args.data / "radiology/captions.jsonl.gz"
    print(
        "| Macro F1 / cancer recall | All | Radiology | Notes | Folds 2 to 4 |\n"
        + "| --- " * 5
        + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        terms = "--terms", folder / "terms"
        kwcls("terms", args.data / "terms", "--output", folder / "terms")
        print_row("`clauses`, no captions", rows, preset_predictions(rows, folder, *terms)[0])
        flags, scores = preset_predictions(rows, folder, *terms, "--captions", captions)
        print_row("`clauses`", rows, flags)
        reader = load_predictor(folder / "model").decider("label").finder.reader
        if not args.no_grid:
            print_grid(rows, reader, read_captions(captions, QUERY))
        gold = column(rows, "label") == "cancer"
        print(f"\nBrier score {brier_score_loss(gold, scores):.4f} against {gold.var():.4f}")
        for low, high in [(0, 0.1), (0.1, 0.3), (0.3, 0.6), (0.6, 1.01)]:
            band = (scores >= low) & (scores < high)
            said, found = scores[band].mean(), gold[band].mean()
            print(f"{band.sum()} clauses scored {said:.2f} on average: {found:.2f} are cancer.")


if __name__ == "__main__":
    main()
