import copy

import numpy as np
import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st
from thinc.api import Optimizer
from torch.nn.functional import cross_entropy
from torch.utils.checkpoint import checkpoint

from spacy_kwcls.errors import InputError
from spacy_kwcls.registry import make_transformer
from spacy_kwcls.text.vocabulary import Vocabulary
from tests.support import demo_rows, tiny_pipeline

WORDS = ["biopsy", "liver", "carcinoma", "carcinomas", "melanoma", "grade", ",", "qqq"]


def make_network(encoder, **settings):
    torch.manual_seed(0)
    shim = make_transformer(str(encoder), **{"features": 9, "window": 8, "stride": 5} | settings)
    shim.shims[0].build(Vocabulary(WORDS[:5]), [4, 3])
    return shim.shims[0].network


def plain_logits(network, texts):
    """Hugging Face's own strided windows, through the encoder one by one."""
    window, stride, features = network.settings.window, network.settings.stride, []
    for text in texts:
        pieces = network.tokenizer.backend_tokenizer.encode(text, add_special_tokens=False)
        pieces.truncate(window, stride=window - stride)
        edges = [network.tokenizer.cls_token_id], [network.tokenizer.sep_token_id]
        states = [
            network.encoder(torch.tensor([edges[0] + part.ids + edges[1]])).last_hidden_state[0]
            for part in [pieces, *pieces.overflowing]
        ]
        features.append(network.projection(torch.cat(states)).max(dim=0).values + network.bias)
    return torch.cat([task(torch.stack(features).relu()) for task in network.tasks], dim=1)


def gradients(network, loss):
    network.zero_grad()
    loss.backward()
    found = {n: p.grad.clone() for n, p in network.named_parameters() if p.grad is not None}
    network.zero_grad()
    return found


@pytest.fixture(scope="module", params=[10, 4096])
def network(tiny_encoder, request):
    return make_network(tiny_encoder, pieces_at_once=request.param)


@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join), min_size=1, max_size=4)
)
def test_outputs_are_those_of_each_window_alone(network, texts):
    expected = plain_logits(network, texts).detach()
    np.testing.assert_allclose(network.predict(network.encode(texts)).logits, expected, atol=1e-4)


def test_gradients_are_those_of_each_window_alone(network):
    texts = [row["text"] for row in demo_rows()[:5]]
    direction = torch.randn(5, 7)
    expected = gradients(network, (plain_logits(network, texts) * direction).sum())
    found = gradients(network, (network(network.encode(texts)) * direction).sum())
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_one_word_at_the_end_of_a_long_report_counts_as_in_a_short_one(network):
    texts = ["liver " * 5_000 + "melanoma", "liver " * 20 + "melanoma", "liver " * 5_001]
    long, short, without = network.predict(network.encode(texts)).logits
    np.testing.assert_allclose(long, short, atol=1e-5)
    assert abs(long - without).max() > 1e-3


def test_training_holds_the_activations_of_few_pieces_however_long_the_text(tiny_encoder):
    def held(words, pieces_at_once):
        network = make_network(tiny_encoder, window=100, stride=90, pieces_at_once=pieces_at_once)
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: sizes.append(t.numel()), id):
            network(network.encode(["liver " * words]))
        return sum(sizes)

    assert held(20_000, 512) < 2 * held(450, 512) < held(20_000, 10**6) / 10


def test_the_keywords_gradient_reaches_the_encoder(tiny_encoder):
    model = {"@architectures": "spacy_kwcls.Transformer.v1", "name": str(tiny_encoder)}
    rows = demo_rows()[:150]
    nlp, examples = tiny_pipeline(rows, model=model, alpha=0.5)
    classifier = nlp.get_pipe("kw_textcat")
    network, (task,) = classifier.shim.network, classifier.tasks
    keywords, classes = copy.deepcopy(classifier.step).keyword_documents(classifier.tasks)
    gold = torch.tensor([task.index(row["histology"]) for row in rows[:4]])
    logits = plain_logits(network, [row["text"] for row in rows[:4]])
    of_reports = gradients(network, cross_entropy(logits, gold))
    logits = plain_logits(network, keywords)
    of_keywords = gradients(network, cross_entropy(logits, torch.tensor(classes[:, 0])))
    assert of_keywords["encoder.embeddings.word_embeddings.weight"].abs().max() > 1e-3

    before = copy.deepcopy(network.state_dict())
    # Plain descent at a rate of 1 moves each weight by its gradient.
    nlp.update(examples[:4], sgd=Optimizer(1.0, beta1=0.0, beta2=0.0, L2=0.0, grad_clip=0.0))
    for name, gradient in of_reports.items():
        moved = before[name] - network.state_dict()[name]
        torch.testing.assert_close(moved, gradient + 0.5 * of_keywords[name], atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"window": 511}, "reads 510 word pieces at most"), ({"stride": 9}, "from 1 to `window`")],
)
def test_windows_that_would_lose_text_are_refused(tiny_encoder, settings, message):
    with pytest.raises(InputError, match=message):
        make_network(tiny_encoder, **settings)


def test_no_kernel_is_fetched_from_the_hub(network):
    assert not network.encoder.use_kernels


def test_it_works_in_the_stock_textcat(tiny_encoder):
    nlp = spacy.blank("en")
    model = {"@architectures": "spacy_kwcls.Transformer.v1", "name": str(tiny_encoder)}
    textcat = nlp.add_pipe("textcat", config={"model": model})
    for label in "ab":
        textcat.add_label(label)
    nlp.initialize()
    copied = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert copied("liver").cats == nlp("liver").cats != nlp("melanoma").cats


def test_recomputed_windows_draw_the_first_pass_s_dropout_masks(tiny_encoder, monkeypatch):
    """As on a GPU, the random state is restored only if a tensor is among the arguments."""

    def as_on_a_gpu(function, *arguments, **options):
        restores = any(map(torch.is_tensor, arguments))
        return checkpoint(function, *arguments, preserve_rng_state=restores, **options)

    network, found = make_network(tiny_encoder, pieces_at_once=10).train(), []
    for module in network.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.5
    batch = network.encode([row["text"] for row in demo_rows()[:3]])
    for wrapper in (as_on_a_gpu, lambda function, *arguments, **_: function(*arguments)):
        monkeypatch.setattr("spacy_kwcls.networks.transformer.network.checkpoint", wrapper)
        torch.manual_seed(1)
        found.append(gradients(network, network(batch).square().sum()))
    torch.testing.assert_close(*found)


def test_loading_an_encoder_turns_off_the_conversion_service(tiny_encoder, monkeypatch):
    from transformers.utils.import_utils import is_env_variable_true

    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    make_network(tiny_encoder)
    assert is_env_variable_true("DISABLE_SAFETENSORS_CONVERSION")
