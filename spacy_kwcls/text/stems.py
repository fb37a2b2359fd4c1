"""Forms of a word that count as the same word."""

import re
from functools import lru_cache

_BRITISH = re.compile(r"(?<=tumo)u(?=r)|(?<=[a-z])a(?=e[mc])|^o(?=e[ds])")
_ENDINGS = [
    ("stases", "stasis"),
    ("oses", "osis"),
    ("omata", "oma"),
    ("secondaries", "secondaries"),
    ("ies", "y"),
    ("sses", "ss"),
    *((same, same) for same in ("ss", "us", "is")),
    ("s", ""),
]
_SUFFIX = re.compile(r"(?<=\w{4})(ial|eal|al|ar|ic|ium|um|ous|us|ia|a|ary|y|e|is|ing|ive|ed|ion)$")


@lru_cache(maxsize=100_000)
def base_form(word: str) -> str:
    """A word in the singular and in American spelling."""
    if "ae" in word or "oe" in word or "mou" in word:  # Far quicker than the pattern alone.
        word = _BRITISH.sub("", word)
    for plural, singular in _ENDINGS if word.endswith(("s", "omata")) else ():
        if word.endswith(plural) and len(word) > 4:
            return word.removesuffix(plural) + singular
    return word


def stem(word: str) -> str:
    """The same for "rectum" and "rectal", and for "duct" and "ductal"."""
    return _SUFFIX.sub("", base_form(word))
