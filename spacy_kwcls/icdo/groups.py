"""Which sites and histologies go together, from the rows of `rules/groups.tsv`."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from ..compiled import inner
from .ranges import CODES, code_number, code_ranges, code_table

GROUPS = "icdo/rules/groups.tsv"


class Groups:
    """Each attribute is a table to index by a code's number."""

    def __init__(self, rows: Iterable[Mapping[str, str]]) -> None:
        lists: dict[str, list[str]] = {}
        for row in rows:
            lists.setdefault(row["group"], []).append(row["codes"])

        def members(group: str) -> np.ndarray:
            return code_table(lists[group][0])

        def numbered(group: str, others: np.ndarray) -> np.ndarray:
            for number, listed in enumerate(lists[group], CODES):
                others = np.where(code_table(listed), number, others)
            return others

        self.paired, self.one_when_bilateral = members("paired"), members("one_when_bilateral")
        self.secondary, self.no_carcinoma = members("secondary"), members("no_carcinoma")
        self.obsolete, self.right_only = members("obsolete"), members("right_only")
        recoded = ([numbers.start for numbers in code_ranges(row)] for row in lists["recoded"])
        self.recoded = {(site // 10, stated): coded for site, stated, coded in recoded}
        pairs = ([numbers.start for numbers in code_ranges(row)] for row in lists["invasive"])
        self.invasive = {pair[0]: pair[1] for pair in pairs}
        self.sided = self.paired | members("sided")
        self.nervous, self.vague = members("nervous"), members("vague")
        self.epithelial, self.melanoma = members("epithelial"), members("melanoma")
        self.hematologic, self.urothelial = members("hematologic"), members("urothelial")
        self.clock = [numbers.start for numbers in code_ranges(lists["clock"][0])]
        self.multifocal, self.incidental = members("multifocal"), members("incidental")
        general = [listed.partition(" ") for listed in lists["general"]]
        self.specific = np.array([code_table(""), *(code_table(rest) for _, _, rest in general)])
        self.general = np.zeros(CODES, int)
        """The row of `specific` that has a code's subtypes."""
        self.general[[code_number(code) for code, _, _ in general]] = range(1, len(general) + 1)
        # These three give a number that the codes of one group share. A histology in none has -1.
        self.site = numbered("site", np.arange(CODES) // 10)
        self.neighbors = numbered("neighbors", np.arange(CODES) // 10)
        self.histology = np.where(self.vague, -1, numbered("histology", np.full(CODES, -1)))

    @cached_property
    def codes(self) -> np.ndarray:
        """For kernels: a row for each code's number, with a column for each of those tables."""
        tables = {k: v for k, v in vars(self).items() if getattr(v, "shape", ()) == (CODES,)}
        kinds = [(k, v.dtype if v.dtype == bool else np.int32) for k, v in sorted(tables.items())]
        codes = np.zeros(CODES, np.dtype(kinds, align=True))
        for name, table in tables.items():
            codes[name] = table
        return codes


@inner
def refines(codes: np.ndarray, subtypes: np.ndarray, specific: int, general: int) -> bool:
    """Whether a code is a subtype of the other, or a site that a report may mean by it."""
    return subtypes[codes[general]["general"], specific]
