"""What one entry of a terminology file says about a concept."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..icdo.codes import behavior_of, icdo_code

CUI, NCIT, ICDO, NCIM = "UMLS:", "NCIT:", "ICDO:", "NCIM:"
MALIGNANT, BENIGN, NEOPLASM, ANATOMY = "malignant", "benign", "neoplasm", "anatomy"
OTHER = "other"


@dataclass(frozen=True)
class Record:
    names: list[str]
    """The preferred name comes first."""
    identifiers: list[str]
    """Each with its prefix, as `UMLS:C0001418`, `NCIT:C2852` or `ICDO:8140/3`."""
    kind: str | None = None
    """`malignant`, `benign`, `neoplasm` (of any other behaviour) or `anatomy`, where it says."""

    @property
    def concepts(self) -> list[str]:
        """Its identifiers but for ICD-O codes, each of which covers several concepts."""
        return [value for value in self.identifiers if not value.startswith(ICDO)]

    @property
    def cui(self) -> str | None:
        """Its CUI, if it has just one."""
        cuis = [value.removeprefix(CUI) for value in self.identifiers if value.startswith(CUI)]
        return cuis[0] if len(cuis) == 1 else None


def make_record(
    names: Iterable[str], identifiers: Iterable[str | None], kind: str | None = None
) -> Record:
    tidy = (" ".join(name.split()) for name in names)
    return Record(
        list(dict.fromkeys(filter(None, tidy))),
        list(dict.fromkeys(filter(None, identifiers))),
        kind,
    )


def concept_identifier(value: str) -> str | None:
    """A UMLS CUI, or one of NCI's own `CL` identifiers, which look like CUIs but are not."""
    value = value.strip().upper()
    if re.fullmatch(r"C\d{7}", value):
        return CUI + value
    return NCIM + value if re.fullmatch(r"CL\d+", value) else None


def ncit_identifier(value: str) -> str | None:
    value = value.strip().upper()
    return NCIT + value if re.fullmatch(r"C\d+", value) else None


def icdo_identifier(value: str) -> str | None:
    code = icdo_code(value)
    return code and ICDO + code


def icdo_kind(identifier: str | None) -> str | None:
    if not identifier:
        return None
    if identifier.startswith(ICDO + "C"):
        return ANATOMY
    return {"0": BENIGN, "1": NEOPLASM, "": NEOPLASM}.get(behavior_of(identifier), MALIGNANT)


class Combination(NamedTuple):
    """What a list of rules or of cases says about a morphology at a subsite, both as numbers."""

    subsite: int
    morphology: int
    impossible: bool
    weight: float
    """Its share of all cases, on any scale, or 0."""


class Concept(NamedTuple):
    id: str
    """A bare CUI, or else an identifier with its source's prefix."""
    kind: str
    capitals_only: bool = False
    """True of an acronym such as CASTLE, which is another word in lower case."""
