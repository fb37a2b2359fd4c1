from hypothesis import given
from hypothesis import strategies as st

from spacy_kwcls.text.floor import words_above_floor
from spacy_kwcls.text.hashed import HashedWords
from spacy_kwcls.text.vocabulary import UNKNOWN, Vocabulary

REPORTS = st.lists(
    st.tuples(
        st.lists(st.sampled_from("abcdef"), max_size=4), st.sampled_from([*[None] * 8, *"PQRS"])
    ),
    min_size=20,
    max_size=200,
)


@given(REPORTS)
def test_a_word_needs_three_patients_or_25_rows_that_name_none(reports):
    expected = {
        word
        for word in "abcdef"
        if len({patient for words, patient in reports if word in words and patient}) >= 3
        or sum(word in words and patient is None for words, patient in reports) >= 25
    }
    texts = [" ".join(words) for words, _ in reports]
    assert set(words_above_floor(texts, [patient for _, patient in reports])[0]) == expected


def test_many_reports_of_one_patient_count_once():
    texts = ["Quillfeather tumor"] * 50 + ["tumor", "TUMOR"]
    assert words_above_floor(texts, ["a"] * 50 + ["b", "c"])[0] == ["tumor"]


def test_one_id_in_several_spellings_is_one_patient():
    for ids in (["7741903", "MRN 774-1903", "#007741903"], ["P-01", "p1", "P 001"]):
        assert words_above_floor(["Quillfeather"] * 3, ids)[0] == []


def test_copies_of_a_long_report_count_once():
    text = " ".join(f"word{i}" for i in range(30))
    words, to_hash = words_above_floor([text] * 40, [None] * 40)
    assert (words, len(to_hash)) == ([], 0)


def test_a_word_of_ten_rows_has_a_row_of_its_own_but_no_spelling():
    words, to_hash = words_above_floor(["tumor"] * 30 + ["Zebedee"] * 10 + ["once"], [None] * 41)
    vocabulary = Vocabulary(words, hashed=HashedWords().adding(to_hash))
    assert vocabulary.words == ["tumor"]
    assert vocabulary.encode(["tumor ZEBEDEE once"]).rows.tolist() == [2, 3, UNKNOWN]
    assert HashedWords(1).hash(to_hash) != HashedWords(2).hash(to_hash)
