import doctest
import pickle

import pytest
from sklearn.base import clone
from sklearn.utils import estimator_checks

from spacy_kwcls.weighting import factor, graph, weights

TERM_LISTS, LABELS = [["mass", "cyst"], ["mass"], ["cyst"]], [1, 0, 0]
BY_CLASS = "`fit_transform` weighs a row by its own class, which `transform` can't know"


@estimator_checks.parametrize_with_checks(
    [weights.TermWeighter(weighting=name) for name in ("idf", "rf")],
    expected_failed_checks=lambda estimator: dict.fromkeys(
        ["check_transformer_general", "check_transformer_data_not_an_array"]
        * (estimator.weighting != "idf"),
        BY_CLASS,
    ),
)
def test_scikit_learn_s_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator", [factor.WeightFactor(scores={"mass": 2}), graph.CaptionGraph()]
)
def test_the_contract_for_estimators_of_term_lists(estimator):
    """The other checks feed in numbers, so scikit-learn leaves them out for its own vectorisers."""
    for check in (
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ):
        check(type(estimator).__name__, estimator)
    fitted = clone(estimator)
    assert fitted.fit(TERM_LISTS, LABELS) is fitted
    assert fitted.get_params() == estimator.get_params()
    assert repr(vars(pickle.loads(pickle.dumps(fitted)))) == repr(vars(fitted))


@pytest.mark.parametrize("module", [factor, graph, weights])
def test_the_docstrings_examples_hold(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
