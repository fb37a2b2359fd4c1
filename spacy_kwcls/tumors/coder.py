"""The coder: from the texts of pathology reports to their tumours, with no training."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiled import run_jobs
from ..icdo.groups import GROUPS, Groups
from ..icdo.ranges import subsite_code
from ..icdo.reportable import RULES, Rules
from ..io.outputs import Files
from ..io.wordlists import rows_of
from ..reading.phrases import find_phrases
from ..reading.reader import Reader, in_chunks
from ..reading.sections import UNLABELLED
from ..terms.pathology import (
    NAME,
    PROCEDURE,
    QUALIFIERS,
    SITES,
    TUMORS,
    WORDING,
    lexicon_concepts,
    site_names,
    tumor_names,
)
from ..text.words import Words
from .assembly import Assembler, Coded, Ranked
from .attributes import GRADES, find_attributes
from .choosing import choose_kinds, choose_places
from .findings import find_findings
from .grouping import group_findings
from .knowledge import CUES, LONG_TAIL, combinations_of
from .matching import find_names
from .names import NameTable
from .places import SiteTable, find_places
from .qualifiers import QualifierTable
from .ranking import WEIGHTS, Weights, weight_table
from .screen import note_doubts
from .specimens import locate_findings
from .standing import weigh_findings
from .survey import survey
from .tables import CODE, PART, WORD, unmarked


class Coder:
    """Codes pathology reports by what they assert. `knowledge.py` gives the `files` that it needs.

    >>> (coded,) = Coder(builtin_files()).code(["Lung, biopsy: small cell carcinoma."])
    >>> coded.reportable, coded.tumors[0].choices["histology"].label
    ('yes', '8041')
    """

    def __init__(self, files: Files) -> None:
        self.files = files
        self.groups, self.rules = Groups(rows_of(files[GROUPS])), Rules(rows_of(files[RULES]))
        self.use_weights(json.loads(files[WEIGHTS]))
        self.combinations = combinations_of(files)
        self._assembler = Assembler(self.groups, self.rules, self.combinations)
        hedges = [["uncertain", "before", phrase] for phrase in self.rules.hedges]
        self.reader = Reader(lexicon_concepts(files), json.loads(files[CUES]) + hedges, files)
        lexis, sites = self.reader.lexis, list(site_names(files[SITES]))
        anatomy = [site.name for site in sites if site.role == NAME]
        names = (
            list(tumor_names(files[TUMORS])),
            (
                name
                for name in tumor_names(files[LONG_TAIL])
                if not self.groups.obsolete[int(name.code[:4])]
            ),
        )
        self.names = NameTable(*names, files[WORDING], anatomy, lexis)
        self.sites = SiteTable(sites, lexis)
        self.qualifiers = QualifierTable(files[QUALIFIERS], lexis)
        lexis.mend = self.names.mend
        self._clock, self._mark_count = np.array(self.groups.clock), self.groups.histology.max() + 2
        # The last entry is for a finding that has no cue.
        self._counting = np.array([*map(self.rules.counts, self.reader.cue_phrases), False])

    def __reduce__(self) -> tuple[type, tuple[Files]]:
        return Coder, (self.files,)

    def use_weights(self, weights: Weights) -> None:
        self.weights, self._weights = weights, weight_table(weights)

    def labels(self) -> dict[str, list[str]]:
        """All that each task can give."""
        subsites = list(map(subsite_code, self.sites.subsites))
        return {
            "site": sorted({code[:3] for code in subsites}),
            "subsite": subsites,
            "histology": sorted({entry.code[:4] for entry in self.names.entries}),
            "behavior": list("0123"),
            "laterality": list("012459"),
            "grade": sorted(GRADES),
        }

    def titles(self) -> dict[str, str]:
        """The lexicon's first name for each site, subsite and histology."""
        sites = [s for s in site_names(self.files[SITES]) if s.role != PROCEDURE and s.subsite >= 0]
        general = (s for s in sites if s.subsite == self.sites.unspecified[s.subsite // 10])
        tumors = sorted(tumor_names(self.files[TUMORS]), key=lambda name: name.code[5] != "3")
        named = [
            *((subsite_code(site.subsite), site.name) for site in sites),
            *((subsite_code(site.subsite)[:3], site.name) for site in general),
            *((tumor.code[:4], tumor.name) for tumor in tumors),
        ]
        return dict(reversed(named))

    def code(self, texts: Sequence[str] | Words, *, rivals: bool = False) -> list[Coded]:
        own = texts if isinstance(texts, Words) else list(texts)
        coded: list[Any] = [None] * len(own)

        def work(chunk: slice) -> None:
            coded[chunk] = self._assembler.assemble(self.rank(own[chunk]), rivals)

        run_jobs(work, in_chunks(own))
        return coded

    def rank(self, reports: Sequence[str] | Words) -> Ranked:
        """Each step is one kernel, over all the texts."""
        reading, names, sites = self.reader.read(reports), self.names, self.sites
        tokens, usual, codes = reading.tokens, names.usual, self.groups.codes
        phrases = find_phrases(tokens, *self.qualifiers.phrases, True)
        texts, clauses, qualifiers = survey(tokens, reading.bounds, phrases, self.qualifiers.kinds)
        phrases = find_phrases(tokens, *sites.phrases, True)
        places = find_places(tokens, texts, qualifiers, phrases, sites.bounds, sites.meanings)
        attributes = find_attributes(tokens, reading.characters, texts, qualifiers)
        matches = find_names(tokens, reading.bounds, names.atoms, names.names)
        read = tokens, texts, clauses, qualifiers
        found = find_findings(*read, places, matches, names.names, usual, codes)
        code_marks = unmarked(CODE, self._mark_count)
        weigh_findings(*read, found, self._counting, code_marks)
        note_doubts(tokens, texts, qualifiers, places, found)
        # The last of the parts takes the marks of findings that are in none.
        parts = unmarked(PART, UNLABELLED + len(clauses) + 1)
        marked = texts, clauses, parts, unmarked(WORD, len(tokens) + 1)
        locate_findings(*marked, places, attributes, found, usual, codes)
        tumors = group_findings(texts, found, codes)
        chosen = attributes, found, tumors, usual, codes, self.groups.specific, self._weights
        candidates = (
            choose_places(
                tokens, *marked, qualifiers, places, *chosen, sites.unspecified, self._clock
            ),
            choose_kinds(
                tokens, *marked, qualifiers, *chosen, self.combinations.shares, code_marks
            ),
        )
        return Ranked(reading, texts, tumors, candidates)
