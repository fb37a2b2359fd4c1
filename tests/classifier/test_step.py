import copy
import math

import pytest
import torch
from thinc.api import Optimizer
from torch.nn.functional import cross_entropy

from tests.support import conv1d_logits, demo_rows, gradients, tiny_pipeline


@pytest.mark.parametrize("sub_batches", [[12], [5, 1, 6]])
@pytest.mark.parametrize("tasks", [["histology"], ["site", "histology"]])
@pytest.mark.parametrize(("alpha", "mu"), [(1.0, None), (0.25, 1.0), (0.0, None)])
def test_one_step_follows_the_gradient_of_both_losses(sub_batches, tasks, alpha, mu):
    rows = demo_rows()[:150]
    rows[3]["site"] = ""
    nlp, examples = tiny_pipeline(rows, tasks, alpha=alpha, class_weights=mu, keyword_classes=6)
    classifier = nlp.get_pipe("kw_textcat")
    network = classifier.shim.network
    keyword_texts, keyword_gold = copy.deepcopy(classifier.step).keyword_documents(classifier.tasks)
    assert len(keyword_texts) == 6 * len(tasks)

    sizes = [len(task.labels) for task in classifier.tasks]
    report_logits = conv1d_logits(network, [row["text"] for row in rows[:12]]).split(sizes, dim=1)
    keyword_logits = conv1d_logits(network, keyword_texts).split(sizes, dim=1)
    loss = 0
    for t, task in enumerate(classifier.tasks):
        gold = [task.labels.index(row[task.name]) if row[task.name] else -1 for row in rows[:12]]
        weights = mu and torch.tensor(
            [max(1.0, math.log(mu * sum(task.counts) / count)) for count in task.counts]
        )
        l_docs = cross_entropy(
            report_logits[t], torch.tensor(gold), weights, ignore_index=-1, reduction="none"
        ).mean()
        l_key = cross_entropy(keyword_logits[t], torch.tensor(keyword_gold[:, t]), ignore_index=-1)
        loss += l_docs + alpha * l_key
    expected = gradients(network, loss)

    before = copy.deepcopy(network.state_dict())
    batch = iter(examples)
    for size in sub_batches:
        nlp.update([next(batch) for _ in range(size)], sgd=False)
    # Plain descent at a rate of 1 moves each weight by its gradient.
    classifier.finish_update(Optimizer(1.0, beta1=0.0, beta2=0.0, L2=0.0, grad_clip=0.0))
    moved = {name: before[name] - weights for name, weights in network.state_dict().items()}
    torch.testing.assert_close(moved, expected, atol=1e-5, rtol=0)
