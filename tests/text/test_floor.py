from hypothesis import given
from hypothesis import strategies as st

from spacy_kwcls.text.floor import words_above_floor

REPORTS = st.lists(
    st.tuples(st.lists(st.sampled_from("abcdef"), max_size=4), st.sampled_from([None, *"PQRS"])),
    max_size=80,
)


@given(REPORTS)
def test_a_word_needs_three_patients_or_ten_rows_that_name_none(reports):
    expected = {
        word
        for word in "abcdef"
        if len({patient for words, patient in reports if word in words and patient}) >= 3
        or sum(word in words and patient is None for words, patient in reports) >= 10
    }
    texts = [" ".join(words) for words, _ in reports]
    assert set(words_above_floor(texts, [patient for _, patient in reports])) == expected


def test_many_reports_of_one_patient_count_once():
    texts = ["Quillfeather tumor"] * 50 + ["tumor", "TUMOR"]
    assert words_above_floor(texts, ["a"] * 50 + ["b", "c"]) == ["tumor"]
