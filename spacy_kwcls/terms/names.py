"""How a name and a mention are spelt for comparison, and the lexicon of radiology findings."""

import re
from collections.abc import Iterator
from itertools import product

from ..io.wordlists import LIST, rows_of
from ..text.stems import base_form
from ..text.words import split_words

FINDINGS = "terms/lexicon/findings.tsv"
LOCAL = "KWCLS:"
# The lexicon's kind for a phrase that only looks like a finding, as "tumor marker" does.
PLAIN = "plain"
# Coders' shorthand, which reports do not use.
FILLER = re.compile(r",? ?(\bNOS\b|\bnot otherwise specified\b|\[obs\])", re.IGNORECASE)

_CHOICE = re.compile(r"\{(.*?)\}")
_POSSESSIVE = re.compile(r"['\u2019]s\b", re.IGNORECASE)


def name_key(name: str) -> str:
    return " ".join(map(base_form, split_words(_POSSESSIVE.sub("", FILLER.sub("", name)))))


def spellings(name: str) -> Iterator[str]:
    """The keys of a name: "Carcinoma, anaplastic" is also "anaplastic carcinoma"."""
    yield name_key(name)
    parts = FILLER.sub("", name).split(", ")
    if len(parts) > 1:
        yield ", ".join(map(name_key, parts))
        yield name_key(" ".join(reversed(parts)))


def findings_of(table: bytes) -> list[tuple[str, list[str]]]:
    """Each entry's kind and names, from the content of `FINDINGS`."""
    return [(row["kind"], list(expanded(row["names"]))) for row in rows_of(table)]


def expanded(listed: str) -> Iterator[str]:
    """The names of a list, in which "{liver|bone} met" stands for two."""
    for name in listed.split(LIST):
        yield from map("".join, product(*(part.split("|") for part in _CHOICE.split(name))))
