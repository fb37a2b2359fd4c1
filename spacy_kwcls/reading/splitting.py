"""Where a text may be cut into clauses: at sentence ends, pauses, boxes and the ends of lines."""

import numpy as np

from ..compiled import inner
from . import lexis as w
from .tokens import BLANK_LINE, LINE, LOWER, MARK, NUMBER, SPACE, TIGHT, TITLE, UPPER, length

Array = np.ndarray

NO_BOX, EMPTY, TICKED = range(3)
# A line this near to the paragraph's width was ended by wrapping.
_FULL = 0.92
_LONGEST_LABEL = 41


@inner
def mark_cuts(tokens: Array) -> None:
    """Set `cut` on the tokens of one text. A full stop that ends nothing becomes a joiner."""
    scanned, blanks_are_boxes, depth = _stops_end_lines(tokens), has_ticked_blank(tokens), 0
    tokens[0].cut = True
    for i in range(len(tokens)):
        token, last = tokens[i], i + 1 == len(tokens)
        if token.word in (w.STOP, w.QUESTION) and not last:
            end = _sentence_end(tokens, i, scanned)
            if 0 < end < len(tokens):
                tokens[end].cut = True
            elif not end and token.word == w.STOP and tokens[i + 1].gap:
                token.form = w.JOINER
        elif token.word == w.SEMICOLON and not last:
            tokens[i + 1].cut = True
        elif token.word == w.BUT and not last:
            ahead = tokens[i + 1 + (tokens[i + 1].word == w.NO and i + 2 < len(tokens))]
            token.cut |= not ahead.classes & w.SUBJECTLESS
        elif token.classes & w.ANSWER and i and tokens[i - 1].word == w.COLON and not last:
            answer = label_end(tokens, i + 1) + 1
            tokens[i + 1].cut |= 1 < answer < len(tokens) and tokens[answer].classes & w.ANSWER != 0
        elif token.shape == TITLE and token.classes & w.OPENER and i and length(token) > 4:
            # "No effusion Multiple metastases"
            before = tokens[i - 1]
            token.cut |= token.gap == SPACE and before.shape == LOWER and not _dangles(before)
        elif token.shape == MARK:
            token.cut |= box_at(tokens, i, blanks_are_boxes)[0] != NO_BOX
            # "1) No effusion 2) Metastases"
            if token.word == w.CLOSE and i and not depth and tokens[i - 1].gap:
                tokens[i - 1].cut |= tokens[i - 1].shape == NUMBER and length(tokens[i - 1]) < 3
            depth = max(depth + (token.word == w.OPEN) - (token.word == w.CLOSE), 0)
    start = 0
    for i in range(1, len(tokens) + 1):
        if i == len(tokens) or tokens[i].gap == BLANK_LINE:
            _cut_lines(tokens, start, i)
            start = i


@inner
def _stops_end_lines(tokens: Array) -> bool:
    """Whether it was scanned by a program that put a full stop at the end of every line."""
    signs = capitals = 0
    for i in range(1, len(tokens) - 1):
        if tokens[i].word == w.STOP and tokens[i + 1].gap:
            before = tokens[i - 1]
            if before.word == w.COMMA or (_dangles(before) and before.word != w.NO):
                signs += 3
            elif tokens[i + 1].shape == LOWER:
                signs += before.shape != MARK and not before.classes & (w.MEASURE | w.ABBREVIATION)
            capitals += tokens[i + 1].shape in (TITLE, UPPER)
    return signs >= 3 and capitals > 0


@inner
def _dangles(token: np.void) -> bool:
    """A capital A is more often a letter, as in "Hepatitis A", than the article."""
    return token["classes"] & w.DANGLING and not (token["shape"] == UPPER and length(token) == 1)


@inner
def _names_a_germ(genus: np.void, species: np.void) -> bool:
    """As "H. pylori" does."""
    follows = species["shape"] == LOWER or species["classes"] & w.CONTINUING != 0
    return genus["shape"] == UPPER and follows


