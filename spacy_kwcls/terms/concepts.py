"""Which concept each name stands for, from the terminology and our own lexicon."""

from collections import Counter
from collections.abc import Callable, Iterable

from ..io.wordlists import packaged
from .names import FILLER, FINDINGS, LOCAL, PLAIN, findings_of, name_key, spellings
from .records import ANATOMY, BENIGN, CUI, MALIGNANT, NEOPLASM, OTHER, Concept, Record
from .terminology import Terminology


def concept_names(
    terminology: Terminology | None, wanted: Callable[[str], bool] = lambda key: False
) -> dict[str, Concept]:
    """Concepts by name key: the lexicon, all neoplasms and anatomy, and other `wanted` names.

    UMLS has millions of names, so those of no known kind are taken only when wanted.
    """
    names = terminology_names(terminology, wanted) if terminology else {}
    for kind, synonyms in findings_of(packaged(FINDINGS)[FINDINGS]):
        keys = [name_key(name) for name in synonyms]
        verified = kind != PLAIN and names.get(keys[0])
        identifier = verified.id if verified else LOCAL + synonyms[0].replace(" ", "_")
        for key in keys:
            known = kind != PLAIN and names.get(key)
            names[key] = Concept(known.id if known else identifier, kind)
    return names


def terminology_names(
    terminology: Terminology, wanted: Callable[[str], bool]
) -> dict[str, Concept]:
    """The same without the lexicon."""
    kinds = {
        value: record.kind
        for record in terminology.records()
        if record.kind
        for value in record.concepts
    }
    cuis: dict[str, str] = {}
    claims: dict[str, list[tuple[Record, str, str | None]]] = {}
    for record in terminology.records():
        identifiers = record.concepts
        kind = record.kind or next(filter(None, map(kinds.get, identifiers)), None)
        if kind and record.cui:
            cuis |= {value: record.cui for value in identifiers if value not in cuis}
        for name in record.names:
            for key in spellings(name):
                if len(key) > 2 and (kind or wanted(key)):
                    claims.setdefault(key, []).append((record, name, kind))
    return {key: _settle(found, cuis) for key, found in claims.items()}


def _settle(claims: list[tuple[Record, str, str | None]], cuis: dict[str, str]) -> Concept:
    """One concept for a name that several sources give."""
    kind = _vote(kind for _, _, kind in claims)

    def identifier(record: Record) -> str:
        own = record.concepts or record.identifiers
        return record.cui or next(filter(None, map(cuis.get, own)), own[0].removeprefix(CUI))

    record, _, _ = max(
        claims,
        key=lambda c: (
            c[2] == kind,
            ":" not in identifier(c[0]),
            c[1] == c[0].names[0],
            bool(c[0].cui),
        ),
    )
    written = [FILLER.sub("", name) for _, name, _ in claims]
    return Concept(
        identifier(record),
        kind,
        all(n.isupper() and n.isalnum() for n in written) and kind != ANATOMY,
    )


def _vote(kinds: Iterable[str | None]) -> str:
    # The Disease Ontology files some benign tumours under cancer, so one source is not enough.
    votes = Counter(filter(None, kinds))
    if votes[MALIGNANT] > votes[BENIGN] and votes[MALIGNANT] >= votes[NEOPLASM]:
        return MALIGNANT
    return max((BENIGN, NEOPLASM, ANATOMY), key=votes.__getitem__) if votes else OTHER
