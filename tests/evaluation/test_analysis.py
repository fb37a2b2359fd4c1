import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from spacy_kwcls.evaluation.analysis import accuracy_by_count, f1_intervals, ranked_curve
from spacy_kwcls.evaluation.evaluate import Outcome


def outcomes(pairs):
    return [Outcome(gold, guess, 1.0, False, row) for row, (gold, guess) in enumerate(pairs)]


def test_the_micro_interval_is_the_binomial_one():
    intervals = f1_intervals(
        outcomes([("a", "a")] * 800 + [("a", "b")] * 100 + [("b", None)] * 100)
    )
    margin = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert intervals["micro_f1"] == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.004)
    assert intervals["macro_f1"][0] < (1600 / 1700 + 0) / 2 < intervals["macro_f1"][1]


@pytest.mark.parametrize(
    ("largest", "names"), [(9000, ["0", "1 to 49", "5,000+"]), (300, ["0", "1 to 4", "100+"])]
)
def test_bands_suit_the_corpus(largest, names):
    made = outcomes([("new", "a"), ("a", "a"), ("a", "b"), ("b", "b")])
    bands = accuracy_by_count(made, {"a": 2, "b": largest})
    assert bands == list(zip(names, [1, 2, 1], [0, 0.5, 1], strict=True))


def test_the_curve_is_scikit_learn_s():
    rng = np.random.default_rng(0)
    scores, truth = rng.integers(0, 20, 200) / 20, rng.random(200) < 0.3
    taken, hits = ranked_curve(scores, truth)
    precision, recall, _ = precision_recall_curve(truth, scores)
    np.testing.assert_allclose(
        [hits / taken, hits / truth.sum()], [precision[-2::-1], recall[-2::-1]]
    )
