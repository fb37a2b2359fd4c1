import math

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from spacy_kwcls.weighting.graph import CaptionGraph, cooccurrence_graph, pagerank

CAPTIONS = [["a", "a", "b"], ["a", "b"], ["a"], ["c"], ["c"], ["d"]]


def test_an_edge_weighs_npmi_times_the_shared_count():
    counts = csr_matrix([[caption.count(term) for term in "abcd"] for caption in CAPTIONS])
    expected = np.zeros((4, 4))
    expected[0, 1] = expected[1, 0] = 2 * math.log(2) / math.log(3)
    np.testing.assert_allclose(cooccurrence_graph(counts, 0.4).toarray(), expected)
    assert cooccurrence_graph(counts, 0.7).nnz == 0


def test_a_pair_settles_and_an_isolated_term_keeps_its_score():
    assert CaptionGraph(pagerank=False).fit(CAPTIONS).scores_ == {"a": 12, "b": 4, "c": 4, "d": 1}
    assert CaptionGraph().fit(CAPTIONS).scores_ == pytest.approx({"a": 8, "b": 8, "c": 4, "d": 1})


@pytest.mark.parametrize("seed", range(3))
def test_a_connected_graph_ends_in_proportion_to_degree(seed):
    rng = np.random.default_rng(seed)
    upper, start = np.triu(rng.random((8, 8)), 1), rng.random(8)
    graph = upper + upper.T
    expected = start.sum() * graph.sum(axis=1) / graph.sum()
    np.testing.assert_allclose(pagerank(csr_matrix(graph), start), expected, rtol=1e-5)
