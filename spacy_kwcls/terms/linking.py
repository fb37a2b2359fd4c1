"""Finding the mentions of concepts in text."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..text.stems import base_form
from ..text.words import locate_words, spell
from .concepts import OTHER, Concept, terminology_names
from .names import PLAIN, name_key
from .records import MALIGNANT, NEOPLASM
from .spelling import MIN_LENGTH, Speller
from .terminology import Terminology

# What may stand between the words of one name. A comma counts only if the name has it too.
_JOINERS = re.compile(r"(,?)[\s\-\u2010-\u2015/'\u2019]*")
_LONG_WORD = re.compile(rf"[a-z]{{{MIN_LENGTH},}}")


class Unit(NamedTuple):
    """A mention of a concept, or a word that is part of none."""

    start: int
    end: int
    words: tuple[str, ...]
    concept: Concept | None


class Linker:
    """Takes the longest name at each place, whatever its case, number or spelling."""

    def __init__(self, names: dict[str, Concept], *, mend_spelling: bool) -> None:
        self.names = names
        self.words = {word for key in names for word in key.replace(",", "").split()}
        malignancies = (word for word in self.words & names.keys() if names[word].kind == MALIGNANT)
        self.speller = Speller(self.words, malignancies) if mend_spelling else None
        self._beginnings = {
            key[:i].rstrip(",") for key in names for i, c in enumerate(key) if c == " "
        }

    def link(self, name: str) -> Concept | None:
        """The concept that the whole of `name` stands for."""
        return self.names.get(" ".join(self._mend(name_key(name).split())))

    def look_ahead(self, texts: Iterable[str]) -> None:
        """Mend the words of many texts at once, since each call to scispaCy has a fixed cost."""
        if self.speller:
            words = set(_LONG_WORD.findall("\n".join(texts).lower()))
            self.speller.mend(list(map(base_form, words)))

    def units(self, text: str) -> list[Unit]:
        found = locate_words(text)[1].tolist()
        spans = [(a, b) for a, b in found if text[a - 1 : b].lower() not in ("'s", "\u2019s")]
        words = [spell(text[start:end]) for start, end in spans]
        forms = self._mend([base_form(word) for word in words])
        units, first = [], 0
        while first < len(words):
            last, concept = self._longest(text, spans, forms, first)
            if concept and concept.kind in (OTHER, NEOPLASM):
                # UMLS has "metastatic lesion of liver" but does not say what it is.
                inner = (self.names.get(form) for form in forms[first : last + 1])
                if any(one and one.kind == MALIGNANT for one in inner):
                    concept = concept._replace(kind=MALIGNANT)
            if concept and concept.kind == PLAIN:
                units += [Unit(*spans[i], (words[i],), None) for i in range(first, last + 1)]
            else:
                own = tuple(words[first : last + 1])
                units.append(Unit(spans[first][0], spans[last][1], own, concept))
            first = last + 1
        return units

    def _longest(
        self, text: str, spans: Sequence[Sequence[int]], forms: list[str], first: int
    ) -> tuple[int, Concept | None]:
        found: tuple[int, Concept | None] = first, None
        key, last = forms[first], first
        while True:
            concept = self.names.get(key)
            if concept and (
                not concept.capitals_only or text[spans[first][0] : spans[last][1]].isupper()
            ):
                found = last, concept
            if key not in self._beginnings or last + 1 == len(forms):
                return found
            gap = _JOINERS.fullmatch(text, spans[last][1], spans[last + 1][0])
            if not gap:
                return found
            last += 1
            key = f"{key}{gap[1]} {forms[last]}"

    def _mend(self, forms: list[str]) -> list[str]:
        mended = self.speller.mend(forms) if self.speller else None
        return [mended.get(form, form) for form in forms] if mended else forms


def link_names(
    terminology: Terminology, names: Sequence[str], mend_spelling: bool
) -> list[Concept | None]:
    """The concept, if any, that each whole name stands for."""
    if not names:
        return []
    known = terminology_names(terminology, set(map(name_key, names)).__contains__)
    return list(map(Linker(known, mend_spelling=mend_spelling).link, names))
