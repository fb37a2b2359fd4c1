"""A report's layout: its sections, its checklist fields, its clauses and its specimen parts."""

import numpy as np

from ..compiled import inner
from . import lexis as w
from .phrases import NOTHING, find_openers, longest
from .splitting import EMPTY, NO_BOX, box_at, has_ticked_blank, label_end, marker_end
from .statuses import FAMILY, HISTORICAL, NEGATED
from .tokens import BLANK_LINE, LINE, LOWER, MARK, NUMBER, SPACE, TITLE, UPPER, length, next_cut

Array = np.ndarray

# The labels of `headings.tsv`. A token holds its section's and its field's place in these.
SECTIONS = (
    *("", "diagnosis", "impression", "findings", "history", "family_history", "specimen", "gross"),
    *("microscopic", "frozen", "synoptic", "comment", "addendum", "amendment", "technique"),
    *("comparison", "recommendation", "boilerplate", "further_imaging"),
)
FIELDS = ("", "type", "site", "side", "grade", "procedure")
_DIAGNOSIS, _FINDINGS, _SPECIMEN = map(SECTIONS.index, ("diagnosis", "findings", "specimen"))
_IMPRESSION, _HISTORY, _FAMILY = map(SECTIONS.index, ("impression", "history", "family_history"))
# These end with their first line, but for a laboratory's account of its methods. In a report with
# no heading for its findings, they end with their first clause.
_ONE_LINE = SECTIONS.index("technique"), SECTIONS.index("comparison")
# A heading's value is its section, or this plus its field.
FIRST_FIELD = 100

# With no line breaks to go by, a history that no diagnosis heading follows ends after this many.
_HISTORY_CLAUSES = 2
_LONGEST_HEADER = 30
# Parts with a letter or number take it. The others are counted from here.
UNLABELLED = 200


@inner
def mark_headings(tokens: Array, edges: Array, values: Array, openers: Array) -> None:
    """Cut before each heading, and set `section` or `field` on its own tokens."""
    end = 0
    for opener in range(find_openers(tokens, edges, openers)):
        i = openers[opener]
        if i < end:
            continue
        token = tokens[i]
        value, end = longest(edges, values, tokens, i, False)
        if value > 0 and token.gap:
            # "Specimen(s):"
            if end + 2 < len(tokens) and tokens[end].word == w.OPEN and not tokens[end].gap:
                end += 3 * (tokens[end + 2].word == w.CLOSE)
            after = tokens[min(end, len(tokens) - 1)]
            colon = after.word == w.COLON and after.gap < LINE
            alone = end == len(tokens) or after.gap >= LINE
            ended = after.word == w.STOP or (after.word == w.DASH and after.gap == SPACE)
            starts = token.cut or (token.gap >= LINE and token.shape != LOWER)
            # Within a sentence, it takes capitals to make a heading.
            loud = token.shape == UPPER or (end > i + 1 and tokens[end - 1].shape != LOWER)
            loud &= token.shape != LOWER and (value < FIRST_FIELD or end > i + 1)
            # "HISTORY Cough FINDINGS A mass" has lost its line breaks, and has no colons.
            bare = token.shape == UPPER and after.shape in (LOWER, TITLE) and length(token) > 6
            bare &= value in (_IMPRESSION, _FINDINGS) or (
                value == _HISTORY and token.cut and i == 0
            )
            if (
                bare
                or (colon and (starts or loud))
                or (token.cut and (alone or (ended and token.shape != LOWER)))
            ):
                token.cut = True
                for j in range(i, end):
                    tokens[j].cut &= j == i
                    tokens[j].section = value if value < FIRST_FIELD else 0
                    tokens[j].field = max(value - FIRST_FIELD, 0)
                if value < FIRST_FIELD and end < len(tokens):
                    tokens[end].cut = True


