import numpy as np

from spacy_kwcls.keywords.swapping import swap_names


def test_a_name_is_swapped_for_that_of_a_class_at_the_same_site():
    texts = ["Lung: big kind (BIG). Bigger.", "Skin: no name here", "Lung: big"]
    names = [["big", "big kind"], ["rare sort"], ["skin sort"], []]
    together = np.array([[9, 1, 0, 1], [9, 0, 1, 0]])
    for seed in range(5):
        made, labels = swap_names(
            texts,
            np.array([0, 0, -1]),
            np.array([0, 1, 0]),
            names,
            together,
            count=9,
            rng=np.random.default_rng(seed),
        )
        assert sorted(labels) == [0, 1]
        assert made[labels.index(1)] == "lung rare sort rare sort bigger"
