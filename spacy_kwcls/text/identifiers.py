"""Keeping US Social Security numbers (SSNs) out of what we write."""

import re
from collections.abc import Iterable

SSN = re.compile(r"(?<!\d)(?<!\d-)\d{3}([- ])\d\d\1\d{4}(?![\d-])")
_LABELLED = re.compile(
    r"(?i)(?:ssn?|soc\w*\W{0,2}sec\w*|security)(?:\W{1,2}n\w+)?(?: is)?\W{0,5}"
    r"\d{3}[ .]?\d\d[ .]?\d{4}\b"
)
# Finding none of these is far quicker than finding no number.
_LABELS = "SSN", "SS#", "SS #", "SS N", "SS:", "ssn", "ecurity", "ECURITY", "Soc", "SOC ", "SOC."
_DASHED = re.compile(r"-\d\d-\d{4}")


def digits_of(identifier: str) -> str:
    return re.sub(r"[\s.-]", "", identifier)


def without_ssns(text: str, known: Iterable[str] = ()) -> str:
    """`text` at the same length, without what looks like an SSN or is one of the `known` ones."""
    for number in known:
        if number[5:] in text:
            spelt = rf"(?<!\d){number[:3]}[-. ]?{number[3:5]}[-. ]?{number[5:]}(?!\d)"
            text = re.sub(spelt, _mask, text)
    if _DASHED.search(text):
        text = SSN.sub(_mask, text)
    if any(map(text.__contains__, _LABELS)):
        text = _LABELLED.sub(_mask, text)
    return text


def has_ssn(text: str, known: Iterable[str] = ()) -> bool:
    return len(text) >= 9 and without_ssns(text, known) != text


def _mask(match: re.Match[str]) -> str:
    return re.sub(r"\d", "#", match[0])
