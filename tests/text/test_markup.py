import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_kwcls.text.markup import blank_markup
from spacy_kwcls.text.words import split_words

PIECES = [
    "<p>",
    "</p>",
    "<br/>",
    "&lt;",
    "&#x41;",
    "\\.br\\",
    "\\n",
    "{\\rtf1",
    "\\par ",
    "\\'e9",
    "}",
]


@pytest.mark.parametrize(
    "text",
    [
        '<html><p class="dx">No tumor</p><div>Lung &nbsp;biopsy</div></html>',
        r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\fs20 No tumor\par \b Lung\b0  biopsy}",
        "No tumor\\.br\\Lung biopsy",
        r"No tumor\nLung biopsy",
    ],
)
def test_markup_is_a_break_and_no_word(text):
    assert split_words(text) == ["no", "tumor", "lung", "biopsy"]
    assert "\n" in blank_markup(text)[text.index("tumor") : text.index("Lung")]


def test_measurements_are_no_tags():
    text = "Margin <1 mm, nodes >3; size <a few cm and grade >2"
    assert blank_markup(text) == text


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join))
def test_offsets_are_kept(text):
    assert len(blank_markup(text)) == len(text)


def test_a_classifier_gives_the_same_through_markup(demo_nlp):
    text = "Excision, breast.\nInvasive lobular carcinoma."
    marked = "".join(f"<div><span>{line}</span></div>" for line in text.splitlines())
    assert demo_nlp(marked).cats == pytest.approx(demo_nlp(text).cats)
