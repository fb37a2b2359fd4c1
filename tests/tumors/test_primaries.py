from itertools import permutations

import pytest

from spacy_kwcls.tumors.primaries import group_primaries, merged


def tumor(written):
    subsite, histology, behavior, side = written.replace("/", " ").split()
    codes = {"site": subsite[:3], "subsite": subsite, "histology": histology, "behavior": behavior}
    return codes | {"laterality": side, "reportable": "yes"}


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("C50.9 8500/2 9, C50.4 8500/3 1, C50.9 8010/3 1", "C50.4 8500/3 1"),
        ("C50.4 8500/3 1, C50.4 8500/3 2", "C50.4 8500/3 1, C50.4 8500/3 2"),
        ("C56.9 8441/3 1, C56.9 8441/3 1, C80.9 8140/3 0", "C56.9 8441/3 1"),
        ("C34.1 8140/3 1, C34.1 8070/3 1", "C34.1 8140/3 1, C34.1 8070/3 1"),
        ("C34.1 8046/3 1, C34.9 8140/3 1", "C34.1 8140/3 1"),
        ("C18.7 8140/3 0, C61.9 8140/3 0", "C18.7 8140/3 0, C61.9 8140/3 0"),
        ("C67.2 8120/3 0, C66.9 8120/2 1", "C67.2 8120/3 0"),
        ("C77.0 9680/3 0, C16.9 9591/3 0", "C77.0 9680/3 0"),
        ("C54.1 8010/3 0, C54.2 8890/3 0", "C54.1 8010/3 0, C54.2 8890/3 0"),
    ],
)
def test_iarc_s_rules_in_any_order(found, expected):
    for order in permutations(map(tumor, found.split(", "))):
        result = list(map(merged, group_primaries(order)))
        assert sorted(result, key=str) == sorted(map(tumor, expected.split(", ")), key=str)
