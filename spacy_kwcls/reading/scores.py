"""Scores such as BI-RADS 4, and notations such as T3 N1 M0, which no list of names could hold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..io.wordlists import LIST, packaged, rows_of
from ..terms.names import LOCAL

LOW_SCORE, SUSPICIOUS_SCORE, HIGH_SCORE = SCORE_KINDS = (
    "low_score",
    "suspicious_score",
    "high_score",
)
_ROMAN = {"vi": "6", "iv": "4", "v": "5", "iii": "3", "ii": "2", "i": "1"}
_MARKS = r"[\s:=#()\[\]/,.\u00ae\u2122\u2010-\u2015-]{0,6}+"
_DASH = r"[\u2010-\u2015-]"
_NO_MEASURE = r"\b(?!\.\d|\s?(?:%|[cm]m\b|x\s?\d|months?\b|ms\b))"
_EARLIER = re.compile(r"\b(?:previously|formerly|initially|was|from|prior)\W+(?:an? )?$", re.I)
# One entry of a legend, with its value: "Category 1: negative".
_ENTRY = re.compile(
    rf"(?:rads\W{{0,3}}|\b(?:category|score|bosniak|deauville) |\b[lt]r-?)(\d|[iv]{{1,3}})[a-fx]?"
    rf" ?(?:[:=(]|{_DASH})|(?<![\w.])(\d) ?= ?[a-z]"
)
_OF_THIS_PATIENT = re.compile(r"\b(?:left|right)\b")
_LEGEND_ENTRIES, _LONGEST_ENTRY = 3, 250


class Notation(NamedTuple):
    start: int
    end: int
    id: str
    kind: str


class Scores:
    """Finds those of `scores.tsv` and `notations.tsv`."""

    def __init__(self) -> None:
        systems, notations = packaged("reading/scores.tsv", "reading/notations.tsv").values()
        filler, *others = rows_of(notations)
        self._notations = [
            (re.compile(r["needs"]), re.compile(r["pattern"]), LOCAL + r["name"], r["kind"])
            for r in others
        ]
        self._systems: list[tuple[str, dict[str, str]]] = []
        starts, self._signs = [], set[str]()
        for row in rows_of(systems):
            columns = zip(("low", "suspicious", "high"), SCORE_KINDS, strict=True)
            kinds = {value: kind for column, kind in columns for value in row[column].split()}
            self._systems.append((row["system"].replace(" ", "_"), kinds))
            names = row["names"].split(LIST)
            self._signs |= {max(n.split()[::-1], key=lambda w: w.startswith("rad")) for n in names}
            spelt = "|".join(name.replace(" ", rf"(?:\s|{_DASH}){{0,3}}") for name in names)
            start = rf"(?:{spelt}){_MARKS}(?:(?:{filler['pattern']}){_MARKS}){{0,6}}"
            if code := row["codes"]:
                # With a space, "TR 4" is as often a repetition time or a leaking valve.
                start += rf"|(?-i:{code})(?:{_DASH}| ?(?<!TR ))"
                self._signs.add(code)
            starts.append(f"({start})")
        value = rf"(?:\d|{'|'.join(_ROMAN)})(?:-?[a-cfgvx]| [bcf]| a(?! [a-z]))?s?"
        words = {word for _, kinds in self._systems for word in kinds if word.isalpha()}
        self._pattern = re.compile(
            rf"\b(?:{'|'.join(starts)})(?:{value} ?(?:/|{_DASH}|to) ?(?=\d{_NO_MEASURE}(?<!/5)))?"
            rf"(?P<value>{value}|non.viable|{'|'.join(sorted(words))}){_NO_MEASURE}",
            re.IGNORECASE,
        )

    def find(self, text: str) -> tuple[list[Notation], list[tuple[int, int]]]:
        """The notations of a text, and where its legends start and end."""
        found = [
            Notation(*match.span(), name, kind)
            for needs, pattern, name, kind in self._notations[::-1]
            if needs.search(text)
            for match in pattern.finditer(text)
        ]
        found = list({notation.start: notation for notation in found}.values())
        lowered = text.lower()
        if not any(sign in (text if sign.isupper() else lowered) for sign in self._signs):
            return found, []
        for match in self._pattern.finditer(text):
            system, kinds = next(s for i, s in enumerate(self._systems, 1) if match[i] is not None)
            value = _plain_value(match["value"], kinds)
            if value in kinds and not _EARLIER.search(text, match.start() - 20, match.start()):
                found.append(
                    Notation(*match.span(), f"{LOCAL}{system}_{value.upper()}", kinds[value])
                )
        return found, list(_legends(lowered)) if len(lowered) == len(text) else []


def _plain_value(written: str, known: dict[str, str]) -> str:
    value = re.sub(r"\W", "", written.lower())
    if value in known:
        return value
    value = re.sub("|".join(f"^{numeral}" for numeral in _ROMAN), lambda m: _ROMAN[m[0]], value)
    return value if value in known else value[:1]


def _legends(text: str) -> Iterator[tuple[int, int]]:
    """A legend defines the values one after another, from the lowest up."""
    runs: list[list[tuple[int, re.Match[str]]]] = []
    for match in _ENTRY.finditer(text):
        if not (written := _ROMAN.get(match[1], match[1]) or match[2]).isdigit():
            continue
        value = int(written)
        if runs and runs[-1]:
            last, earlier = runs[-1][-1]
            between = text[earlier.end() : match.start()]
            rising = last < value + (last > 1)  # 4A and 4B are both 4.
            if rising and len(between) < _LONGEST_ENTRY and not _OF_THIS_PATIENT.search(between):
                runs[-1].append((value, match))
                continue
        runs.append([(value, match)] if value <= 1 else [])
    for run in runs:
        if len(run) >= _LEGEND_ENTRIES:
            start, end = run[0][1].start(), run[-1][1].end()
            rest = re.match(r"(?:[^\n.]|\.\S)*", text[end : end + _LONGEST_ENTRY])
            yield start, end + (rest.end() if rest else 0)
