"""All that the coder knows, as files: the package's tables, and what a user's terminology adds.

A calibrated pipeline saves them, so that its thresholds go on holding when the lexicon changes.
"""

import json
from pathlib import Path

import safetensors.numpy

from ..errors import InputError
from ..icdo.groups import GROUPS
from ..icdo.reportable import COLUMNS, RULES, Rules
from ..io.outputs import Files
from ..io.tables import read_table
from ..io.wordlists import LIST, packaged, rows_of
from ..reading.cues import default_cues
from ..reading.reader import WORD_LISTS
from ..terms.names import FINDINGS
from ..terms.pathology import QUALIFIERS, SITES, TUMORS, WORDING
from ..terms.terminology import Terminology
from .combinations import Combinations
from .ranking import WEIGHTS

CUES = "reading/cues.json"
LONG_TAIL, _COMBINATIONS = "terms/long_tail.tsv", "terms/combinations.safetensors"


def builtin_files(terms: Path | None = None, rules: Path | None = None) -> Files:
    """`terms` is a folder from `kwcls terms`. `rules` replaces our `reportable.tsv`."""
    files = packaged(
        *WORD_LISTS, FINDINGS, TUMORS, SITES, WORDING, QUALIFIERS, GROUPS, RULES, WEIGHTS
    )
    terminology = Terminology(terms) if terms else None
    names = terminology.morphology_names() if terminology else {}
    lines = [f"{code}\t\t{name.replace(LIST, ', ')}" for name, code in names.items()]
    combinations = Combinations.of(terminology.combinations() if terminology else [])
    return files | {
        CUES: json.dumps(default_cues()).encode(),
        LONG_TAIL: "\n".join(["code\tsites\tnames", *lines]).encode(),
        _COMBINATIONS: safetensors.numpy.save(combinations.arrays),
        RULES: _read_rules(rules) if rules else files[RULES],
    }


def combinations_of(files: Files) -> Combinations:
    return Combinations(**safetensors.numpy.load(files[_COMBINATIONS]))


def _read_rules(path: Path) -> bytes:
    lines = ["\t".join(COLUMNS)]
    for number, cells in read_table(path, COLUMNS[:-1], COLUMNS[-1:]):
        if not cells["reportable"].lstrip().startswith("#"):
            lines.append("\t".join(" ".join(cells.get(name, "").split()) for name in COLUMNS))
            try:
                Rules(rows_of(f"{lines[0]}\n{lines[-1]}".encode()))
            except ValueError as error:
                raise InputError(f"{path}, row {number}: {error}.") from None
    table = "\n".join(lines).encode()
    if not any(r["reportable"].lower() == "yes" and not r["wording"] for r in rows_of(table)):
        raise InputError(f"{path} has no row that makes a tumour reportable.")
    return table
