import pickle

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokenizer import Tokenizer

from spacy_kwcls.text.docs import text_of


def pipeline():
    tokenizer = {"@tokenizers": "spacy_kwcls.WordTokenizer.v1"}
    return spacy.blank("en", config={"nlp": {"tokenizer": tokenizer}})


NLP = pipeline()


def tokens(doc):
    return [(token.text, token.whitespace_, token.orth, token.shape_) for token in doc]


def test_each_word_is_a_token():
    assert [t.text for t in NLP("(pT2) non-small,4.5cm")] == [
        *("(", "pT2", ")", "non", "-", "small", ",", "4", ".", "5cm")
    ]


@given(st.text("abX019   .,-_\n\t\0\xa0\x1cé²😀𝐀", max_size=40) | st.text())  # noqa: RUF001
def test_tokens_are_those_of_spacy_s_own_algorithm(text):
    doc = NLP(text)
    assert tokens(doc) == tokens(Tokenizer.__call__(NLP.tokenizer, text))
    assert doc.text == text_of(doc) == text_of(doc.copy()) == text


@pytest.mark.parametrize("copy", [lambda nlp: nlp, lambda nlp: pickle.loads(pickle.dumps(nlp))])
def test_a_user_s_special_case_holds(copy):
    nlp = pipeline()
    nlp.tokenizer.add_special_case("4.5cm", [{"ORTH": "4.5"}, {"ORTH": "cm"}])
    assert [t.text for t in copy(nlp)("a 4.5cm mass")] == ["a", "4.5", "cm", "mass"]


def test_memory_zones_free_their_words_and_can_meet_them_again():
    nlp = pipeline()
    nlp("lasting")
    for _ in range(3):
        with nlp.memory_zone():
            assert [t.text for t in nlp("lasting passing")] == ["lasting", "passing"]
        assert "passing" not in nlp.vocab.strings
    assert nlp("passing").text == "passing"


def test_a_saved_doc_holds_nothing_of_ours():
    assert not NLP("some text").user_data
