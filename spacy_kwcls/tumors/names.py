"""Tumour names as sets of atoms, so that their words may stand in any order and spelling.

An atom is a word or a fixed phrase, in one spelling: "infiltrating duct ca" has the same three as
"carcinoma, ductal, invasive". `lexicon/wording.tsv` defines them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..icdo.ranges import code_ranges
from ..io.wordlists import LIST, rows_of
from ..reading.lexis import Lexis
from ..reading.phrases import NOTHING, Phrases, build_phrases
from ..terms.names import name_key
from ..terms.pathology import AT, TumorName
from ..terms.spelling import SlipIndex

Array = np.ndarray
Words = tuple[str, ...]

# What an atom can be. A head is a name's noun. A generic one, such as "tumor", says little alone.
HEAD, GENERIC, LINK, STOP = 1, 2, 4, 8
MAX_ATOMS = 8
# The form of a word that ends like a tumour's name, and is none that we know.
UNKNOWN_TUMOR = "?oma"

NAME = np.dtype(
    [
        ("atoms", np.int32, MAX_ATOMS),
        *((name, np.int32) for name in ("size", "head", "heads", "histology", "behavior", "tie")),
        # Its row of `NameTable.usual`, its likeliest subsite or -1, and how many sites it lists.
        *((name, np.int32) for name in ("sites", "first_site", "site_count")),
        # The log of how many names hold all its atoms.
        ("generality", np.float32),
        # Whether it is the lexicon's, and whether one that holds at any site has the same atoms.
        *((name, np.bool_) for name in ("own", "twinned", "unknown")),
    ],
    align=True,
)
# Whether a list has the subsite, any subsite of its site, and that one alone of its site.
_USUAL = np.dtype([(name, np.bool_) for name in ("here", "in_site", "alone")])


class Atoms(NamedTuple):
    """The tables that matching needs."""

    phrases: Phrases
    spellings: Array
    """For each phrase, the atoms that it stands for, then `NOTHING`."""
    flags: Array
    also: Array
    """For each atom, another that it serves for, or `NOTHING`."""
    keyed: Array
    """The names whose rarest atom is `a` are `keyed[bounds[a]:bounds[a + 1]]`."""
    bounds: Array


class NameTable:
    """The lexicon's names, and those of a terminology that add something to them."""

    def __init__(
        self,
        own: Sequence[TumorName],
        others: Iterable[TumorName],
        wording: bytes,
        anatomy: Iterable[str],
        lexis: Lexis,
    ) -> None:
        self._flags: list[int] = []
        self._spellings: dict[Words, tuple[int, ...]] = {}
        self._longest: dict[str, int] = {}
        rows = [(r["kind"], r["meaning"], r["phrases"].split(LIST)) for r in rows_of(wording)]
        also = self._learn_wording(rows)
        entries = [(name, self._atoms_of_name(name.name), True) for name in own]
        own_words = {word for words in self._spellings for word in words}
        entries += self._long_tail(entries, others, anatomy, also)
        # A noun such as "epithelioma", which we know only within longer names, is unknown alone.
        self._atom((UNKNOWN_TUMOR,), HEAD)
        alone = {atoms for name, atoms, _ in entries if name.tie != AT}
        for words, atoms in self._spellings.items():
            lone = len(atoms) == 1 and self._is_head(atoms[0]) and atoms not in alone
            if lone and (self._ends_like_tumor(words[-1]) or words == (UNKNOWN_TUMOR,)):
                entries.append((TumorName(UNKNOWN_TUMOR, "8000/1"), atoms, False))
                alone.add(atoms)
        self.entries = [name for name, _, _ in entries]
        self._fill_names(entries)
        nouns = {w[0] for w, a in self._spellings.items() if len(w) == 1 and self._is_head(a[-1])}
        self._slips = SlipIndex(own_words, nouns)
        self.atoms = self._compile(also, lexis)

    def mend(self, forms: Sequence[str]) -> dict[str, str]:
        """For the reader: the word that each unknown one is a slip for, or `UNKNOWN_TUMOR`."""
        mended = {}
        for form in forms:
            if meant := self._slips.meant(form):
                mended[form] = meant
            elif form.isalpha() and (self._ends_like_tumor(form) or self._stem.search(form)):
                mended[form] = UNKNOWN_TUMOR
        return mended

    def _learn_wording(self, rows: list[tuple[str, str, list[str]]]) -> dict[int, int]:
        self._endings = tuple(x for kind, _, phrases in rows if kind == "ending" for x in phrases)
        stems = (x for kind, _, phrases in rows if kind == "stem" for x in phrases)
        self._stem = re.compile("|".join(map(re.escape, stems)))
        flags = {"link": LINK, "stop": STOP, "head": HEAD, "fixed": 0, "plain": 0}
        flags["generic"] = HEAD | GENERIC
        also: dict[int, int] = {}
        for kind, meaning, phrases in rows:
            meant = self._atoms_of(_words(meaning))
            for words in map(_words, phrases):
                if kind in flags:
                    self._atom(words, flags[kind])
                elif kind == "same":
                    self._spell(words, meant)
                elif kind == "also":
                    also[self._atoms_of(words)[0]] = meant[0]
        (self._in,) = self._atoms_of(("in",))
        return also

    def _ends_like_tumor(self, word: str) -> bool:
        return len(word) > 4 and word.endswith(self._endings)

    def _is_head(self, atom: int) -> bool:
        return bool(self._flags[atom] & HEAD)

    def _atom(self, words: Words, flags: int) -> int:
        self._flags.append(flags)
        self._spell(words, (len(self._flags) - 1,))
        return len(self._flags) - 1

    def _spell(self, words: Words, atoms: tuple[int, ...]) -> None:
        self._spellings[words] = atoms
        self._longest[words[0]] = max(self._longest.get(words[0], 0), len(words))

    def _atoms_of(self, words: Words) -> tuple[int, ...]:
        """As `find_phrases` would read them. A new word becomes an atom."""
        atoms: list[int] = []
        while words:
            size = min(self._longest.get(words[0], 1), len(words))
            while size > 1 and words[:size] not in self._spellings:
                size -= 1
            if words[:size] not in self._spellings:
                self._atom(words[:1], HEAD * self._ends_like_tumor(words[0]))
            atoms, words = [*atoms, *self._spellings[words[:size]]], words[size:]
        return tuple(atoms)

    def _atoms_of_name(self, name: str) -> tuple[int, ...]:
        """A name with no noun, such as "mycosis fungoides" or "GIST", becomes a head itself."""
        atoms = self._atoms_of(words := _words(name))
        if not (heads := sum(map(self._is_head, set(atoms)))):
            return (self._atom(words, HEAD),)
        # "In" is what ties a carcinoma to the adenoma that it arose in.
        kept = (a for a in atoms if not self._flags[a] & LINK or (a == self._in and heads > 1))
        return tuple(dict.fromkeys(kept))

    def _long_tail(
        self,
        own: list[tuple[TumorName, tuple[int, ...], bool]],
        others: Iterable[TumorName],
        anatomy: Iterable[str],
        also: dict[int, int],
    ) -> list[tuple[TumorName, tuple[int, ...], bool]]:
        """The lexicon wins where it has a name, or one of the same histology within it."""
        by_histology: dict[str, list[frozenset[int]]] = {}
        longer: dict[int, list[frozenset[int]]] = {}
        for name, atoms, _ in own:
            by_histology.setdefault(name.code[:4], []).append(frozenset(atoms))
            if len(atoms) > 2:
                longer.setdefault(atoms[0], []).append(frozenset(atoms))
        known = {frozenset(atoms) for name, atoms, _ in own if name.tie != AT}
        places = {a for name in anatomy for a in self._spellings.get(_words(name), ())}
        sites = {name.code: name.sites for name, _, _ in reversed(own) if name.tie != AT}
        entries = []
        for name in others:
            words = _words(name.name)
            atoms = self._atoms_of(words) if words else ()
            # With no noun, a short name is too often an everyday word, as "CASTLE" is.
            if not any(map(self._is_head, atoms)) and (len(words) < 2 or min(map(len, words)) < 4):
                continue
            atoms = self._atoms_of_name(name.name)
            forms = frozenset(atoms), frozenset(also.get(atom, atom) for atom in atoms)
            new = not {*forms, *(form - places for form in forms)} & known
            # Any other code that the lexicon has too is one that the name had in an older edition.
            within = by_histology.get(name.code[:4], [])
            within = within and within + [part for a in atoms for part in longer.get(a, [])]
            new = new and not any(part <= form for part in within for form in forms)
            if new and len(atoms) <= MAX_ATOMS and (len(atoms) > 1 or atoms[0] not in places):
                known.add(frozenset(atoms))
                entries.append((name._replace(sites=sites.get(name.code, "")), atoms, False))
        return entries

    def _fill_names(self, entries: list[tuple[TumorName, tuple[int, ...], bool]]) -> None:
        lists = {sites: i for i, sites in enumerate(dict.fromkeys(n.sites for n, _, _ in entries))}
        self.usual = np.zeros((len(lists), 1000), _USUAL)
        """By list of sites, and by subsite."""
        for cell, row in lists.items():
            self.usual["here"][row, list(chain(*code_ranges(cell)))] = True
        in_site = self.usual["here"].reshape(-1, 100, 10).sum(axis=2, dtype=np.int8).repeat(10, 1)
        self.usual["in_site"], self.usual["alone"] = in_site, self.usual["here"] & (in_site == 1)
        anywhere = {frozenset(atoms) for name, atoms, _ in entries if name.tie != AT}
        holders: dict[int, set[int]] = {}
        for i, (_, atoms, own) in enumerate(entries):
            for atom in atoms:
                holders.setdefault(atom, set()).update([i] * own)
        rows = []
        for name, atoms, own in entries:
            heads, sites = list(filter(self._is_head, atoms)), code_ranges(name.sites)
            wider = set.intersection(*(holders[atom] for atom in atoms))
            first_site = sites[0].start if sites else NOTHING
            rows.append(
                (
                    atoms + (NOTHING,) * (MAX_ATOMS - len(atoms)),
                    *(len(atoms), heads[0], len(heads), int(name.code[:4]), int(name.code[5])),
                    *(name.tie, lists[name.sites], first_site, len(sites)),
                    np.log(max(len(wider), 1)),
                    *(own, frozenset(atoms) in anywhere, name.name == UNKNOWN_TUMOR),
                )
            )
        self.names = np.array(rows, NAME)

    def _compile(self, also: dict[int, int], lexis: Lexis) -> Atoms:
        spellings = np.full((len(self._spellings), 4), NOTHING, np.int32)
        for row, atoms in zip(spellings, self._spellings.values(), strict=True):
            row[: len(atoms)] = atoms
        serves = np.full(len(self._flags), NOTHING, np.int32)
        serves[list(also)] = list(also.values())
        table = self.names["atoms"]
        counts = Counter(table.ravel().tolist()) | Counter({NOTHING: table.size})
        keys = np.array([min(own, key=counts.__getitem__) for own in table.tolist()])
        order = np.argsort(keys, kind="stable")
        return Atoms(
            build_phrases((lexis.number_forms(w), i) for i, w in enumerate(self._spellings)),
            spellings,
            np.array(self._flags, np.int32),
            serves,
            order,
            np.searchsorted(keys[order], np.arange(len(self._flags) + 1)),
        )


def _words(phrase: str) -> Words:
    return tuple(name_key(phrase).split())
