import math
import random
from itertools import pairwise

import numpy as np
import pytest

from spacy_kwcls.keywords.npmi import npmi_keywords
from spacy_kwcls.text.association import npmi
from spacy_kwcls.text.floor import words_above_floor
from spacy_kwcls.text.ngrams import ngrams_above_floor
from spacy_kwcls.text.vocabulary import Vocabulary


def keywords(texts, classes, groups=None, top=10):
    groups = groups or [str(i) for i in range(len(texts))]
    vocabulary = Vocabulary(words_above_floor(texts, groups)[0])
    ngrams, _ = ngrams_above_floor(texts, groups, vocabulary)
    return npmi_keywords(texts, ngrams, np.array(classes), vocabulary, top)


def test_npmi_by_hand():
    joint, first = np.array([0.5, 0.25, 0.2]), np.array([0.5, 0.5, 0.25])
    assert npmi(joint, first, 0.5) == pytest.approx([1, 0, math.log(1.6) / math.log(5)])


@pytest.mark.parametrize("seed", range(3))
def test_the_top_terms_are_those_of_a_plain_count(seed):
    rng = random.Random(seed)
    classes = [rng.randrange(3) for _ in range(90)]
    documents = [rng.choices("abcdefgh"[label : label + 6], k=6) for label in classes]
    terms = [{*words, *map(" ".join, pairwise(words))} for words in documents]

    def score(term, label):
        holders = [classes[i] for i in range(90) if term in terms[i]]
        joint = holders.count(label) / 90
        if len(holders) < 3 or not joint:
            return -1
        return math.log(joint / (len(holders) / 90 * classes.count(label) / 90)) / -math.log(joint)

    for label, found in keywords(list(map(" ".join, documents)), classes, top=5).items():
        best = sorted((score(term, label) for term in set().union(*terms)), reverse=True)[:5]
        assert [score(term, label) for term in found] == pytest.approx(best)


def test_a_name_made_of_common_words_is_under_the_floor():
    texts = ["rose white sarcoma"] * 4 + ["white tissue rose pink"] * 3
    found = keywords(texts, [0, 0, 0, 0, 1, 1, 1], groups=[*"aaaa", *"bcd"])
    assert found[0] == []
    assert "white tissue" in found[1]
