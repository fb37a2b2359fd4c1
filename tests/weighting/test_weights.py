import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from spacy_kwcls.weighting.factor import WeightFactor
from spacy_kwcls.weighting.weights import WEIGHTS, TermWeighter

# The study's table, as cancer and non-cancer, by a term's counts in 433 and 2,511 clauses.
PUBLISHED = {
    (4, 4): [(2.56, 2.56), (2.97, 1.11), (1.58, 1.58), (1.11, 2.97), (0.013, 0.002)],
    (8, 12): [(2.16, 2.16), (2.56, 1.17), (1.41, 1.80), (1.07, 3.43), (0.017, 0.010)],
    (23, 100): [(1.38, 1.38), (1.74, 1.45), (1.15, 2.66), (1.02, 4.78), (0.018, 0.236)],
}


@pytest.mark.parametrize(("a", "c"), PUBLISHED)
def test_the_published_weights(a, c):
    counts, cancer = np.zeros((2944, 1)), np.arange(2944) < 433
    counts[:a] = counts[-c:] = 1
    for name, values in zip(["idf", "or", "rf", "brf", "prob"], PUBLISHED[a, c], strict=True):
        weighter = TermWeighter(weighting=name)
        weighted = weighter.fit_transform(counts, cancer).toarray()
        assert (weighted[0, 0], weighted[-1, 0]) == pytest.approx(values, abs=0.015)
        assert weighter.transform([[2]])[0, 0] == pytest.approx(2 * weighted[0, 0])


def test_a_zero_denominator_counts_as_one():
    weighter = TermWeighter(weighting="rf", positive=1).fit([[1], [1], [0]], [1, 1, 0])
    assert weighter.transform([[1]])[0, 0] == 2


def test_the_factor_multiplies_in_cancer_rows_and_divides_in_the_others():
    factor, rows = WeightFactor(scores={"a": 14.0}, positive="yes"), [["a", "b"], ["a", "a", "b"]]
    assert factor.fit_transform(rows, ["yes", "no"]).toarray().tolist() == [[4, 1], [0.5, 1]]
    assert factor.transform(rows).toarray().tolist() == [[4, 1], [8, 1]]


@pytest.mark.parametrize("weighting", WEIGHTS)
def test_a_clause_s_prediction_cannot_depend_on_its_label(weighting):
    rng = np.random.default_rng(0)
    rows = [[f"t{i}" for i in rng.integers(0, 30, 5)] for _ in range(200)]
    labels = rng.random(200) < 0.5
    pipeline = make_pipeline(
        WeightFactor(scores={f"t{i}": 50.0 for i in range(30)}, positive=True),
        TermWeighter(weighting=weighting, positive=True),
        LinearSVC(dual=False),
    )
    halves = [(np.arange(100), np.arange(100, 200)), (np.arange(100, 200), np.arange(100))]
    flipped = np.concatenate([labels[:100], ~labels[100:]])
    margins = [
        cross_val_predict(clone(pipeline), rows, y, cv=halves, method="decision_function")[100:]
        for y in (labels, flipped)
    ]
    np.testing.assert_array_equal(*margins)
    # The labels are noise, and weighting by them would score near 1.
    assert cross_val_score(pipeline, rows, labels).mean() < 0.62
