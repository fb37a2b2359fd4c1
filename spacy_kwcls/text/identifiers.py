"""Keeping US Social Security numbers (SSNs) out of what we write."""

import re
from collections.abc import Iterable

SSN = re.compile(r"(?<!\d)(?<!\d-)\d{3}([- ])\d\d\1\d{4}(?![\d-])")
# With spaces alone, it may as well be three measurements.
_DASHED = re.compile(SSN.pattern.replace("[- ]", "-"))
_LABELLED = re.compile(
    r"(?i)(?:ssn?|soc\w*\W{0,2}sec\w*|security)(?:\W{1,2}n\w+)?(?: is)?\W{0,5}"
    r"\d{3}[ .]?\d\d[ .]?\d{4}\b"
)
_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def digits_of(identifier: str) -> str:
    return re.sub(r"[\s.-]", "", identifier)


def without_ssns(text: str, known: Iterable[str] = ()) -> str:
    """`text` at the same length, without what looks like an SSN or is one of the `known` ones."""
    # Most texts have no nine digits together, which this finds out far sooner than a pattern.
    if b"0" * 9 not in text.encode("ascii", "replace").translate(_AS_ZEROS, b" .-"):
        return text
    for number in known:
        spelt = rf"(?<!\d){number[:3]}[-. ]?{number[3:5]}[-. ]?{number[5:]}(?!\d)"
        text = re.sub(spelt, _mask, text) if number[5:] in text else text
    return _LABELLED.sub(_mask, _DASHED.sub(_mask, text))


def has_ssn(text: str, known: Iterable[str] = ()) -> bool:
    return len(text) >= 9 and without_ssns(text, known) != text


def _mask(match: re.Match[str]) -> str:
    return re.sub(r"\d", "#", match[0])
