"""Casefinding on whole reports and on clauses, assertion on two test kits, and speed.

    python -m benchmarks.radiology DATA [--medspacy PYTHON]

DATA holds `radiology/`, `negex/` and `terms/`. medspaCy needs an older spaCy, so PYTHON is that of
another environment, with `pip install medspacy`. It is given the names of our lexicon's cancers.
"""

import argparse
import gc
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import f1_score, recall_score

from spacy_kwcls.clauses.signs import signs
from spacy_kwcls.io.tables import read_table
from spacy_kwcls.prediction.loading import load_predictor
from spacy_kwcls.reading.reader import Mention, Reader
from spacy_kwcls.reading.statuses import NOT_FOUND
from spacy_kwcls.reading.units import read_clauses
from spacy_kwcls.terms.records import MALIGNANT

from .clauses import Array, Clauses, column, preset_predictions, train
from .command import kwcls

# The NegEx kit calls a hypothetical finding affirmed.
NEGATING = set(NOT_FOUND) - {"hypothetical"}
Pair = tuple[str, int, int]


def rows_in(path: Path, *names: str) -> Clauses:
    return [row.cells for row in read_table(path, [*names, "text"], ["id"])]


def pairs_of(kit: Clauses) -> list[Pair]:
    """Each sentence, and where its concept is. One that can't be found counts as affirmed."""
    pairs = []
    for row in kit:
        pattern, text = r"\s+".join(map(re.escape, row["concept"].upper().split())), row["text"]
        match = re.search(pattern, text) or re.search(pattern, text, re.IGNORECASE)
        pairs.append((text, *(match.span() if match else (0, 0))))
    return pairs


def assertions(reader: Reader, pairs: Sequence[Pair]) -> list[set[str]]:
    mentions = [[Mention(start, end, "asked")] * (end > 0) for _, start, end in pairs]
    return [
        {
            assertion.status
            for clause in clauses
            for unit, assertion in zip(clause.units, clause.assertions, strict=True)
            if unit.concept and unit.concept.id == "asked"
        }
        for clauses in read_clauses(reader, [text for text, _, _ in pairs], mentions)
    ]


def negation_f1(kit: Clauses, found: Sequence[Any]) -> float:
    return f1_score(column(kit, "label") == "Negated", [bool(NEGATING & {*x}) for x in found])


def flags_of(nlp: Any, rows: Clauses) -> Array:
    docs = nlp.pipe(row["text"] for row in rows)
    return np.array([doc._.kwcls["label"]["label"] == "cancer" for doc in docs])


def rate(nlp: Any, texts: Sequence[str]) -> float:
    """As `medspacy_rival.py` takes it: the second half, after the first has warmed it up."""
    for part in (texts[::2], texts[1::2]):
        gc.collect()
        start = time.perf_counter()
        for _ in nlp.pipe(part):
            pass
    return len(part) / (time.perf_counter() - start)


def report_cells(reports: Clauses, flags: Array) -> list[str]:
    """For all the reports, and in brackets for the half that guided no rule."""
    gold, source = column(reports, "label") == "cancer", column(reports, "source")
    unseen = np.array([sha256(row["id"].encode()).digest()[-1] % 2 == 1 for row in reports])
    cells = [
        "{:.3f} ({:.3f})".format(*(f1_score(gold[p], flags[p], average="macro") for p in parts))
        for parts in ((source == name, (source == name) & unseen) for name in ("cesm", "medpix"))
    ]
    normal = source == "openi"
    return [*cells, f"{flags[normal].mean():.1%} ({flags[normal & unseen].mean():.1%})"]


def clause_cell(clauses: Clauses, flags: Array) -> str:
    gold = column(clauses, "label") == "cancer"
    return f"{f1_score(gold, flags, average='macro'):.3f} / {recall_score(gold, flags):.2f}"


def kit_cells(context: Clauses, found: Sequence[Any], negex: Clauses, negated: Any) -> list[str]:
    gold = column(context, "temporality")
    cells = []
    for label, status in (("Historical", "historical"), ("Not particular", "hypothetical")):
        pairs = gold == label, np.array([status in own for own in found])
        whole, unseen = (100 * f1_score(*(x[part] for x in pairs)) for part in (..., np.s_[1::2]))
        cells.append(f"{whole:.1f} ({unseen:.1f})")
    return [*cells, f"{100 * negation_f1(negex, negated):.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--medspacy", metavar="PYTHON")
    args = parser.parse_args()
    reports = rows_in(args.data / "radiology/reports.jsonl.gz", "source", "label")
    clauses = rows_in(args.data / "radiology/clauses.jsonl", "report", "fold", "label")
    context = rows_in(args.data / "negex/context.jsonl.gz", "concept", "temporality")
    negex = rows_in(args.data / "negex/annotations.jsonl", "concept", "label")
    texts, kits = [row["text"] for row in reports], (pairs_of(context), pairs_of(negex))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        kwcls("terms", args.data / "terms", "--output", folder / "terms")
        builtin: Any = load_predictor(Path("builtin:radiology"), with_nlp=True).nlp
        held_out = preset_predictions(clauses, folder, "--terms", folder / "terms")[0]
        trained = train(clauses, folder, "--terms", folder / "terms")
    table = {}
    for name, nlp in (("`builtin:radiology`", builtin), ("`clauses`", trained)):
        speed, reader = rate(nlp, texts), nlp.pipeline[0][1].finder.reader
        found = [assertions(reader, kit) for kit in kits]
        flags = flags_of(nlp, clauses) if nlp is builtin else held_out
        cells = [*report_cells(reports, flags_of(nlp, reports)), clause_cell(clauses, flags)]
        table[name] = [*cells, *kit_cells(context, found[0], negex, found[1])], speed
    if args.medspacy:
        names = [key for key, concept in signs().names.items() if concept.kind == MALIGNANT]
        job = {"names": names, "texts": [texts, [row["text"] for row in clauses]], "kits": kits}
        command = [args.medspacy, Path(__file__).with_name("medspacy_rival.py")]
        said = subprocess.run(command, input=json.dumps(job), text=True, stdout=subprocess.PIPE)
        rival = json.loads(said.stdout.splitlines()[-1])
        on_reports, on_clauses = map(np.array, rival["flags"])
        cells = [*report_cells(reports, on_reports), clause_cell(clauses, on_clauses)]
        cells += kit_cells(context, rival["kits"][0], negex, rival["kits"][1])
        table["medspaCy"] = cells, rival["rate"]
    slowest = min(speed for _, speed in table.values())
    names = ["Mammography, macro F1", "MedPix, macro F1", "Normal chest X-rays flagged"]
    names += ["Clauses, macro F1 / recall", "Historical, F1", "Hypothetical, F1", "Negation, F1"]
    columns = [[*cells, f"{speed / slowest:.1f}x"] for cells, speed in table.values()]
    print("| |", " | ".join(table), "|\n|" + " --- |" * (len(table) + 1))
    for row in zip([*names, "Reports a second, `nlp.pipe`"], *columns, strict=True):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
