"""The usual keyword screen, and the negative specimens that are cut from TCGA's reports."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_WORD = re.compile(r"[a-z0-9]+")
_PART = re.compile(r"(?<![^\s])(?:(?i:part) )?(?:[A-Z]|\d{1,2})[.):] (?=[A-Z(])")
# A specimen's name, and then a diagnosis that opens by denying cancer. Our reader has no say here.
_NEGATIVE = re.compile(
    r"[^:]{5,150}:[\s.-]*(?:[\w()/ ]{1,30} nodes?(?:\(s\))?[, ]+(?:with )?)?"
    r"(?:benign|free of|negative for|no (?:evidence of |residual |metastatic )*"
    r"(?:tumou?r|malignancy|carcinoma|metastas))",
    re.IGNORECASE,
)
_LONGEST_PART = 400


class KeywordScreen:
    """IMS's rule: a report is kept if some positive phrase lies inside no negative one."""

    def __init__(self, path: Path) -> None:
        rows = (line.rpartition("|") for line in path.read_text("utf-8", "replace").splitlines())
        self.kinds = {tuple(_WORD.findall(phrase.lower())): kind for phrase, _, kind in rows}
        self.starts = {phrase[:i] for phrase in self.kinds for i in range(1, len(phrase) + 1)}

    def keeps(self, text: str) -> bool:
        words, found = tuple(_WORD.findall(text.lower())), []
        for start in range(len(words)):
            end = start + 1
            while end <= len(words) and words[start:end] in self.starts:
                found.append((self.kinds.get(words[start:end]), start, end))
                end += 1
        negative = [(start, end) for kind, start, end in found if kind == "Negative"]
        return any(
            kind == "Positive" and not any(a <= start and end <= b for a, b in negative)
            for kind, start, end in found
        )


def negative_parts(reports: Iterable[str]) -> Iterator[str]:
    """Each runs from its list mark to the next. A few go on to name a cancer after all."""
    for text in reports:
        for part in _PART.split(text)[1:-1]:
            if len(part) <= _LONGEST_PART and _NEGATIVE.match(part):
                yield part.strip()
