import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from spacy_kwcls.classifier import ngram_svm
from spacy_kwcls.classifier.ngram_svm import NgramSVM
from spacy_kwcls.text.floor import words_above_floor
from spacy_kwcls.text.ngrams import pieces_of
from spacy_kwcls.text.vocabulary import Vocabulary
from tests.support import demo_rows

ROWS = demo_rows()[:200]
TEXTS = [row["text"] for row in ROWS]
PATIENTS = list(map(str, range(200)))
VOCABULARY = Vocabulary(words_above_floor(TEXTS, PATIENTS)[0])
SITES = np.unique([row["site"] for row in ROWS], return_inverse=True)[1]


@pytest.mark.parametrize("gold", [SITES, (SITES > 0).astype(int)], ids=["many", "two"])
def test_scores_are_those_of_a_scikit_learn_pipeline(gold):
    vectorizer = TfidfVectorizer(
        ngram_range=(1, 2), min_df=3, sublinear_tf=True, token_pattern=r"\w+"
    )
    matrix = vectorizer.fit_transform(TEXTS).toarray()
    matrix = normalize(
        matrix * [0.5 if " " in t else 1 for t in vectorizer.get_feature_names_out()]
    )
    svm = LinearSVC(C=0.5, class_weight="balanced", dual=True, random_state=0)
    expected = svm.fit(matrix, gold).decision_function(matrix)
    model = NgramSVM.fit(TEXTS, PATIENTS, VOCABULARY, gold[:, None], pieces=False)
    scores = model.scores(model.vectorize(VOCABULARY.encode(TEXTS)))
    expected = np.stack([-expected, expected], axis=1) if expected.ndim == 1 else expected
    np.testing.assert_allclose(scores, expected, atol=0.05)


def test_pieces_are_the_runs_of_four_and_five_letters_within_a_longer_word():
    assert [len(pieces_of(word)) for word in ("lung", "liver", "kidney")] == [0, 2, 5]
    assert len(set(pieces_of("Nephritis")) & set(pieces_of("nephrotic"))) == 3


def test_a_large_corpus_is_thinned_from_its_common_classes(monkeypatch):
    monkeypatch.setattr(ngram_svm, "MAX_REPORTS", 25)
    gold = np.array([0] * 100 + [1] * 50 + [2] * 5 + [-1] * 9)[:, None]
    assert np.bincount(gold[ngram_svm._balanced_sample(gold), 0]).tolist() == [10, 10, 5]
