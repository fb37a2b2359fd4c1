"""A tokenizer with one rule, several times faster than the English one."""

import re
from collections.abc import Iterable
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.training import Example

from .privacy import save_without_seen_words

_WORD_EDGES = re.compile(r"(?<=[^\W_])(?=[\W_])|(?<=[\W_])(?=[^\W_])")


class WordTokenizer(Tokenizer):
    """Splits at spaces, and between letters or digits and anything else."""

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        # Reports have no gold tokens, and aligning them takes longer than classifying.
        return {}


def create_tokenizer(nlp: Language) -> WordTokenizer:
    save_without_seen_words(nlp)
    return WordTokenizer(nlp.vocab, infix_finditer=_WORD_EDGES.finditer, max_cache_size=200_000)
