"""The tables that the coder's kernels fill in for a batch of texts. Rows are in text order."""

from typing import Any

import numpy as np

from ..compiled import inner
from ..reading.sections import FIELDS, SECTIONS

Array = np.ndarray
# Of a table. A kernel reads its columns as attributes.
Row = Any

RANKERS = ("site", "subsite", "histology", "laterality", "grade")
SITE, SUBSITE, HISTOLOGY, LATERALITY, GRADE = range(len(RANKERS))


def columns(numbers: str, flags: str = "", *others: Any) -> np.dtype:
    named = [(name, np.int32) for name in numbers.split()]
    return np.dtype([*others, *named, *((name, np.bool_) for name in flags.split())], align=True)


# Its numbers say where its rows start in the other tables. One more row says where they end.
TEXT = columns(
    "token clause qualifier place attribute finding tumor",
    "has_verdict amended superseded doubted unknown aside history foreign",
)
CLAUSE = columns(
    # Its first site, its first side, and its last tumour's noun; or -1.
    "first end section part subsite side last_head "
    # The latest tumour that it was marked for: see `nearness.py`.
    "own primary past with_site with_place invaded confined",
    "with_node with_concept with_change involving",
)
# These three hold -1 until they are marked, most with the number of a text or a tumour.
PART = columns("text side fluid opens_with_metastasis own primary invaded confined")
WORD = columns("subsite_ending beside_name beside_site")
CODE = columns("earlier denied in_situ")

_LOCATED = "token text clause part section field status cue "
# A site, a side, a grade or an hour. The `value` of a site is its subsite.
MENTION = columns(
    _LOCATED + "end kind value role",
    "header denied named reached involved source after_source labelled sided margin mass "
    "worded aspect in_situ own_clause own_part primary_clause primary_part adjacent",
)
# A tumour's name where a text has it. `names.NAME` and `matching.MATCH` explain most columns.
FINDING = columns(
    _LOCATED + "first end place gap size histology behavior tie sites first_site site_count "
    "standing specimen subsite tumor "
    # What tells one tumour from another. Each is -1, or for `lineage` 0, where it is not known.
    "group lineage site_group neighbors side",
    "header own unknown implied vague grave at_site covered partial subtype invasive metastatic "
    "margin institution test hedge named amending with_organ at_home involving secondary "
    "multifocal leads seats away elsewhere",
    ("atoms", np.int64),
    ("generality", np.float32),
)
TUMOR = columns(
    "text weight",
    "alone metastasis in_situ stated grave hedged misplaced site_named clear_site",
    # By ranker. A value is -1 where there is no candidate, and a span where nothing states it.
    ("probability", np.float64, len(RANKERS)),
    *((name, np.int32, len(RANKERS)) for name in ("value", "first", "end")),
)


def unmarked(kind: np.dtype, count: int) -> Array:
    return np.full(count * kind.itemsize, -1, np.int8).view(kind)


@inner
def locate(row: Row, tokens: Array, token: int, text: int) -> None:
    """Say where a mention or a finding stands, and what is asserted of it."""
    own = tokens[token]
    row.token, row.text, row.clause, row.part = token, text, own.clause, own.part
    row.section, row.field, row.header = own.section, own.field, own.header
    row.status, row.cue = own.status, own.cue


def sections(*labels: str) -> Array:
    """A table to index by section: whether it is one of these."""
    return np.array([section in labels for section in SECTIONS])


VERDICT = sections("diagnosis", "impression", "synoptic", "addendum", "amendment")
HISTORY = sections("history", "family_history", "comparison")
GROSS = sections("specimen", "gross")
IRRELEVANT = sections("technique", "recommendation", "boilerplate")
ADDED = sections("addendum", "amendment")
TYPE_FIELD, SITE_FIELD, SIDE_FIELD, GRADE_FIELD, PROCEDURE_FIELD = range(1, len(FIELDS))
