import math
import random

import numpy as np
import pytest

from spacy_kwcls.keywords.matching import FEATURES, WINDOW, Matcher
from spacy_kwcls.text.stems import stem
from spacy_kwcls.text.vocabulary import Vocabulary


def fit(phrases, texts, classes):
    words = " ".join([*texts, *(phrase for own in phrases for phrase in own)]).split()
    vocabulary = Vocabulary(dict.fromkeys(words))
    gold = np.array(classes)[:, None] == np.arange(len(phrases))
    return Matcher.fit(phrases, vocabulary, [(vocabulary.encode(texts), gold)]), vocabulary


@pytest.mark.parametrize("seed", range(5))
def test_shares_are_those_of_a_plain_search(seed):
    rng, words = random.Random(seed), [f"w{i}" for i in range(25)]
    phrases = [rng.sample(words, rng.randint(1, 4)) for _ in range(10)]
    texts = [rng.choices(words, k=rng.randint(0, 30)) for _ in range(30)]
    joined = list(map(" ".join, texts))
    matcher, vocabulary = fit([[" ".join(phrase)] for phrase in phrases], joined, [0] * 30)
    idf = {word: math.log(32 / (1 + sum(word in text for text in texts))) for word in words}

    def share(text, phrase):
        windows = (text[i : i + WINDOW] for i in range(len(text) + 1))
        return max(sum(idf[w] for w in phrase if w in near) for near in windows) / sum(
            map(idf.get, phrase)
        )

    expected = [[share(text, phrase) for phrase in phrases] for text in texts]
    np.testing.assert_allclose(matcher.shares(vocabulary.encode(joined)), expected, atol=1e-5)


def test_a_full_match_ignores_order_endings_and_link_words():
    texts = ["carcinoma ductal type", "carcinoma", "carcinoma rectal"]
    matcher, vocabulary = fit([["duct carcinoma"], ["carcinoma of the rectum"]], texts, [0, 0, 1])
    features = dict(
        zip(FEATURES, matcher.features(matcher.shares(vocabulary.encode(texts))), strict=True)
    )
    assert features["full"].tolist() == [[1, 0], [0, 0], [0, 1]]
    assert features["rarity"][0, 0] == pytest.approx(math.log(4 / 2) / math.log(4))
    assert features["absence"][:, 0] == pytest.approx([0, *[math.log(1 - 1.7 / 3)] * 2])
    assert stem("adenoma") != stem("adenocarcinoma")
