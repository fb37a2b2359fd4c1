import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from spacy_kwcls.corpus.scores import f1_scores


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("cdef")), min_size=1))
def test_f1_is_scikit_learn_s(pairs):
    gold, predicted = zip(*pairs, strict=True)
    scores = f1_scores(gold, predicted)
    for kind in ("micro", "macro"):
        assert scores[f"{kind}_f1"] == pytest.approx(f1_score(gold, predicted, average=kind))
