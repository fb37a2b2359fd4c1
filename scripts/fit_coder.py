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
from spacy_kwcls.tumors.assembly import RANKERS
from spacy_kwcls.tumors.attributes import GRADES
from spacy_kwcls.tumors.coder import Coder
from spacy_kwcls.tumors.knowledge import WEIGHTS, builtin_files
from spacy_kwcls.tumors.ranking import Candidates, fit_ranker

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


def examples(coder: Coder, rows: Rows, task: str) -> tuple[Candidates, Array, Array]:
    """The candidates to learn from, which of them are right, and their tumours' true values."""
    _, _, tumors, choices = coder.rank([row["text"] for row in rows])
    gold = {
        name: np.array([_NUMBERS[name](r[name]) if r[name] else -1 for r in rows])[tumors.text]
        for name in RANKERS
    }
    # The labels don't say which of several tumours they are for, and no ranker can mend the site.
    usable = tumors.alone & (gold[task] >= 0) & ((tumors.site == gold["site"]) | (task == "site"))
    if task == "histology":  # Today's rules forbid some of TCGA's labels.
        pairs = zip(gold["subsite"].tolist(), (gold[task] * 10 + 3).tolist(), strict=True)
        usable &= ~np.array([coder.combinations.is_impossible(*pair) for pair in pairs])
    candidates = choices[task].candidates
    candidates = candidates.take(usable[candidates.tumor])
    truth = gold[task][candidates.tumor]
    right = candidates.value // (10 if task == "histology" else 1) == truth
    if task == "subsite":  # TCGA leaves many unspecified that the report states.
        stated = np.bincount(candidates.tumor, candidates.features["unspecified"], len(tumors)) == 0
        kept = ~(stated[candidates.tumor] & (truth == coder.sites.unspecified[truth // 10]))
        return candidates.take(kept), right[kept], truth[kept]
    return candidates, right, truth


def fit(coder: Coder, rows: Rows) -> dict[str, dict[str, float]]:
    """Each ranker in turn, since its candidates depend on the choices before it."""
    for task in RANKERS:
        coder.weights[task] = fit_ranker(*examples(coder, rows, task)[:2])
    return coder.weights


if __name__ == "__main__":
    data_folder, terms = map(Path, sys.argv[1:])
    weights = fit(Coder(builtin_files(terms)), labelled(data_folder, "train", "dev"))
    (Path(spacy_kwcls.__file__).parent / WEIGHTS).write_text(json.dumps(weights, indent=2) + "\n")
