from itertools import islice

import pytest
import torch

from spacy_kwcls.networks import adam
from spacy_kwcls.networks.adam import SparseAdam, hold_then_fall


@pytest.mark.parametrize("step", [adam.step_fused, adam.step_anywhere])
def test_steps_match_pytorch_dense_and_sparse(monkeypatch, step):
    monkeypatch.setattr(adam, "step_fused", step)
    torch.manual_seed(0)
    dense, table = torch.randn(9, 4, 3), torch.randn(20, 6)
    ours = [dense.clone(), table.clone()]
    theirs = [torch.optim.Adam([dense], lr=0.01), torch.optim.SparseAdam([table], lr=0.03)]
    optimizer = SparseAdam(0.01, beta1=0.9, beta2=0.999, eps=1e-8, rates={"table": 3.0})
    for _ in range(10):
        rows, values = torch.randperm(20)[:5], torch.randn(5, 6)
        dense.grad = torch.randn_like(dense)
        table.grad = torch.zeros_like(table).index_copy(0, rows, values).to_sparse(1)
        optimizer.step((0, "dense"), ours[0], dense.grad)
        optimizer.step((0, "table.weight"), ours[1], table.grad)
        for reference in theirs:
            reference.step()
    torch.testing.assert_close(ours, [dense, table], atol=1e-5, rtol=0)


def test_the_rate_holds_then_falls_to_zero():
    assert list(islice(hold_then_fall(4.0, 8, 0.5), 10)) == [4, 4, 4, 4, 4, 3, 2, 1, 0, 0]
    assert list(islice(hold_then_fall(4.0, 0, 0.5), 3)) == [4, 4, 4]
    assert list(islice(hold_then_fall(4.0, 8, 0.25, 0.5), 8)) == [1, 2, 3, 4, 4, 4, 4, 2]
