"""The format versions of what we save. Every later release must open every earlier version."""

from collections.abc import Mapping
from typing import Any

from .errors import InputError

VERSIONS = {"kw_textcat": 1, "kw_clause_svm": 1, "network": 1, "terminology": 1}


def stamp(kind: str) -> dict[str, Any]:
    return {"format": kind, "version": VERSIONS[kind]}


def check_format(header: Mapping[str, Any], kind: str) -> None:
    version = header.get("version")
    if header.get("format") != kind or not isinstance(version, int):
        raise InputError(f"The saved {kind} is damaged: it has no format version.")
    if version > VERSIONS[kind]:
        raise InputError(
            f"The saved {kind} has format version {version}, and this release reads up to "
            f"{VERSIONS[kind]}. Upgrade spacy-kwcls."
        )
