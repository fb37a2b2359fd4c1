"""Readers of terminology files. A file is known by its content, whatever its name."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

from ..errors import InputError
from ..icdo.codes import MORPHOLOGY, SUBSITE, icdo_code, icdo_level
from ..icdo.ranges import code_number
from ..io.files import open_lines
from ..io.header import HEADER_ROWS, column_key
from ..io.tables import read_table
from .records import (
    ANATOMY,
    BENIGN,
    ICDO,
    MALIGNANT,
    NEOPLASM,
    Combination,
    Record,
    concept_identifier,
    icdo_identifier,
    icdo_kind,
    make_record,
    ncit_identifier,
)

SourceReader = Callable[[Path], Iterator[Record | Combination]]

_OBO_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)" EXACT')
_OBO_REFERENCES = {
    "UMLS_CUI": concept_identifier,
    "UMLS": concept_identifier,
    "NCI": ncit_identifier,
    "NCIT": ncit_identifier,
    "ICDO": icdo_identifier,
}
_IMPOSSIBLE = "3"
_CANCER = "DOID:162"


def choose_reader(path: Path) -> SourceReader:
    with open_lines(path) as file:
        top = column_key("".join(line[:2000] for line in islice(file, HEADER_ROWS)))
    signs: list[tuple[str, SourceReader]] = [
        (r"^c\d{7}\|[a-z]{3}\|", _read_mrconso),
        (r'^\{.*"concept id"', _read_scispacy),
        (r"format-version:|\[term\]", _read_obo),
        (r"icd-o code", _read_icdo_mapping),
        (r"target code", _read_ncit_map),
        (r"neoplastic status", _read_neoplasm_core),
        (r"c site\W.*\bstatus", _read_validity),
        (r"^[\d.,\"]+\W+c\d{3}\W+\d{4}\W", _read_frequencies),
    ]
    for sign, reader in signs:
        if re.search(sign, top):
            return reader
    raise InputError(
        f"{path} is not a terminology file that we read: NCI's ICD-O-3 mappings, "
        "NCIt_Maps_To_ICDO3.csv, Neoplasm_Core.csv, OBO, MRCONSO.RRF, scispaCy's JSONL, "
        "Cancer PathCHART's validation list or IMS's site frequencies."
    )


def _read_icdo_mapping(path: Path) -> Iterator[Record]:
    code, name, cui = "ICD-O Code", "ICD-O string", "NCIm CUI"
    ncit, ncit_name = "NCIt Code (if present)", "NCIt PT string (Preferred term)"
    for _, cells in read_table(path, [code, name, cui], [ncit, ncit_name]):
        # Rows for ranges of codes are headings, not concepts.
        if icdo := icdo_identifier(cells[code]):
            identifiers = icdo, concept_identifier(cells[cui]), ncit_identifier(cells.get(ncit, ""))
            yield make_record([cells[name], cells.get(ncit_name, "")], identifiers, icdo_kind(icdo))


def _read_ncit_map(path: Path) -> Iterator[Record]:
    for _, cells in read_table(path, ["CODE", "PT", "TARGET_CODE", "TARGET_TERM"]):
        if icdo := icdo_identifier(cells["TARGET_CODE"]):
            identifiers = icdo, ncit_identifier(cells["CODE"])
            yield make_record([cells["TARGET_TERM"], cells["PT"]], identifiers, icdo_kind(icdo))


def _read_neoplasm_core(path: Path) -> Iterator[Record]:
    for _, cells in read_table(path, ["Code", "Preferred Term", "Synonyms", "Neoplastic Status"]):
        status = cells["Neoplastic Status"].strip().casefold()
        yield make_record(
            [cells["Preferred Term"], *cells["Synonyms"].split("||")],
            [ncit_identifier(cells["Code"])],
            status if status in (MALIGNANT, BENIGN) else NEOPLASM,
        )


def _read_validity(path: Path) -> Iterator[Combination]:
    for number, cells in read_table(path, ["C_Site", "Hist", "Behavior", "Status"]):
        *codes, status = cells.values()
        yield _combination(path, number, codes, status.strip() == _IMPOSSIBLE, "0")


def _read_frequencies(path: Path) -> Iterator[Combination]:
    """It has no header. A row starts with a weight, a subsite, a histology and a behaviour."""
    with open_lines(path) as file:
        for number, line in enumerate(file, 1):
            separator = next(mark for mark in ";\t|," if mark in line or mark == ",")
            weight, *codes = next(csv.reader([line], delimiter=separator)) or [""]
            if weight.strip():
                yield _combination(path, number, codes[:3], False, weight.replace(",", "."))


def _combination(
    path: Path, row: int, codes: list[str], impossible: bool, weight: str
) -> Combination:
    try:
        site, histology, behavior = codes
        subsite, morphology = (
            icdo_code(site) or "",
            icdo_code(f"{icdo_code(histology)}/{behavior.strip()[:1]}") or "",
        )
        if (icdo_level(subsite), icdo_level(morphology)) == (SUBSITE, MORPHOLOGY) and float(
            weight
        ) >= 0:
            return Combination(
                code_number(subsite), int(morphology.replace("/", "")), impossible, float(weight)
            )
    except ValueError:
        pass
    raise InputError(
        f"{path}, row {row}: it lacks a subsite, a histology, a behaviour or a weight."
    )


def _read_obo(path: Path) -> Iterator[Record]:
    with open_lines(path) as file:
        terms = {term["id"][0]: term for term in _obo_terms(file) if "id" in term}
    cancers = _descendants(terms, _CANCER)
    for identifier, term in terms.items():
        if term.get("is_obsolete") == ["true"]:
            continue
        synonyms = [m[1] for line in term.get("synonym", []) if (m := _OBO_SYNONYM.match(line))]
        references = [line.split()[0].partition(":") for line in term.get("xref", [])]
        linked = [_OBO_REFERENCES[a](b) for a, _, b in references if a in _OBO_REFERENCES]
        by_code = (icdo_kind(value) for value in linked if value and value.startswith(ICDO))
        kind = ANATOMY if identifier.startswith("UBERON:") else next(by_code, None)
        yield make_record(
            [
                re.sub(r"\\(.)", r"\1", re.sub(r"\\[Wnt]", " ", name))
                for name in term.get("name", []) + synonyms
            ],
            [identifier, *linked],
            MALIGNANT if identifier in cancers else kind,
        )


def _obo_terms(lines: Iterable[str]) -> Iterator[dict[str, list[str]]]:
    stanza, fields = "", dict[str, list[str]]()
    for line in map(str.strip, lines):
        if line.startswith("["):
            if stanza == "[Term]":
                yield fields
            stanza, fields = line, {}
        elif value := _obo_value(line):
            fields.setdefault(line.partition(":")[0], []).append(value)
    if stanza == "[Term]":
        yield fields


def _obo_value(line: str) -> str:
    """Without its trailing `{modifiers}` and `! comment`. A synonym's quotes say where it ends."""
    value = line.partition(":")[2].strip()
    if value.startswith('"'):
        return value
    value = re.split(r"(?<!\\)!", value, maxsplit=1)[0]
    return re.sub(r"(?<!\\)\{[^{}]*\}\s*$", "", value).strip()


