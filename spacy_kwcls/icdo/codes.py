"""ICD-O codes and their spellings.

A topography code says where a tumour arose: site C34 is the lung, and subsite C34.1 its upper lobe.
A morphology code says what it is: histology 8140 is adenocarcinoma, and 8140/3 adds its behaviour.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

SITE, SUBSITE, HISTOLOGY, MORPHOLOGY = "site", "subsite", "histology", "morphology"
TOPOGRAPHY_LEVELS, MORPHOLOGY_LEVELS = (SITE, SUBSITE), (HISTOLOGY, MORPHOLOGY)

_TOPOGRAPHY = re.compile(r"c ?([0-8]\d)(?:[.,]?(\d))?", re.ASCII)
# A digit after the behaviour, as in 8500/32, is the grade.
_MORPHOLOGY = re.compile(r"(?:m-?)?([89]\d{3})(?: ?/? ?([012369])|/([012369])[1-9])?", re.ASCII)
# A morphology code that a spreadsheet took for a number: 8,140, 8140,00 or 8.140E+03.
_FORMATTED = re.compile(r"([89]\d?)[ ,.]?(\d{3})(?:[.,]0+|0*e\+0?[34])?", re.ASCII)


def icdo_code(label: str) -> str | None:
    """`C34`, `C34.1`, `8140` or `8140/3`, if `label` is a spelling of such a code."""
    label = unicodedata.normalize("NFKC", " ".join(label.split())).casefold()
    if match := _FORMATTED.fullmatch(label):
        label = "".join(filter(None, match.groups()))
    if match := _TOPOGRAPHY.fullmatch(label):
        return "C" + ".".join(filter(None, match.groups()))
    if match := _MORPHOLOGY.fullmatch(label):
        return "/".join(filter(None, match.groups()))
    return None


@lru_cache(maxsize=1 << 12)
def icdo_level(label: str) -> str | None:
    """Whether `label` is a site, a subsite, a histology, or a morphology with its behaviour."""
    code = icdo_code(label)
    return code and {3: SITE, 5: SUBSITE, 4: HISTOLOGY, 6: MORPHOLOGY}[len(code)]


def main_level(labels: Collection[str]) -> str | None:
    """The level of more than half of the labels, if there is one."""
    level, count = Counter(map(icdo_level, labels)).most_common(1)[0]
    return level if 2 * count > len(labels) else None


def mostly_codes(labels: Collection[str]) -> bool:
    return 2 * sum(icdo_code(label) is not None for label in labels) > len(labels)


@lru_cache(maxsize=1 << 12)
def parent_code(code: str) -> str:
    """The site of a subsite, or the histology of a morphology. Any other code is its own parent."""
    return code.partition(".")[0].partition("/")[0]


def behavior_of(code: str) -> str:
    """0 is benign, 1 borderline, 2 in situ and 3 malignant. It is empty if the code has none."""
    return code.partition("/")[2]


def family_of(code: str) -> str:
    """The same for the subsites of a site, and for related histologies such as 8520 to 8529."""
    return code[:3]
