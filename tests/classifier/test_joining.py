import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from spacy_kwcls.classifier.joining import PRIOR, fit_weights
from spacy_kwcls.icdo.nesting import nest


def test_fitting_recovers_the_weights_that_drew_the_labels():
    rng = np.random.default_rng(0)
    features = {name: rng.normal(size=(6000, 5)).astype("f") for name in ("network", "share")}
    chances = softmax(1.5 * features["network"] - 0.5 * features["share"], axis=1)
    gold = (chances.cumsum(axis=1) < rng.random((6000, 1))).sum(axis=1).clip(max=4)
    assert fit_weights(features, gold, 5) == pytest.approx(
        {"network": 1.5, "share": -0.5}, abs=0.06
    )
    assert fit_weights(features, gold * 0 - 1, 5) == {name: PRIOR[name] for name in features}


def test_a_subsite_shares_out_its_site_s_probability():
    child, parent = np.log([[0.1, 0.3, 0.6]]), np.log([[0.8, 0.2]])
    assert nest(child, parent, np.array([0, 0, 1]))[0] == pytest.approx([0.2, 0.6, 0.2])


@pytest.mark.parametrize("seed", range(5))
def test_the_likeliest_subsite_lies_within_the_likeliest_site(seed):
    rng = np.random.default_rng(seed)
    child, parent = (log_softmax(rng.normal(size=(300, n)) * 10**seed, axis=1) for n in (9, 4))
    parents = np.array([0, 0, 0, 0, 1, 1, 2, 3, -1])
    joint = nest(child.astype("f"), parent.astype("f"), parents)
    np.testing.assert_array_equal(parents[joint.argmax(axis=1)], parent.argmax(axis=1))
    np.testing.assert_allclose(joint.sum(axis=1), 1, rtol=1e-5)
