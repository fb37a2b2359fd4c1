import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from spacy_kwcls.classifier.ngram_svm import BIAS, NgramSVM
from spacy_kwcls.text.floor import words_above_floor
from spacy_kwcls.text.ngrams import spell_ngram
from spacy_kwcls.text.vocabulary import Vocabulary
from tests.support import demo_rows

TEXTS = [row["text"] for row in demo_rows()[:200]]
PATIENTS = list(map(str, range(200)))
VOCABULARY = Vocabulary(words_above_floor(TEXTS, PATIENTS))


def reference(model):
    vectorizer = TfidfVectorizer(
        ngram_range=(1, 2), min_df=3, sublinear_tf=True, token_pattern=r"\w+"
    )
    matrix = vectorizer.fit_transform(TEXTS).toarray()
    columns = [
        vectorizer.vocabulary_[spell_ngram(term, VOCABULARY)] for term in model.keys.tolist()
    ]
    assert len(columns) == matrix.shape[1]
    return matrix[:, columns]


def test_scores_are_linear_in_scikit_learn_s_tf_idf():
    model = NgramSVM.untrained(TEXTS, PATIENTS, VOCABULARY, 3)
    model.weights[:] = np.random.default_rng(0).normal(size=model.weights.shape)
    scores = model.scores(model.vectorize(VOCABULARY.encode([*TEXTS, ""])))
    np.testing.assert_allclose(scores[:-1], reference(model) @ model.weights + BIAS, atol=1e-5)
    assert scores[-1].tolist() == [BIAS] * 3


def test_a_step_descends_the_squared_hinge_however_the_batch_is_divided():
    signs = np.random.default_rng(0).choice([-1.0, 0.0, 3.0], (200, 3))
    whole, parts = (NgramSVM.untrained(TEXTS, PATIENTS, VOCABULARY, 3) for _ in range(2))
    whole.add_batch(VOCABULARY.encode(TEXTS), signs)
    for part in (slice(70), slice(70, None)):
        parts.add_batch(VOCABULARY.encode(TEXTS[part]), signs[part])
    whole.step(1.0)
    parts.step(1.0)
    descent = reference(whole).T @ (signs * np.maximum(1 - np.sign(signs) * BIAS, 0))
    np.testing.assert_allclose(
        whole.weights / whole.weights.max(), descent / descent.max(), atol=1e-5
    )
    np.testing.assert_allclose(parts.weights, whole.weights, atol=1e-5)
