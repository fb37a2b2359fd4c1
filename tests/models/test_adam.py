from itertools import islice

import numpy as np
import torch

from spacy_kwcls.models.adam import SparseAdam, hold_then_fall


def test_steps_match_pytorch_dense_and_sparse():
    torch.manual_seed(0)
    dense, table = torch.randn(9, 4, 3), torch.randn(20, 6)
    ours = [dense.numpy().copy(), table.numpy().copy()]
    theirs = [torch.optim.Adam([dense], lr=0.01), torch.optim.SparseAdam([table], lr=0.03)]
    optimizer = SparseAdam(0.01, beta1=0.9, beta2=0.999, eps=1e-8, embedding_rate=3.0)
    for _ in range(10):
        rows, values = torch.randperm(20)[:5], torch.randn(5, 6)
        dense.grad = torch.randn_like(dense)
        table.grad = torch.zeros_like(table).index_copy(0, rows, values).to_sparse(1)
        optimizer.step_rows((0, "dense"), ours[0], dense.grad.numpy(), None)
        optimizer.step_rows((0, "table"), ours[1], values.numpy(), rows.numpy())
        for reference in theirs:
            reference.step()
    np.testing.assert_allclose(ours[0], dense, atol=1e-5)
    np.testing.assert_allclose(ours[1], table, atol=1e-5)


def test_the_rate_holds_then_falls_to_zero():
    assert list(islice(hold_then_fall(4.0, 8, 0.5), 10)) == [4, 4, 4, 4, 4, 3, 2, 1, 0, 0]
    assert list(islice(hold_then_fall(4.0, 0, 0.5), 3)) == [4, 4, 4]
