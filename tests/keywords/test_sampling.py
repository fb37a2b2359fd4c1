import math
from collections import Counter

import numpy as np
import pytest

from spacy_kwcls.keywords.sampling import class_weights, sample_documents

PHRASES = [["a"], [], ["c1", "c2", "c3", "c4"], ["d1", "d2"]]


@pytest.mark.parametrize(("asked", "drawn"), [(2, 2), (128, 3)])
def test_classes_are_drawn_evenly_and_phrases_with_replacement(asked, drawn):
    rng, classes, words = np.random.default_rng(0), Counter(), Counter()
    for _ in range(2000):
        documents, labels = sample_documents(PHRASES, classes=asked, per_document=5, rng=rng)
        assert len(set(labels)) == len(documents) == drawn
        for document, label in zip(documents, labels, strict=True):
            assert len(document.split()) == 5
            assert set(document.split()) <= set(PHRASES[label])
            words.update(document.split())
        classes.update(labels.tolist())
    assert classes == pytest.approx(dict.fromkeys([0, 2, 3], 2000 * drawn / 3), rel=0.06)
    assert words["c4"] == pytest.approx(words["a"] / 4, rel=0.1)


def test_class_weights_by_hand():
    assert class_weights([990, 9, 1], 0.15) == pytest.approx([1, math.log(150 / 9), math.log(150)])
