import threading

import pytest
import torch

from spacy_kwcls.compiled import borrowing_cores
from tests.support import ROOT, python

IN_A_FORKED_CHILD = """
import os, sys, spacy, torch
torch.set_num_threads(2)
spacy.load(sys.argv[1])("melanoma")
if os.fork():
    os.wait()
else:
    label = spacy.load(sys.argv[1])("melanoma " * 3000)._.kwcls["histology"]["label"]
    print(torch.get_num_threads(), bool(label))
"""


@pytest.mark.parametrize("model", ["v1/default", "v1-transformer/transformer"])
def test_a_user_s_child_process_keeps_its_threads_and_can_predict(model):
    if "transformer" in model:
        pytest.importorskip("spacy_transformers", reason="needs the transformers extra")
    assert python("-c", IN_A_FORKED_CHILD, ROOT / "tests/formats" / model).split() == ["2", "True"]


def test_overlapping_borrowers_leave_every_thread_its_own_count():
    before, seen = torch.get_num_threads(), []
    inside, outside = threading.Event(), threading.Event()

    def borrow_for_longer():
        seen.append(torch.get_num_threads())
        with borrowing_cores():
            seen.append(torch.get_num_threads())
            inside.set()
            outside.wait()
        seen.append(torch.get_num_threads())

    torch.set_num_threads(3)
    try:
        other = threading.Thread(target=borrow_for_longer)
        with borrowing_cores():
            other.start()
            inside.wait()
            assert torch.get_num_threads() == 1
        outside.set()
        other.join()
        assert [*seen, torch.get_num_threads()] == [3, 1, 3, 3]
    finally:
        torch.set_num_threads(before)