@inner
def mark_clauses(tokens: Array, characters: Array, clause: int, labelled: Array) -> int:
    """Number one text's clauses from `clause` on, and return the next number.

    Headings, list marks and boxes belong to no clause. `labelled` is room for a flag a label.
    """
    last_verdict, blanks_are_boxes = -1, has_ticked_blank(tokens)
    for i in range(len(tokens)):
        last_verdict = i if _DIAGNOSIS <= tokens[i].section <= _FINDINGS else last_verdict
    section = field = taken = heading_start = heading_end = label = previous = i = 0
    part, unlabelled, listed, inline, asked = NOTHING, UNLABELLED, False, False, False
    box, box_start, box_end, headed = NO_BOX, 0, 0, False
    past = brief = False
    labelled[:] = False
    while i < len(tokens):
        token, end = tokens[i], next_cut(tokens, i)
        if token.section:
            section, taken, heading_start, heading_end = (
                token.section,
                0,
                token.start,
                tokens[end - 1].end,
            )
            past = token.classes & w.PAST != 0
            brief = section in _ONE_LINE and token.word not in w.METHODS
            i = previous = end + (end < len(tokens) and tokens[end].word == w.COLON)
            inline, part, field, headed = (
                i < len(tokens) and tokens[i].gap < LINE,
                NOTHING,
                0,
                False,
            )
            continue
        kind, after_box = box_at(tokens, i, blanks_are_boxes)
        named = token.classes & w.PART and i + 1 < len(tokens) and not token.field
        after_marker = marker_end(tokens, i + 1 if named else i)
        if kind != NO_BOX:
            box, box_start, box_end, i = kind, token.start, tokens[after_box - 1].end, after_box
            continue
        if after_marker > i + (1 if named else 0):
            if after_marker > i + 1:
                label = _label(tokens[after_marker - 2], characters)
            i, listed = after_marker, True
            continue
        if token.word in (w.COMMA, w.STOP, w.SEMICOLON, w.COLON) or not _has_word(tokens, i, end):
            i += 1 if token.shape == MARK and _has_word(tokens, i, end) else end - i
            continue
        header = _header_end(tokens, i, end, label > 0, section == _SPECIMEN)
        gap = token.gap
        for j in range(previous, i):
            gap = max(gap, tokens[j].gap)
        if brief and taken and (gap >= LINE or last_verdict < 0):
            section = 0
        elif section in (_HISTORY, _FAMILY):
            over = taken > 0 and (gap == BLANK_LINE or (inline and gap == LINE))
            over |= section == _HISTORY and inline and taken >= _HISTORY_CLAUSES
            over |= taken > 0 and token.word == w.THERE
            # All is history up to a diagnosis heading. With none to come, it must end sooner.
            over &= section == _FAMILY or last_verdict < i
            colon = label_end(tokens, i)
            if section == _FAMILY and colon > 0:
                over |= tokens[colon - 1].shape == token.shape == UPPER
            over |= colon > 0 and taken > 0 and last_verdict < i and token.classes & w.ANATOMY != 0
            over |= taken > 0 and last_verdict < i and i < header < end
            section = 0 if over else section
        elif section == _SPECIMEN and last_verdict < i and taken and not (label or header > i):
            section = 0
        if header > i:
            part, unlabelled, headed = label or unlabelled, unlabelled + 1, True
            labelled[label] = label > 0
        elif labelled[label] and not headed:
            part = label  # "A. Carcinoma", where the specimens were listed further up.
        # A question with no answer of its own goes on to the next clause, or to its boxes.
        field = token.field or (field if asked or box != NO_BOX else 0)
        asked = token.field > 0 and not _has_word(tokens, _after_question(tokens, i, end), end)
        last = end
        while tokens[last - 1].word in (w.COMMA, w.SEMICOLON):
            last -= 1
        family = section == _FAMILY and not _turns_to_patient(tokens, i, end)
        for j in range(i, last):
            own = tokens[j]
            own.clause, own.section, own.field, own.part = clause, section, field, part
            own.header, own.listed = j < header, listed
            if box == EMPTY:
                own.status, own.cue_start, own.cue_end = NEGATED, box_start, box_end
            elif family:
                own.status, own.cue_start, own.cue_end = FAMILY, heading_start, heading_end
            elif past and section == _HISTORY:
                own.status, own.cue_start, own.cue_end = HISTORICAL, heading_start, heading_end
        clause, taken, label, listed, box = clause + 1, taken + 1, 0, False, NO_BOX
        i = previous = end
    return clause


@inner
def _has_word(tokens: Array, start: int, end: int) -> bool:
    for i in range(start, end):  # noqa: SIM110
        if tokens[i].shape != MARK:
            return True
    return False


@inner
def _turns_to_patient(tokens: Array, start: int, end: int) -> bool:
    for i in range(start, end - 1):
        if tokens[i].classes & w.RESUMES and tokens[i + 1].word == w.HISTORY:
            return True
    return False


@inner
def _after_question(tokens: Array, i: int, end: int) -> int:
    while i < end and tokens[i].field:
        i += 1
    return i


@inner
def _label(token: np.void, characters: Array) -> int:
    """A list mark's number: 1 for "A", and 101 for "1"."""
    first = characters[token["start"]]
    if token["shape"] != NUMBER:
        return first & 31
    last = characters[token["end"] - 1] & 15
    return 100 + min(last + 10 * (first & 15) * (length(token) > 1), 99)


@inner
def _header_end(tokens: Array, start: int, end: int, labelled: bool, listing: bool) -> int:
    """Where the words that name a specimen end, as in "A. Lung, biopsy:"; or else `start`."""
    if tokens[start].field:
        return start
    classes, commas, stop = 0, 0, start
    while stop < end and tokens[stop].word != w.COLON:
        token = tokens[stop]
        if token.word == w.DASH and token.gap and classes & w.PROCEDURE:
            break
        if token.classes & w.DIAGNOSIS:
            return start
        classes, commas, stop = classes | token.classes, commas + (token.word == w.COMMA), stop + 1
    if stop - start > _LONGEST_HEADER or classes & w.VERB:
        return start
    place, procedure = classes & (w.ANATOMY | w.NODE) != 0, classes & w.PROCEDURE != 0
    signs = place + procedure + labelled + listing + (stop < end and commas > 0)
    return stop if signs >= 2 and (place or procedure) else start
