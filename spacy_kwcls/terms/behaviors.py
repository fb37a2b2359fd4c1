"""The behaviours in which a registry collects a histology."""

from functools import cache

from ..icdo.ranges import code_ranges
from ..icdo.reportable import RULES, Rules
from ..io.wordlists import packaged, rows_of
from .pathology import TUMORS, tumor_names


def collected_behaviors(histology: str) -> str:
    """In situ and malignant, after benign and borderline where those are reportable.

    So 9530 stands first for the meningioma, and 8140 never for an adenoma.
    """
    return "".join(b for b in "01" if f"{histology}/{b}" in _reportable_at_home()) + "32"


@cache
def _reportable_at_home() -> set[str]:
    """The morphologies that are reportable at a site where they usually arise."""
    tables = packaged(TUMORS, RULES)
    rules = Rules(rows_of(tables[RULES]))
    return {
        code
        for _, code, sites, _ in tumor_names(tables[TUMORS])
        for subsites in code_ranges(sites)
        if rules.reportable(subsites.start, int(code[:4]), int(code[5]))
    }
