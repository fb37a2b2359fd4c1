"""Fit the weights of the coder's rankers on the TCGA train and dev reports.

    python -m scripts.fit_coder DATA TERMS

DATA holds `tcga/`. TERMS is a folder from `kwcls terms`, with the rules. The weights are written
into the package. They name features, and no word or class of the data.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import spacy_kwcls
from spacy_kwcls.icdo.ranges import code_number
from spacy_kwcls.io.tables import read_table
from spacy_kwcls.tumors.attributes import GRADES
from spacy_kwcls.tumors.coder import Coder
from spacy_kwcls.tumors.knowledge import builtin_files
from spacy_kwcls.tumors.ranking import WEIGHTS, Weights, fit_ranker
from spacy_kwcls.tumors.tables import RANKERS, SITE

Array = np.ndarray
Rows = Sequence[dict[str, str]]

_NUMBERS = {
    "site": lambda label: int(label[1:]),
    "subsite": code_number,
    "histology": int,
    "laterality": int,
    "grade": GRADES.index,
}


def labelled(data: Path, *parts: str) -> list[dict[str, str]]:
    """The reports of those parts. A side or grade that TCGA did not record is empty."""
    table = read_table(data / "tcga/side_and_grade.tsv", ["id", "laterality", "grade"])
    recorded = {cells["id"]: cells for _, cells in table}
    return [
        {"laterality": "", "grade": ""} | recorded.get(cells["id"], {}) | cells
        for part in parts
        for _, cells in read_table(data / f"tcga/{part}.jsonl.gz", ["id", "text", *RANKERS[:3]])
    ]


def examples(coder: Coder, rows: Rows, task: str) -> tuple[Array, Array, Array]:
    """The candidates to learn from, which of them are right, and their tumours' true values."""
    _, _, tumors, tables = coder.rank([row["text"] for row in rows])
    gold = {
        name: np.array([_NUMBERS[name](r[name]) if r[name] else -1 for r in rows])[tumors["text"]]
        for name in RANKERS
    }
    # The labels don't say which of several tumours they are for, and no ranker can mend the site.
    sited = (tumors["value"][:, SITE] == gold["site"]) | (task == "site")
    usable = tumors["alone"] & (gold[task] >= 0) & sited
    if task == "histology":  # Today's rules forbid some of TCGA's labels.
        pairs = zip(gold["subsite"].tolist(), (gold[task] * 10 + 3).tolist(), strict=True)
        usable &= ~np.array([coder.combinations.is_impossible(*pair) for pair in pairs])
    own = next(table for table in tables if RANKERS.index(task) in table["ranker"])
    own = own[(own["ranker"] == RANKERS.index(task)) & usable[own["tumor"]]]
    truth = gold[task][own["tumor"]]
    right = own["value"] // (10 if task == "histology" else 1) == truth
    if task == "subsite":  # TCGA leaves many unspecified that the report states.
        stated = np.bincount(own["tumor"], own["unspecified"], len(tumors)) == 0
        kept = ~(stated[own["tumor"]] & (truth == coder.sites.unspecified[truth // 10]))
        return own[kept], right[kept], truth[kept]
    return own, right, truth


def refit(coder: Coder, task: str, candidates: Array, right: Array) -> None:
    fitted = fit_ranker(candidates, right, list(coder.weights[task]))
    coder.use_weights({**coder.weights, task: fitted})


def fit(coder: Coder, rows: Rows) -> Weights:
    """Each ranker in turn, since its candidates depend on the choices before it."""
    for task in RANKERS:
        refit(coder, task, *examples(coder, rows, task)[:2])
    return coder.weights


if __name__ == "__main__":
    data_folder, terms = map(Path, sys.argv[1:])
    weights = fit(Coder(builtin_files(terms)), labelled(data_folder, "train", "dev"))
    (Path(spacy_kwcls.__file__).parent / WEIGHTS).write_text(json.dumps(weights, indent=2) + "\n")
