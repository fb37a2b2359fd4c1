"""Our lexicon of tumours and sites: the tables in `lexicon/`, as records."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..icdo.ranges import code_number, subsite_code
from ..io.wordlists import LIST, rows_of
from .names import FINDINGS, LOCAL, PLAIN, findings_of, name_key
from .records import ANATOMY, ICDO, Concept, icdo_kind

TUMORS, SITES, WORDING, QUALIFIERS = (
    f"terms/lexicon/{name}.tsv" for name in ("tumors", "sites", "wording", "qualifiers")
)
# How a name is tied to its sites: it is usual there, arises nowhere else, or holds only there.
USUAL, ONLY, AT = range(3)
# What a phrase is to a site: its name, a part that picks a subsite, or an operation on it.
NAME, PART, PROCEDURE = range(3)


class TumorName(NamedTuple):
    name: str
    code: str
    """A morphology, such as 8140/3."""
    sites: str = ""
    tie: int = USUAL


class SiteName(NamedTuple):
    name: str
    subsite: int
    """Its number, or -1 for a phrase that only looks like a site."""
    role: int


def tumor_names(table: bytes) -> Iterator[TumorName]:
    for row in rows_of(table):
        word, _, rest = row["sites"].partition(" ")
        tie = {"only": ONLY, "at": AT}.get(word, USUAL)
        for name in row["names"].split(LIST):
            yield TumorName(name, row["code"], rest if tie else row["sites"], tie)


def site_names(table: bytes) -> Iterator[SiteName]:
    for row in rows_of(table):
        subsite = -1 if row["code"] == "-" else code_number(row["code"])
        for role, column in enumerate(("names", "parts", "procedures")):
            yield from (SiteName(n, subsite, role) for n in row[column].split(LIST) if n)


def lexicon_concepts(tables: Mapping[str, bytes]) -> dict[str, Concept]:
    """The concepts of the whole lexicon by name key: findings, sites and tumours."""
    names: dict[str, Concept] = {}
    for site in site_names(tables[SITES]):
        if site.role == NAME and site.subsite >= 0:
            code = subsite_code(site.subsite)
            names.setdefault(name_key(site.name), Concept(ICDO + code, ANATOMY))
    for kind, synonyms in findings_of(tables[FINDINGS]):
        concept = Concept(LOCAL + synonyms[0].replace(" ", "_"), kind)
        names |= dict.fromkeys(map(name_key, synonyms), concept)
    for name, code, _, tie in tumor_names(tables[TUMORS]):
        known = names.get(key := name_key(name))
        if not known or (tie != AT and known.kind != PLAIN):
            names[key] = Concept(ICDO + code, icdo_kind(ICDO + code) or "")
    return names
