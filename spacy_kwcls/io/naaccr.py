"""Writing NAACCR XML, version 26, patient by patient."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

from ..text.identifiers import without_ssns
from .wordlists import packaged, rows_of

Items = Mapping[str, str]
# A patient's items, and those of each of their tumours.
Patient = tuple[Items, Sequence[Items]]

_OPENING = """<?xml version="1.0" encoding="UTF-8"?>
<NaaccrData xmlns="http://naaccr.org/naaccrxml" \
baseDictionaryUri="http://naaccr.org/naaccrxml/naaccr-dictionary-260.xml" \
recordType="A" specificationVersion="1.8" timeGenerated="{}">
"""
# XML can't hold these, even escaped.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@cache
def item_lengths() -> dict[str, int]:
    rows = rows_of(*packaged("io/naaccr_items.tsv").values())
    return {name: int(row["length"]) for row in rows for name in row["items"].split()}


def write_naaccr(patients: Iterable[Patient], path: Path, tally: Counter[str]) -> None:
    """`tally` counts what is written, and what does not fit."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(_OPENING.format(datetime.now().astimezone().isoformat(timespec="seconds")))
        file.write(_items({"recordType": "A", "naaccrRecordVersion": "260"}, 1, tally))
        for items, tumors in patients:
            own = (f"    <Tumor>\n{_items(tumor, 3, tally)}    </Tumor>\n" for tumor in tumors)
            file.write(f"  <Patient>\n{_items(items, 2, tally)}{''.join(own)}  </Patient>\n")
            tally.update(patients=1, tumors=len(tumors))
        file.write("</NaaccrData>\n")


def _items(items: Items, depth: int, tally: Counter[str]) -> str:
    lines = []
    for name, value in items.items():
        value, length = CONTROLS.sub(" ", without_ssns(value)).strip(), item_lengths()[name]
        if len(value) > length:
            # Cut short, an identifier could be another patient's.
            is_text = name.startswith(("text", "name"))
            tally["texts cut" if is_text else "identifiers too long"] += 1
            value = value[: length * is_text]
        if value:
            lines.append(f'{"  " * depth}<Item naaccrId="{name}">{escape(value)}</Item>\n')
    return "".join(lines)
