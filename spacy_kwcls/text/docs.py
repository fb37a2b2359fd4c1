"""The text of a `Doc`, without `Doc.text`, which takes as long as classifying it does."""

from weakref import WeakKeyDictionary

from spacy.tokens import Doc
from spacy.vocab import Vocab

_TEXT = "kwcls.text"
# Not `user_data`, which is saved with the `Doc`.
_texts: WeakKeyDictionary[Doc, str] = WeakKeyDictionary()


def remember_text(doc: Doc, text: str) -> Doc:
    _texts[doc] = text
    return doc


class _StandIn(Doc):
    @property
    def text(self) -> str:
        return self.user_data[_TEXT]


def stand_in(vocab: Vocab, text: str) -> Doc:
    """A `Doc` with no tokens, for components that read only `text_of` it. It can be copied."""
    return _StandIn(vocab, user_data={_TEXT: text})


def is_stand_in(doc: Doc) -> bool:
    return _TEXT in doc.user_data


def text_of(doc: Doc) -> str:
    return _texts.get(doc) or doc.user_data.get(_TEXT) or doc.text
