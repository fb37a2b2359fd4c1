import numpy as np
import pytest
from sklearn.metrics import f1_score, recall_score

from spacy_kwcls.clauses.casefinding import UNRULED
from spacy_kwcls.clauses.svm import Recipe, Rows, choose_threshold, fit_scorer


def random_rows(seed, count=300):
    rng = np.random.default_rng(seed)
    positive = rng.random(count) < 0.3
    return Rows([[f"t{i}" for i in rng.integers(0, 20, 6) + 6 * p] for p in positive], positive)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("target", [0.0, 0.9])
def test_the_threshold_is_the_best_that_a_search_finds(seed, target):
    rng = np.random.default_rng(seed)
    scores = rng.integers(1, 30, 100) / 30
    positive = rng.random(100) < scores**3
    flags = scores >= choose_threshold(scores, positive, np.zeros(100), target)
    tried = [scores >= t for t in set(scores) if recall_score(positive, scores >= t) >= target]
    best = max(f1_score(positive, other, average="macro") for other in tried)
    assert recall_score(positive, flags) >= target
    assert f1_score(positive, flags, average="macro") == pytest.approx(best)


@pytest.mark.parametrize("weighting", ["idf", "rf"])
def test_the_saved_weights_rank_as_the_scikit_learn_pipeline_does(weighting):
    rows, recipe = random_rows(0), Recipe(weighting, 0.1, True, {"t21": 0.9, "t3": 0.4})
    scorer, _ = fit_scorer(recipe, rows, np.zeros(300), np.arange(300), 0.0)
    new = random_rows(1, 40).terms
    log_odds = [scorer.bias + sum(scorer.weights.get(term, 0) for term in terms) for terms in new]
    assert np.corrcoef(log_odds, recipe.fit(rows).decision_function(new))[0, 1] == pytest.approx(1)


def test_probabilities_are_calibrated_on_new_rows():
    recipe = Recipe("tf", 0.02, True)
    scorer, _ = fit_scorer(recipe, random_rows(0, 2000), np.zeros(2000), np.arange(2000), 0.0)
    new = random_rows(1, 5000)
    scores = np.array([scorer.probability(terms, UNRULED) for terms in new.terms])
    for band in (scores < 0.2, (scores >= 0.2) & (scores < 0.8), scores >= 0.8):
        assert scores[band].mean() == pytest.approx(new.positive[band].mean(), abs=0.07)
