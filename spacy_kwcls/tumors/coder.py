"""The coder: from the texts of pathology reports to their tumours, with no training."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiled import run_jobs
from ..icdo.groups import GROUPS, Groups
from ..icdo.ranges import UNKNOWN_SITE, subsite_code
from ..icdo.reportable import RULES, Rules
from ..io.outputs import Files
from ..io.wordlists import rows_of
from ..reading.reader import Reader, Reading, in_chunks
from ..terms.pathology import (
    NAME,
    ONLY,
    PROCEDURE,
    QUALIFIERS,
    SITES,
    TUMORS,
    WORDING,
    lexicon_concepts,
    site_names,
    tumor_names,
)
from . import attributes, morphology, topography
from .assembly import Assembler, Coded, Ranked
from .findings import ASIDE, STATED, find_findings, mark_subtype_clauses, weigh_findings
from .grouping import group_findings, locate_findings
from .knowledge import CUES, LONG_TAIL, WEIGHTS, combinations_of
from .names import NameTable
from .places import SiteTable
from .qualifiers import Qualifiers, QualifierTable
from .ranking import Choices, choose
from .screen import note_doubts
from .tables import Table, any_by, located, shares

Array = np.ndarray

# The share of all its candidates' probability at which a site is beyond doubt.
_CLEAR_LEAD = 0.9


class Coder:
    """Codes pathology reports by what they assert. `knowledge.py` gives the `files` that it needs.

    >>> (coded,) = Coder(builtin_files()).code(["Lung, biopsy: small cell carcinoma."])
    >>> coded.reportable, coded.tumors[0].choices["histology"].label
    ('yes', '8041')
    """

    def __init__(self, files: Files) -> None:
        self.files = files
        self.groups, self.rules = Groups(rows_of(files[GROUPS])), Rules(rows_of(files[RULES]))
        self.weights: dict[str, dict[str, float]] = json.loads(files[WEIGHTS])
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
        self.sites = SiteTable(sites, self.groups, lexis)
        self.qualifiers = QualifierTable(files[QUALIFIERS], lexis)
        lexis.mend = self.names.mend
        # The last entry is for a finding that has no cue.
        self._counting = np.array([*map(self.rules.counts, self.reader.cue_phrases), False])

    def __reduce__(self) -> tuple[type, tuple[Files]]:
        return Coder, (self.files,)

    def labels(self) -> dict[str, list[str]]:
        """All that each task can give."""
        subsites = list(map(subsite_code, self.sites.subsites))
        return {
            "site": sorted({code[:3] for code in subsites}),
            "subsite": subsites,
            "histology": sorted({entry.code[:4] for entry in self.names.entries}),
            "behavior": list("0123"),
            "laterality": list("012459"),
            "grade": sorted(attributes.GRADES),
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

    def code(self, texts: Sequence[str], *, rivals: bool = False) -> list[Coded]:
        texts = list(texts)
        coded: list[Any] = [None] * len(texts)

        def work(chunk: slice) -> None:
            coded[chunk] = self._assembler.assemble(self.rank(texts[chunk]), rivals)

        run_jobs(work, in_chunks(texts))
        return coded

    def rank(self, texts: Sequence[str]) -> Ranked:
        reading, groups, usual = self.reader.read(texts), self.groups, self.names.usual
        qualifiers = self.qualifiers.find(reading.tokens)
        places, sides = (
            self.sites.find(reading, qualifiers),
            attributes.find_sides(reading, qualifiers),
        )
        mark_subtype_clauses(reading.tokens, qualifiers)
        found = find_findings(reading, qualifiers, places, self.names, groups)
        reports = weigh_findings(found, reading, qualifiers, self._counting)
        note_doubts(reports, found, places, reading, qualifiers)
        locate_findings(found, places, sides, self.names, groups)
        tumors, found = group_findings(found, len(texts), groups)
        tumors.length = np.diff(reading.bounds)[tumors.text]
        choices: dict[str, Choices] = {}

        def decide(task: str, candidates: Any) -> Array:
            choices[task] = choose(candidates, self.weights.get(task, {}), len(tumors))
            return choices[task].value

        places = topography.beside_tumors(places, tumors, found)
        fluids = located(reading, qualifiers.first[qualifiers.of_kind("fluid")])
        topography.mark_metastases(tumors, found, places, fluids, groups)
        tumors.site = decide(
            "site", topography.site_candidates(tumors, found, places, usual, groups)
        )
        subsites = topography.subsite_candidates(
            tumors, found, places, usual, self.sites.unspecified, groups
        )
        tumors.subsite = decide("subsite", subsites)
        sides = topography.beside_tumors(sides, tumors, found)
        decide("laterality", attributes.side_candidates(tumors, sides, places, groups))
        self._read_clocks(tumors, found, choices, reading, qualifiers)
        grades = topography.beside_tumors(
            attributes.find_grades(reading, qualifiers), tumors, found
        )
        found = morphology.names_at_site(tumors, found, usual)
        found = morphology.settle_behavior(tumors, found, reading, qualifiers, groups)
        decide(
            "histology",
            morphology.histology_candidates(tumors, found, usual, self.combinations, groups),
        )
        decide("grade", attributes.grade_candidates(tumors, found, grades, groups))
        self._flag(tumors, found, places, choices)
        return Ranked(reading, reports, tumors, choices)

    def _read_clocks(
        self,
        tumors: Table,
        found: Table,
        choices: dict[str, Choices],
        reading: Reading,
        qualifiers: Qualifiers,
    ) -> None:
        """Give a breast with no quadrant that of its "2 o'clock"."""
        clocks = qualifiers.of_kind("clock")
        hours = located(reading, qualifiers.first[clocks] - 1, end=qualifiers.end[clocks])
        hours = topography.beside_tumors(hours, tumors, found)
        face, side = self.groups.clock, choices["laterality"].value
        usable = (hours.primary_part & hours.header | hours.adjacent) & np.isin(side, (1, 2))[
            hours.tumor
        ]
        usable &= tumors.subsite[hours.tumor] == self.sites.unspecified[face[0] // 10]
        for tumor, token, end in np.stack([hours.tumor, hours.token, hours.end], axis=1)[usable][
            ::-1
        ].tolist():
            hour = reading.text[slice(*reading.tokens[token][["start", "end"]].item())]
            if hour.isdecimal() and len(hour) < 3 and 1 <= int(hour) <= 12:
                on_right = int(hour) if side[tumor] == attributes.RIGHT else 12 - int(hour)
                tumors.subsite[tumor], choices["subsite"].span[tumor] = (
                    face[on_right - 1],
                    (token, end),
                )

    def _flag(
        self, tumors: Table, found: Table, places: Table, choices: dict[str, Choices]
    ) -> None:
        morphologies, sites = choices["histology"].value, choices["site"]

        def has(holds: Array) -> Array:
            return any_by(found.tumor, holds & ~found.covered, len(tumors))

        chosen = (found.histology == morphologies[found.tumor] // 10) & (found.standing >= ASIDE)
        fits = self.names.usual[found.sites, tumors.subsite[found.tumor]]
        tumors.stated, tumors.grave = has(found.standing == STATED), has(found.grave)
        tumors.hedged = ~has((found.standing == STATED) & ~found.hedge)
        tumors.misplaced = has(chosen & (found.tie == ONLY) & ~fits) & (
            tumors.subsite != UNKNOWN_SITE
        )
        own = (places.site == tumors.site[places.tumor]) & ~places.denied & places.named
        other = shares(
            places.tumor,
            places.token,
            places.tumor[places.named & ~own],
            places.token[places.named & ~own],
        )
        tumors.site_named = any_by(places.tumor, own & ~other, len(tumors))
        tumors.site_named |= has(chosen & fits & (found.site_count <= 2))
        rivals = np.bincount(sites.candidates.tumor, sites.probabilities, len(tumors))
        tumors.site_named &= sites.probability > _CLEAR_LEAD * rivals
        tumors.weight = np.bincount(
            found.tumor, (found.standing == STATED) & ~found.covered & ~found.vague, len(tumors)
        )
