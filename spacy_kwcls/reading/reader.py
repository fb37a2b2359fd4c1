"""The reading layer: gives each token its section, part, clause, concept and assertion."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..io.wordlists import LIST, packaged, rows_of
from ..terms.names import PLAIN
from ..terms.records import ANATOMY, BENIGN, MALIGNANT, NEOPLASM, OTHER, Concept
from ..text.stems import base_form
from ..text.words import Words, scan_texts
from . import lexis as w
from .assertion import CUED_WORD, mark_assertions
from .cues import build_cues, default_cues
from .lexis import Lexis, Mender
from .phrases import NOTHING, build_phrases, find_openers, longest
from .scores import Notation, Scores
from .sections import FIELDS, FIRST_FIELD, SECTIONS, UNLABELLED, mark_clauses, mark_headings
from .splitting import mark_cuts
from .statuses import AFFIRMED, FAMILY, HYPOTHETICAL
from .tokens import LOWER, MARK, TITLE, TOKEN, find_tokens

Array = np.ndarray

WORD_LISTS = "reading/words.tsv", "reading/headings.tsv"
# Texts are read about this many characters at a time, so that their tokens stay in the CPU's cache.
CHUNK_CHARACTERS = 250_000
_PAUSE = re.compile(r"[,:(\[\n]| - ")


class Mention(NamedTuple):
    """A span that another model found, and its identifier if that model gave one."""

    start: int
    end: int
    id: str = ""
    kind: str = ""
    """By default, that of the gravest name within it."""


@dataclass(frozen=True)
class Reading:
    """Texts, read. Text i has `tokens[bounds[i]:bounds[i + 1]]`, and starts at `offsets[i]`."""

    text: str
    """The texts joined, with their markup blanked."""
    characters: Array
    tokens: Array
    """See `tokens.TOKEN`."""
    offsets: Array
    bounds: Array
    concepts: Sequence[Concept]
    """What the tokens' `name` numbers."""


class Reader:
    """Reads pathology and radiology reports alike.

    names: The concepts to find, by `name_key`. The longest name at each place is taken.
    cues: As `default_cues` gives them.
    word_lists: The contents of the files in `WORD_LISTS`.
    mend: Gives the word that a misspelt one stands for.
    scores: Whether scores such as BI-RADS 4 are concepts too.
    """

    def __init__(
        self,
        names: Mapping[str, Concept],
        cues: Sequence[Sequence[str]] | None = None,
        word_lists: Mapping[str, bytes] | None = None,
        mend: Mender | None = None,
        *,
        scores: bool = False,
    ) -> None:
        self._scores = Scores() if scores else None
        self.names, self.cues = names, cues or default_cues()
        words, headings = map((word_lists or packaged(*WORD_LISTS)).__getitem__, WORD_LISTS)
        self.lexis = Lexis(words)
        self.lexis.mend, number = mend, self.lexis.number_forms
        self._cues, self.cue_phrases = build_cues(self.cues, self.lexis)
        self._headings = build_phrases(
            (number(map(base_form, heading.split())), _heading_value(row))
            for row in rows_of(headings)
            for heading in row["headings"].split(LIST)
        )
        keys = (number(key.replace(",", " ,").split()) for key in names)
        self._names = build_phrases((key, i) for i, key in enumerate(keys))
        self._concepts = [_gravest(key, names) for key in names]
        self._traits = np.array(list(map(_traits, names, self._concepts)), np.int32).reshape(-1, 3)

    def read(
        self, texts: Sequence[str] | Words, mentions: Sequence[Sequence[Mention]] = ()
    ) -> Reading:
        """`mentions` has, for each text, spans to read as one concept each."""
        words = texts if isinstance(texts, Words) else scan_texts(texts)
        text, offsets = words.text, words.offsets
        tokens, keys = find_tokens(words.characters, words.keys, words.spans)
        self.lexis.look_up(text, tokens, keys)
        bounds = _find_names(tokens, offsets, *self._headings, *self._names, self._traits)
        starts = offsets.tolist()
        scored = [self._scores.find(text[a:b]) for a, b in pairwise(starts)] if self._scores else []
        given = [sorted(own) for own in mentions], [map(Mention._make, own) for own, _ in scored]
        concepts = list(self._concepts) if any(mentions) or scored else self._concepts
        for by_text in given:
            for own, offset in zip(by_text, starts, strict=False):
                for mention in own:
                    _add_mention(tokens, mention, offset, concepts)
        _find_clauses(tokens, bounds, words.characters, *self._cues)
        for (notations, legends), offset in zip(scored, starts, strict=False):
            _assert_scores(text, tokens, notations, legends, offset)
        return Reading(text, words.characters, tokens, offsets, bounds, concepts)


