import pytest

from spacy_kwcls.corpus.labels import count_classes, doubtful_labels


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["c34.1", "C341", " C34.1", "c34"], {"C34": 1, "C34.1": 3}),
        (["8140.0", "8140", "M8140"], {"8140": 3}),
        (["8,140", "8.140", "8 140", "8140,00", "8.140E+03"], {"8140": 5}),
        (["85002", "8500/2", "8500/3", "M-85003"], {"8500/2": 2, "8500/3": 2}),
        (["Cancer", "cancer ", "Cancer", "no  cancer"], {"Cancer": 3, "no cancer": 1}),
        (["90210", "10001", "60601"], {"10001": 1, "60601": 1, "90210": 1}),
        (["c341", "c509", "Unknown"], {"C34.1": 1, "C50.9": 1, "Unknown": 1}),
    ],
)
def test_spellings_of_a_class_are_merged(labels, classes):
    assert count_classes(labels) == classes


@pytest.mark.parametrize(
    ("classes", "doubt"),
    [
        (["8500", "8500/3", "8140/3"], "'8500' also occur with a behaviour, as in 8500/3"),
        (["C34", "C34.1", "C50.9"], "'C34' also occur with a subsite"),
        (["8140/3", "8070/3", "Mar-00"], "'Mar-00' are not ICD-O codes"),
        (["8500/2", "8500/3", "8140"], None),
        (["cancer", "other", "8140"], None),
    ],
)
def test_labels_that_may_be_one_class_are_named(classes, doubt):
    found = doubtful_labels(classes)
    assert len(found) == bool(doubt)
    assert all(doubt in message for message in found)