def _descendants(terms: dict[str, dict[str, list[str]]], root: str) -> set[str]:
    children: dict[str, list[str]] = {}
    for identifier, term in terms.items():
        for parent in term.get("is_a", []):
            children.setdefault(parent.split()[0], []).append(identifier)
    found, waiting = set(), [root]
    while waiting:
        if (identifier := waiting.pop()) not in found:
            found.add(identifier)
            waiting += children.get(identifier, [])
    return found


def _read_mrconso(path: Path) -> Iterator[Record]:
    with open_lines(path) as file:
        for cui, group in groupby(_english_atoms(path, file), key=lambda atom: atom[0]):
            atoms = sorted(group, key=lambda atom: (atom[2], atom[4], atom[6]) != ("P", "PF", "Y"))
            ncit = [ncit_identifier(atom[13]) for atom in atoms if atom[11] == "NCI"]
            icdo = [icdo_identifier(atom[13]) for atom in atoms if atom[11] == "ICDO"]
            yield make_record((atom[14] for atom in atoms), [concept_identifier(cui), *ncit, *icdo])


def _english_atoms(path: Path, lines: Iterable[str]) -> Iterator[list[str]]:
    # The format has no quoting, so a CSV reader would join rows at a stray quote.
    for number, line in enumerate(lines, 1):
        atom = line.split("|")
        if len(atom) >= 18:
            if atom[1] == "ENG" and atom[16] == "N":
                yield atom
        elif not line.isspace():
            raise InputError(f"{path}, line {number}: a row of MRCONSO.RRF has 18 fields.")


def _read_scispacy(path: Path) -> Iterator[Record]:
    with open_lines(path) as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                entity = json.loads(line)
                identifier = concept_identifier(entity["concept_id"]) or entity["concept_id"]
                names = [entity["canonical_name"], *entity.get("aliases", [])]
                yield make_record(names, [identifier])
            except (ValueError, KeyError, TypeError, AttributeError):
                raise InputError(
                    f"{path}, line {number}: not a JSON object with concept_id and canonical_name."
                ) from None