@inner
def _sentence_end(tokens: Array, i: int, scanned: bool) -> int:
    """Where the next sentence starts, if the mark at `i` ends one, and else 0."""
    stop, before, end = tokens[i], tokens[max(i - 1, 0)], i + 1
    while end < len(tokens) and tokens[end].gap == TIGHT and end < i + 4:
        if tokens[end].word not in (w.QUOTE, w.CLOSE, w.CLOSE_BOX):
            break
        end += 1
    if end == len(tokens):
        return end
    after, lettered = tokens[end], stop.gap == TIGHT and before.shape not in (MARK, NUMBER)
    if after.gap == TIGHT and lettered and after.shape == NUMBER and length(before) > 3:
        return end if marker_end(tokens, end) > end else 0  # "No effusion.2.Metastases"
    if after.gap == TIGHT and after.word != w.COMMA:
        capital = after.shape == TITLE or (
            after.shape == before.shape == UPPER and length(after) > 3
        )
        if not (lettered and capital and length(before) > 1 + 2 * (before.shape == UPPER)):
            return 0
    if stop.word == w.QUESTION:
        answer = after.word == w.NO and (end + 1 == len(tokens) or tokens[end + 1].shape == MARK)
        return end if lettered and not answer else 0  # As in "? metastasis".
    initials = length(before) == 1 and i > 2 and tokens[i - 2].word == w.STOP and not before.gap
    if lettered and (before.classes & w.ABBREVIATION or initials):
        return 0
    if lettered and length(before) == 1 and after.gap == SPACE and _names_a_germ(before, after):
        return 0
    if before.word == w.NO and after.shape == NUMBER and after.gap == SPACE:
        return 0
    goes_on = after.shape == LOWER or after.classes & (w.CONTINUING | w.AFTER_MEASURE) != 0
    if before.classes & w.MEASURE and after.shape != TITLE and goes_on:
        return 0
    # "Negative for. carcinoma" needs no other sign of having been scanned.
    scanned |= after.shape == LOWER and _dangles(before) and before.word != w.NO
    if scanned and stop.gap == TIGHT and after.gap != BLANK_LINE:
        answer = i > 1 and tokens[i - 2].word in (w.COLON, w.DASH)
        open_end = _dangles(before) or (before.classes & w.MODIFIER and after.shape != MARK)
        goes_on = after.shape == LOWER or (after.shape == UPPER and after.classes & w.CONTINUING)
        if before.word == w.COMMA or (open_end and not answer) or (goes_on and length(before) > 1):
            return 0
    return end


@inner
def has_ticked_blank(tokens: Array) -> bool:
    """Whether `___` is an empty box, as it is beside `_X_`. Elsewhere it may hide a name."""
    for i in range(len(tokens)):
        if tokens[i].word == w.BLANK and box_at(tokens, i, False)[0] == TICKED:
            return True
    return False


@inner
def box_at(tokens: Array, i: int, blanks_are_boxes: bool) -> tuple[int, int]:
    """The kind of checklist box that starts at token `i`, and where it ends."""
    word = tokens[i].word
    if word in (w.EMPTY_BOX, w.TICKED_BOX):
        return (EMPTY if word == w.EMPTY_BOX else TICKED), i + 1
    if word not in (w.OPEN_BOX, w.OPEN, w.BLANK):
        return NO_BOX, i
    closing = w.CLOSE_BOX if word == w.OPEN_BOX else w.CLOSE if word == w.OPEN else w.BLANK
    second = tokens[i + 1].word if i + 1 < len(tokens) else w.END
    third = tokens[i + 2].word if i + 2 < len(tokens) else w.END
    if second in (w.X, w.TICKED_BOX) and third == closing:
        return TICKED, i + 3
    if word != w.BLANK and closing in (second, third if second == w.BLANK else second):
        # Brackets with nothing between them are also what is left of a redacted name.
        boxed = word == w.OPEN_BOX or tokens[i + 1].gap == SPACE
        return (EMPTY if boxed else NO_BOX), i + 2 + (second == w.BLANK)
    opens = (
        word == w.BLANK and tokens[i].gap and not (i and tokens[i - 1].word in (w.X, w.OPEN_BOX))
    )
    return (EMPTY if opens and blanks_are_boxes else NO_BOX), i + 1


@inner
def marker_end(tokens: Array, i: int) -> int:
    """The end of the list mark at token `i`, such as "2.", "(b)" or a bullet; or else `i`."""
    end = i + 1
    if tokens[i].word not in (w.DASH, w.BULLET):
        opened = tokens[i].word == w.OPEN
        label, end = tokens[min(i + opened, len(tokens) - 1)], i + opened + 2
        if end > len(tokens) or label.shape == MARK or length(label) > 1 + (label.shape == NUMBER):
            return i
        closing = tokens[end - 1]
        # "H. pylori" starts with no mark.
        initial = label.shape != NUMBER and end < len(tokens) and tokens[end].shape == LOWER
        ends = closing.word == w.CLOSE or (closing.word in (w.STOP, w.COLON) and not initial)
        if closing.gap or not ends:
            return i
    if end == len(tokens) or tokens[end].gap:
        return end
    return end if tokens[end].shape not in (MARK, NUMBER) and length(tokens[end]) > 1 else i


