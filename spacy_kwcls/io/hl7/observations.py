"""The observations (OBX) of one order, as sections of text."""

import binascii
import re
from functools import cache
from itertools import groupby
from typing import NamedTuple

from ..files import decode
from ..pdf import PdfReader, PdfText
from ..wordlists import packaged, rows_of
from .syntax import DamagedError, Message, field

HISTORY, SPECIMEN, DIAGNOSIS, ADDENDUM = "history", "specimen", "diagnosis", "addendum"
SYNOPTIC, WHOLE, NAMED = "synoptic", "whole", "named"
_TEXT_TYPES, _CODED_TYPES = ("TX", "FT", "ST", ""), ("CWE", "CE", "CNE")
_STRUCK = "D", "W", "X"
_TEMPLATE_NOTES = re.compile(r"^\?|\s*\((?:Notes? [A-Z, ]{1,20}|required [^()]{1,60})\)")
_PART_MARK = re.compile(r"\s{0,9}(?:(?:part|specimen) ?#?\w{1,2}\b|\(?\w{1,2}[.):])", re.IGNORECASE)
_PREFIX = re.compile(r"^path(?:ology)? report[. ]+", re.IGNORECASE)
_DIAGNOSIS_NAME = re.compile(
    r"^(?!.*(?:clinical|operative|op |gross|comment)).*(?:diagnos|dx)", re.IGNORECASE
)
# A diagnosis of more text than this is a report, and a PDF beside it a copy.
_SHORT_TEXT = 300


class Section(NamedTuple):
    role: str
    heading: str
    text: str


class Content(NamedTuple):
    sections: list[Section]
    struck: list[str]
    """The lines that it deletes, or marks as wrong."""
    is_corrected: bool
    is_partial: bool
    """Whether it has a document that can't be read."""


def is_diagnosis(section: Section) -> bool:
    """By its code, or by the laboratory's own name for it."""
    named = section.role == NAMED and _DIAGNOSIS_NAME.search(section.heading)
    return section.role in (DIAGNOSIS, SYNOPTIC, WHOLE) or bool(named)


@cache
def codes() -> dict[str, dict[str, str]]:
    return {row["loinc"]: row for row in rows_of(*packaged("io/hl7/codes.tsv").values())}


def read_content(
    message: Message, segments: list[list[str]], kind: str, pdfs: PdfReader
) -> Content:
    """`segments` are those under an OBR, and `kind` the role of its report type."""
    lines: list[tuple[str, str, str, str]] = []
    struck, documents, corrected, synoptic = [], list[list[str]](), False, kind == SYNOPTIC
    known: dict[str, tuple[str, str]] = {}
    for segment in segments:
        if segment[0] == "NTE":
            lines.append(("section", "Comment", "", message.text(field(segment, 3))))
        elif segment[0] == "SPM":
            place = " ".join(filter(None, (message.part(field(segment, n), 2) for n in (9, 8))))
            lines += [(SPECIMEN, "Specimen", "", place)] * bool(place)
        elif segment[0] == "OBX":
            if len(segment) < 12:
                segment = segment + [""] * 12
            value_type, code, part, value, status = *segment[2:6], segment[11].strip().upper()
            value_type = value_type.strip().upper()
            role, heading = known.get(code) or known.setdefault(code, _section_of(message, code))
            if value_type == "ED":
                _add_document(documents, message, value if status not in _STRUCK else "")
                continue
            if value_type in _TEXT_TYPES:
                if segment[6] and not status and {"F", "C", "P"}.intersection(segment[12:]):
                    raise DamagedError("a text has a field separator in it that is not escaped")
                text = message.text(value)
            else:
                text = _answer(message, value, value_type)
            synoptic |= role == "metadata"
            corrected |= status == "C"
            if role == NAMED and (synoptic or value_type not in _TEXT_TYPES):
                asked = text and "not applicable" not in text.lower()[:16]
                role, heading, text = (
                    SYNOPTIC,
                    "Synoptic report",
                    f"{heading}: {text}" * bool(asked),
                )
            if status in _STRUCK:
                struck.append(text)
            elif role != "metadata":
                lines.append((role, heading, part.strip(), text))
    sections, partial = _sections(lines), False
    if documents and sum(len(own.text) for own in sections if is_diagnosis(own)) < _SHORT_TEXT:
        has_text = sum(len(own.text) for own in sections if own.role != HISTORY) >= _SHORT_TEXT
        for document in documents:
            text, problem, scans = _read_document(document, pdfs)
            if problem and not (has_text or any(s.role in (DIAGNOSIS, SYNOPTIC) for s in sections)):
                raise DamagedError(problem)
            partial |= scans or bool(problem)
            sections += [Section(WHOLE, "", text)] * (not problem)
    return Content(sections, struck, corrected, partial)


def _section_of(message: Message, code: str) -> tuple[str, str]:
    """Its role and heading. A laboratory's own code is known by its name."""
    if known := codes().get(message.part(code)) or codes().get(message.part(code, 4)):
        return known["role"], known["heading"]
    name = message.part(code, 2) or message.part(code, 5) or message.part(code).rpartition("&")[2]
    name = _PREFIX.sub("", _TEMPLATE_NOTES.sub("", " ".join(name[:200].split()))).rstrip(": ")
    return (ADDENDUM if "addend" in name.lower() else NAMED if name else WHOLE), name


def _answer(message: Message, value: str, value_type: str) -> str:
    if value_type == "RP":  # A link to a document elsewhere.
        return ""
    if value_type not in _CODED_TYPES:
        return message.text(value.replace(message.component, " ")).strip()
    names = (
        next(filter(None, (message.part(own, n) for n in (2, 9, 5, 1))), "")
        for own in value.split(message.repeat, 100)
    )
    return ", ".join(name.lstrip("?") for name in names)


def _sections(lines: list[tuple[str, str, str, str]]) -> list[Section]:
    # OBX-4 numbers the specimens, where it does so for their names. Elsewhere it may count lines.
    parts = {part for role, _, part, _ in lines if role == SPECIMEN and 0 < len(part) < 3}
    sections = []
    for (role, heading), run in groupby(lines, lambda line: line[:2]):
        texts, last = [], ""
        for _, _, part, text in run:
            marked = len(parts) > 1 and part in parts and part != last
            texts.append(f"{part}. {text}" if marked and not _PART_MARK.match(text) else text)
            last = part
        if text := "\n".join(texts).strip():
            sections.append(Section(role, heading, text))
    return sections


def _add_document(documents: list[list[str]], message: Message, value: str) -> None:
    """Each is its type and encoding, and then its pieces: a long one may fill several OBX."""
    *kind, data = value.split(message.component, 4)
    if not (data := message.text(data)):
        return
    if documents and "pdf" in documents[-1][0] and not data.startswith(("JVBER", "%PDF")):
        documents[-1].append(data)
    else:
        documents.append([" ".join(kind[1:]).lower() + " pdf" * data.startswith("JVBER"), data])


def _read_document(document: list[str], pdfs: PdfReader) -> PdfText:
    kind, *pieces = document
    try:
        if kind.endswith(" a"):
            return PdfText("".join(pieces))
        unpack = binascii.a2b_hex if "hex" in kind else binascii.a2b_base64
        data = b"".join(map(unpack, re.findall(r"[^=]++=*", "".join(pieces))))
        if "pdf" in kind:
            return pdfs.read(data)
        if re.search("text|rtf|html", kind):
            return PdfText(decode(data, None))
    except ValueError:
        return PdfText(problem="its document is damaged")
    return PdfText(problem="its document is neither a PDF nor text")