def in_chunks(texts: Sequence[str] | Words) -> list[slice]:
    """Runs of texts of about `CHUNK_CHARACTERS` each."""
    if len(texts) < 2:
        return [slice(0, 1)] * len(texts)
    ends = texts.offsets[1:] if isinstance(texts, Words) else np.cumsum([len(t) + 1 for t in texts])
    starts = np.flatnonzero(np.diff(ends // CHUNK_CHARACTERS, prepend=-1)).tolist()
    return list(map(slice, starts, [*starts[1:], len(texts)]))


def _heading_value(row: Mapping[str, str]) -> int:
    if row["kind"] == "field":
        return FIRST_FIELD + FIELDS.index(row["label"])
    return SECTIONS.index(row["label"])


def _gravest(key: str, names: Mapping[str, Concept]) -> Concept:
    """UMLS has "metastatic lesion of liver", but does not say what it is."""
    concept = names[key]
    if concept.kind in (OTHER, NEOPLASM):
        inner = filter(None, map(names.get, key.replace(",", "").split()))
        if any(one.kind == MALIGNANT for one in inner):
            return concept._replace(kind=MALIGNANT)
    return concept


def _traits(key: str, concept: Concept) -> tuple[bool, bool, int]:
    """Whether a name is no concept, whether it needs capitals, and the class that it gives."""
    # "Tumor" and "polyp" name a specimen as often as a diagnosis.
    diagnosis = concept.kind == MALIGNANT or (concept.kind in (BENIGN, NEOPLASM) and "oma" in key)
    classes = w.ANATOMY if concept.kind == ANATOMY else w.DIAGNOSIS * diagnosis
    return concept.kind == PLAIN, concept.capitals_only, classes


@kernel
def _find_names(
    tokens: Array,
    offsets: Array,
    heading_edges: Array,
    headings: Array,
    edges: Array,
    names: Array,
    traits: Array,
) -> Array:
    """Returns where each text's tokens start."""
    bounds, end = np.zeros(len(offsets), np.int64), 0
    openers = np.empty(len(tokens), np.int32)
    for text in range(len(bounds) - 1):
        while end < len(tokens) and tokens[end].start < offsets[text + 1]:
            end += 1
        own, bounds[text + 1] = tokens[bounds[text] : end], end
        if len(own):
            mark_cuts(own)
            mark_headings(own, heading_edges, headings, openers)
    end = 0
    for i in openers[: find_openers(tokens, edges, openers)]:
        if i < end:
            continue
        name, end = longest(edges, names, tokens, i, True)
        if name != NOTHING and traits[name, 1] and tokens[i].shape in (LOWER, TITLE):
            name, end = NOTHING, i
        if name != NOTHING and not traits[name, 0]:
            tokens[i].name = name
            tokens[i].classes |= traits[name, 2]
            for j in range(i + 1, end):
                tokens[j].continues = True
                tokens[i].classes |= tokens[j].classes & (w.NODE | w.ATTRIBUTE)
    return bounds


@kernel
def _find_clauses(
    tokens: Array, bounds: Array, characters: Array, edges: Array, values: Array, roles: Array
) -> None:
    clause, labelled = 0, np.empty(UNLABELLED, np.bool_)
    room, spare = np.empty(len(tokens) + 1, CUED_WORD), np.empty(1, TOKEN)
    for text in range(len(bounds) - 1):
        own = tokens[bounds[text] : bounds[text + 1]]
        clause = mark_clauses(own, characters, clause, labelled)
        mark_assertions(own, edges, values, roles, room, spare[0])


def _add_mention(tokens: Array, mention: Mention, offset: int, concepts: list[Concept]) -> None:
    """Merge the words and names under a mention into one, of the gravest kind among them."""
    first = bisect_right(tokens["end"], mention.start + offset)
    end = bisect_left(tokens["start"], mention.end + offset)
    while first < end and tokens[first]["continues"]:
        first -= 1
    while first < end < len(tokens) and tokens[end]["continues"]:
        end += 1
    if len(words := np.flatnonzero(tokens["shape"][first:end] != MARK)):
        own = tokens[first + words[0] : first + words[-1] + 1]
        inner = [concepts[name] for name in own["name"][::-1] if name != NOTHING]
        gravest = max(inner, key=lambda c: c.kind == MALIGNANT, default=Concept("", OTHER))
        own["name"][0], own["name"][1:] = len(concepts), NOTHING
        own["continues"][1:], own["cut"][1:], own["section"][1:] = True, False, 0
        concepts.append(Concept(mention.id or gravest.id, mention.kind or gravest.kind))


def _assert_scores(
    text: str,
    tokens: Array,
    notations: Sequence[Notation],
    legends: Sequence[tuple[int, int]],
    offset: int,
) -> None:
    """A score stands apart from its clause: "No mass (BI-RADS 1)". A legend asserts nothing."""
    for notation in notations:
        token = tokens[bisect_left(tokens["start"], notation.start + offset)]
        start, cue_end = token["start"], token["cue_end"]
        cued = token["cue_start"] != NOTHING and token["status"] != FAMILY
        if cued and (cue_end > start or _PAUSE.search(text, cue_end, start)):
            token["status"], token["cue"], token["cue_start"] = AFFIRMED, NOTHING, NOTHING
    for start, end in legends:
        first = bisect_right(tokens["end"], start + offset)
        while tokens[first]["continues"]:
            first -= 1
        own = tokens[first : bisect_left(tokens["start"], end + offset)]
        own["status"], own["cue_start"], own["cue_end"] = (
            HYPOTHETICAL,
            own["start"][0],
            own["end"][0],
        )
