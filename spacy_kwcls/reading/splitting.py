"""Splitting a radiology report into clauses."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# A line can't end on one of these.
_DANGLING = word_set(
    "a an the of in on at to for from with without by and or nor but no not is are was were be "
    "been has have had may might could cannot which that than as within into any this"
)
# A finding does not begin with one of these.
_CONTINUING = word_set("of and or nor is are was were which with than to for x by has have")
_AFTER_MEASURE = _CONTINUING | word_set("in at on from mass lesion nodule cyst node")
_MEASURES = word_set("cm mm ml cc")
_ABBREVIATIONS = word_set("dr drs mr mrs ms st vs approx fig e.g i.e cf incl pt")
_SECTIONS = (
    r"(?:(?:clinical|family|social|past|medical|surgical|personal) ){0,2}(?:history|hx)|fhx?"
    r"|(?:final )?(?:impressions?|findings?|conclusions?|opinion|assessment|diagnosis|summary)"
    r"|(?:clinical )?(?:indications?|information)|reason for \w+|technique|comparisons?"
    r"|exam(?:ination)?|procedure|recommendations?"
)
_SECTION = re.compile(rf"({_SECTIONS})(?:[ \t]*:|[ \t\r]*(?=\n|$))", re.IGNORECASE)
_INLINE_SECTION = re.compile(rf"(?<!\S)(?:{_SECTIONS.upper().replace('W+', 'w+')})[ \t]*:")
_HEADING = re.compile(r"[A-Za-z][A-Za-z /-]{1,40}:(?!\d)")
_MARKER = re.compile(r"(?:\(?\d{1,2}[.)]|\(?[A-Za-z]\)|[-*\u2022])(?:\s+|(?=[A-Za-z]{2})|$)")
_NUMBERED = re.compile(r"(?:^|\n)\d{1,2}\. +$")
_LEADING = re.compile(r"[\s,.;:]*")
_STOP = re.compile(r"[.!?](?:[\"')\]]{0,3}(?=[\s,]|$)|(?<=[a-z]{2}\.)(?=[A-Z][a-z]))")
# "but" stays inside a clause where what follows has no subject of its own.
_PAUSE = re.compile(
    r";|\b(?=but\s+(?!(?:is|are|was|were|not|cannot|can|could|may|no longer|has|have|now)\b))",
    re.IGNORECASE,
)
_NEXT_WORD = re.compile(r"\s{0,200}(\w*)")
_WORD = re.compile(r"[^\W_]")
_PARAGRAPH = re.compile(r"(?:^[^\S\n]*+\S.*\n?)+", re.MULTILINE)
_STOP_WITHIN_LINE = re.compile(r"[A-Za-z]{3}\. +[A-Za-z]")
_OPEN_END = re.compile(r"[,:/(]$|\w-$")
_FULL = 0.92


class Piece(NamedTuple):
    start: int
    end: int
    section: str
    """The heading that it stands under, in lower case, or empty."""
    heading: tuple[int, int] | None
    """Where that heading is."""
    listed: bool
    """Whether it is an item of a list."""


def split_clauses(text: str) -> list[Piece]:
    """The clauses, without list numbers or section headings."""
    cuts = {0, len(text), *_line_ends(text), *_sentence_ends(text)}
    cuts |= {match.end() for match in _PAUSE.finditer(text)}
    cuts |= {match.start() for match in _INLINE_SECTION.finditer(text)}
    pieces: list[Piece] = []
    section, place, previous_end = "", None, 0
    # A section ends at a blank line once it has begun, and at a line's end if it began mid-line.
    breaks_to_end = math.inf
    for start, end in pairwise(sorted(cuts)):
        start = _skip(_LEADING, text, start, end)
        if start == end:
            continue
        if text.count("\n", previous_end, start) >= breaks_to_end:
            section, place, breaks_to_end = "", None, math.inf
        if heading := _SECTION.match(text, start, end):
            section, place = heading[1].lower(), heading.span(1)
            start = _skip(_LEADING, text, heading.end(), end)
            breaks_to_end = 1 if start < end else math.inf
        elif (other := _HEADING.match(text, start, end)) and other[0].isupper():
            section, place = other[0][:-1].lower(), other.span()
        marked, start = start, _skip(_MARKER, text, start, end)
        previous_end = end = start + len(text[start:end].rstrip(" \t\r\n;,"))
        if _WORD.search(text, start, end):
            listed = marked < start or (
                marked > 0 and bool(_NUMBERED.search(text, max(marked - 6, 0), marked))
            )
            pieces.append(Piece(start, end, section, place, listed))
            breaks_to_end = min(breaks_to_end, 2)
    return pieces


def _skip(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    match = pattern.match(text, start, end)
    return match.end() if match else start


def _sentence_ends(text: str) -> Iterator[int]:
    for stop in _STOP.finditer(text):
        before = re.split(r"[^a-z.]", text[max(stop.start() - 8, 0) : stop.start()].lower())[-1]
        after = _NEXT_WORD.match(text, stop.end())
        assert after
        word, same_line = after[1], "\n" not in after[0]
        if stop[0] == "?" and not before:
            continue  # As in "? metastasis".
        if before in _ABBREVIATIONS or (before == "no" and same_line and word.isdigit()):
            continue
        if (
            before in _MEASURES
            and (word.islower() or word.lower() in _AFTER_MEASURE)
            and not word.istitle()
        ):
            continue
        yield stop.end()


def _line_ends(text: str) -> Iterator[int]:
    """The line breaks that end a finding, as against those of a hard-wrapped paragraph."""
    for paragraph in _PARAGRAPH.finditer(text):
        lines = paragraph[0].splitlines(keepends=True)
        tidy = [line.strip() for line in lines]
        width = max(len(line.rstrip()) for line in lines)
        # How much of the width each line would take with the next line's first word on it.
        fills = [
            (len(line.rstrip()) + 1 + len(following.partition(" ")[0])) / width
            for line, following in zip(lines, tidy[1:], strict=False)
        ]
        full_lines = sum(fill > _FULL for fill in fills)
        layout = _Layout(
            wrapped=tidy[-1].endswith((".", "?", "!"))
            and (width >= 55 or (width >= 28 and full_lines > 1)),
            flowing=full_lines == len(fills) and bool(_STOP_WITHIN_LINE.search(paragraph[0])),
            has_capitals=not paragraph[0].islower(),
        )
        position = paragraph.start()
        for i, fill in enumerate(fills):
            position += len(lines[i])
            if not _runs_on(tidy[i], tidy[i + 1], fill, layout):
                yield position
        # In double-spaced text, a sentence runs on over a blank line.
        if not _dangles(tidy[-1]) or tidy[-1].endswith(":"):
            yield paragraph.end()


class _Layout(NamedTuple):
    wrapped: bool
    """It ends in a full stop, and its lines are long enough to have been wrapped."""
    flowing: bool
    """Every line is full, and sentences begin within lines."""
    has_capitals: bool


def _runs_on(line: str, following: str, fill: float, layout: _Layout) -> bool:
    wrapped = layout.wrapped and fill > _FULL
    if not line or not following or _SECTION.fullmatch(line):
        return False
    if _MARKER.match(following) and not (wrapped and layout.flowing and line[-1] != "."):
        return False
    if _HEADING.match(following) or _SECTION.fullmatch(following):
        return False
    if _dangles(line):
        return True
    first = following.split(maxsplit=1)[0]
    if first.istitle() and first[0].isalpha():
        return wrapped and layout.flowing
    if first.lower() in _CONTINUING or following.lower().startswith("cannot be "):
        return True
    # Lines of proportional type differ in length, so a small first letter needs a less full line.
    return wrapped or (layout.has_capitals and first[0].islower() and fill > 0.7)


def _dangles(line: str) -> bool:
    last = "".join(line.split()[-1:])
    # "Ascites: no" and "Hepatitis A" end on words that otherwise dangle.
    answer = last == "A" or line.endswith((f": {last}", f"- {last}"))
    return bool(_OPEN_END.search(line[-2:])) or (last.lower() in _DANGLING and not answer)
