"""The format versions of what we save. Every later release must open every earlier version."""

from typing import Any

from ..errors import InputError

VERSIONS = {
    "kw_textcat": 2,
    "kw_clause_svm": 2,
    "kw_casefinder": 1,
    "kw_tumors": 1,
    "network": 2,
    "terminology": 2,
    "review store": 1,
}


def stamp(kind: str) -> dict[str, Any]:
    return {"format": kind, "version": VERSIONS[kind]}


def check_format(header: Any, kind: str, place: object = "The saved pipeline") -> None:
    version = isinstance(header, dict) and header.get("format") == kind and header.get("version")
    if not (version and isinstance(version, int)):
        raise InputError(f"{place} is damaged: it has no format version.")
    if version > VERSIONS[kind]:
        raise InputError(
            f"{place} has format version {version}, and this release reads up to "
            f"{VERSIONS[kind]}. Upgrade spacy-kwcls."
        )
