"""Linking a label, such as "Hepatocellular carcinoma", to the concept that it names."""

from collections.abc import Iterable, Mapping, Sequence

from .concepts import terminology_names
from .names import name_key
from .records import MALIGNANT, Concept
from .spelling import Speller
from .terminology import Terminology


def name_words(names: Iterable[str]) -> set[str]:
    return {word for key in names for word in key.replace(",", "").split()}


def scispacy_speller(names: Mapping[str, Concept]) -> Speller:
    words = name_words(names)
    return Speller(words, (word for word in words & names.keys() if names[word].kind == MALIGNANT))


def link_names(
    terminology: Terminology, names: Sequence[str], mend_spelling: bool
) -> list[Concept | None]:
    """The concept, if any, that each whole name stands for."""
    if not names:
        return []
    keys = list(map(name_key, names))
    known = terminology_names(terminology, set(keys).__contains__)
    mended = scispacy_speller(known).mend(" ".join(keys).split()) if mend_spelling else {}
    return [known.get(" ".join(mended.get(word, word) for word in key.split())) for key in keys]
