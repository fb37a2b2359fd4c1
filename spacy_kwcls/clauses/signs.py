"""The names that casefinding reads, and the role that each plays in it."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from ..io.wordlists import packaged, rows_of
from ..reading.units import Unit
from ..terms.names import FINDINGS, LOCAL, PLAIN, expanded, name_key
from ..terms.pathology import SITES, TUMORS, lexicon_concepts
from ..terms.records import ANATOMY, Concept
from ..text.stems import base_form

_SIGNS = "clauses/signs.tsv"
UNSPECIFIED = "unspecified"


class Signs(NamedTuple):
    names: dict[str, Concept]
    roles: dict[str, str]
    """By name key, for the names of `signs.tsv`."""
    own: dict[str, float]
    elsewhere: dict[str, float]
    """These two are log odds, by role."""


@cache
def signs() -> Signs:
    tables = packaged(FINDINGS, SITES, TUMORS, _SIGNS)
    known = Signs(lexicon_concepts(tables), {}, {}, {})
    # To the coder, "mediastinal mass" is just a place.
    for key in [k for k, c in known.names.items() if c.kind == ANATOMY and k.endswith(" mass")]:
        del known.names[key]
    for row in rows_of(tables[_SIGNS]):
        role = row["role"]
        known.own[role], known.elsewhere[role] = float(row["own"]), float(row["elsewhere"])
        for name in filter(None, expanded(row["names"])):
            known.roles[key := name_key(name)] = role
            if key not in known.names or known.names[key].kind == PLAIN:
                known.names[key] = Concept(LOCAL + name.replace(" ", "_"), role)
    return known


def with_lexicon(names: Mapping[str, Concept]) -> dict[str, Concept]:
    """`names`, and those of casefinding that they lack."""
    return signs().names | dict(names)


@lru_cache(maxsize=1 << 14)
def _listed(words: tuple[str, ...]) -> tuple[str, str]:
    key = " ".join(map(base_form, words))
    concept = signs().names.get(key)
    organ = concept.id.partition(".")[0] if concept and concept.kind == ANATOMY else ""
    return signs().roles.get(key, ""), organ


def role_of(unit: Unit) -> str:
    return _listed(unit.words)[0] or unit.concept.kind if unit.concept else ""


def organ_of(unit: Unit) -> str:
    """Its ICD-O site, if it names one."""
    return _listed(unit.words)[1]