@inner
def label_end(tokens: Array, i: int) -> int:
    """The place of the colon, if a label such as "Lymph nodes:" starts at token `i`; or else 0."""
    for j in range(i, len(tokens)):
        token = tokens[j]
        if token.start - tokens[i].start > _LONGEST_LABEL or (j > i and token.gap >= LINE):
            break
        if token.word == w.COLON and j > i and token.start - tokens[i].start > 1:
            timed = j + 1 < len(tokens) and tokens[j + 1].shape == NUMBER and not tokens[j + 1].gap
            return 0 if timed else j
        if token.shape in (MARK, NUMBER) and not (j > i and token.word in (w.SLASH, w.DASH)):
            break
    return 0


@inner
def _cut_lines(tokens: Array, start: int, end: int) -> None:
    """Cut a paragraph at the line breaks that end a finding, as against those of wrapping."""
    width = breaks = full_lines = 0
    capitals = stop_within = False
    for i in range(start, end):
        token = tokens[i]
        width = max(width, token.column + length(token))
        capitals |= token.shape in (TITLE, UPPER)
        if token.word == w.STOP and start < i < end - 1 and tokens[i + 1].gap == SPACE:
            lettered = tokens[i - 1].shape != NUMBER and tokens[i + 1].shape not in (MARK, NUMBER)
            stop_within |= lettered and length(tokens[i - 1]) > 2
    for i in range(start + 1, end):
        if tokens[i].gap == LINE:
            breaks += 1
            full_lines += _fill(tokens, i, width) > _FULL
    # Prose ends in a full stop, and has lines long enough to have been wrapped.
    prose = tokens[end - 1].word in (w.STOP, w.QUESTION)
    prose &= width >= 55 or (width >= 28 and full_lines > 1)
    flowing = full_lines == breaks and stop_within
    for i in range(start + 1, end):
        if tokens[i].gap == LINE:
            fill = _fill(tokens, i, width)
            # Lines of proportional type differ in length, so a small letter needs a less full one.
            small = capitals and tokens[i].shape == LOWER and fill > 0.7
            tokens[i].cut |= not _runs_on(tokens, i, prose and fill > _FULL, flowing, small)
    # In double-spaced text, a sentence runs on over a blank line.
    if end < len(tokens):
        tokens[end].cut |= tokens[end - 1].word == w.COLON or not _ends_open(tokens, end - 1)


@inner
def _fill(tokens: Array, i: int, width: int) -> float:
    """How much of the width the line before token `i` would take with one more word on it."""
    last = i
    while last + 1 < len(tokens) and tokens[last + 1].gap == TIGHT:
        last += 1
    line = tokens[i - 1].column + length(tokens[i - 1])
    return (line + 1 + tokens[last].end - tokens[i].start) / width


@inner
def _runs_on(tokens: Array, i: int, wrapped: bool, flowing: bool, small: bool) -> bool:
    """Whether the line that starts at token `i` goes on with the clause above it."""
    first, last = tokens[i], tokens[i - 1]
    if marker_end(tokens, i) > i and not (wrapped and flowing and last.word != w.STOP):
        return False
    if label_end(tokens, i):
        return False
    if _ends_open(tokens, i - 1):
        return True
    if first.shape == TITLE or (first.shape == UPPER and length(first) == 1):
        return wrapped and flowing
    return wrapped or small or first.classes & w.CONTINUING != 0 or first.word == w.CANNOT


@inner
def _ends_open(tokens: Array, i: int) -> bool:
    """Whether a line can't end on token `i`."""
    token = tokens[i]
    if token.shape == MARK:
        hyphen = token.word == w.DASH and token.gap == TIGHT and length(token) == 1
        return hyphen or token.word in (w.COMMA, w.COLON, w.SLASH, w.OPEN)
    # "Ascites: no" ends on a word that otherwise dangles.
    answer = i > 0 and token.gap and tokens[i - 1].word in (w.COLON, w.DASH)
    return not answer and (_dangles(token) or token.classes & w.MODIFIER != 0)
