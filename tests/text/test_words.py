import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_kwcls.text.vocabulary import Vocabulary
from spacy_kwcls.text.words import has_words, locate_words, split_words, word_keys


@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_words_are_lower_cased_runs_of_letters_or_digits(text):
    matches = list(re.finditer("[A-Za-z0-9]+", text))
    assert split_words(text) == [match[0].lower() for match in matches]
    assert locate_words(text)[1].tolist() == [list(match.span()) for match in matches]


def test_accents_and_ligatures_are_folded():
    assert split_words("Ménétrier ﬁbrosis, 2 cm²") == ["menetrier", "fibrosis", "2", "cm2"]


@given(st.text())
def test_a_saved_word_has_the_key_of_the_text_that_it_came_from(text):
    assert word_keys(" ".join(split_words(text))).tolist() == word_keys(text).tolist()
    assert has_words(text) == bool(split_words(text))


@pytest.mark.parametrize("size", [0, 1, 5000])
def test_the_vocabulary_finds_every_word_and_no_other(size):
    words = [f"w{i}" for i in range(size)]
    batch = Vocabulary(words).encode([" ".join(words), "stranger"])
    np.testing.assert_array_equal(batch.rows, [*range(2, size + 2), 1])


def test_only_short_texts_are_padded():
    batch = Vocabulary(["a"]).encode(["", "a a", "a a a a"], min_length=3)
    assert batch.rows.tolist() == [0, 0, 0, 2, 2, 0, 2, 2, 2, 2]
    assert batch.bounds.tolist() == [0, 3, 6, 10]
