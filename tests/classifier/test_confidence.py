import numpy as np
import pytest
from scipy.special import expit

from spacy_kwcls.classifier.confidence import fit_acceptance, lowest_threshold


def simulate(count, seed, shift=0.0):
    """A model that is twice too sure, and right more often for common classes."""
    rng = np.random.default_rng(seed)
    odds, common, ones = rng.normal(6, 4, count), rng.normal(size=count), np.ones(count)
    signals = {"odds": odds, "count": common, "one": ones, "known_words": ones, "eligible": ones}
    return signals, rng.random(count) < expit(odds / 2 + common + shift)


def fit(signals, right):
    return fit_acceptance(signals, right, np.arange(len(right)) % 5, 0.97)


def test_the_target_holds_on_new_reports_and_confidence_is_calibrated():
    new, right = simulate(30_000, 99)
    accuracies = []
    for seed in range(20):
        acceptance = fit(*simulate(500, seed))
        confidence = acceptance.confidence(new)
        accuracies.append(right[acceptance.accepts(new, confidence)].mean())
        assert confidence.mean() == pytest.approx(right.mean(), abs=0.04)
    assert 0.97 <= np.mean(accuracies) < 0.985


@pytest.mark.parametrize(("count", "threshold"), [(38, None), (39, 0.6)])
def test_a_small_set_needs_a_margin(count, threshold):
    # 0.97 ** 40 is the first power under 0.3.
    assert lowest_threshold(np.linspace(0.6, 1, count), np.ones(count, bool), 0.97) == threshold


def test_tied_confidences_are_accepted_together_or_not_at_all():
    assert lowest_threshold(np.full(200, 0.9), np.arange(200) < 150, 0.97) is None


@pytest.mark.parametrize(
    ("count", "shift", "reason"), [(20, 9, "only 20 in all"), (400, -7, "wrong too often")]
)
def test_nothing_is_accepted_where_the_data_cannot_show_the_target(count, shift, reason):
    signals, right = simulate(count, 0, shift)
    acceptance = fit(signals, right)
    assert not acceptance.accepts(signals, np.ones(count)).any()
    assert reason in acceptance.summary
