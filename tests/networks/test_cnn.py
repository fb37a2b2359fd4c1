import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_kwcls.networks.cnn import cache, portable
from spacy_kwcls.networks.cnn.network import WordCNN
from spacy_kwcls.text.vocabulary import Vocabulary
from tests.support import conv1d_logits, gradients

WORDS = [f"w{i}" for i in range(200)]


def make_network(width=20, filters=70, windows=(3, 4, 5), seed=0, kind=WordCNN):
    torch.manual_seed(seed)
    network = kind(Vocabulary(WORDS), [5, 3], width=width, filters=filters, windows=windows)
    torch.nn.init.normal_(network.bias, std=0.05)
    return network


def make_texts(lengths, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.choices([*WORDS, "unknown"], k=length)) for length in lengths]


def predict(network, texts):
    return torch.from_numpy(network.predict(network.encode(texts)).logits)


class PortableCNN(WordCNN):
    fused = False


def assert_agrees_with_conv1d(network, texts):
    ours, plain = network(network.encode(texts)), conv1d_logits(network, texts)
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=0)
    torch.testing.assert_close(predict(network, texts), plain, atol=1e-4, rtol=0)
    direction = torch.randn_like(ours)
    expected = gradients(network, (plain * direction).sum())
    found = gradients(network, (ours * direction).sum())
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


def test_outputs_and_gradients_at_the_published_size():
    assert_agrees_with_conv1d(make_network(300, 300), make_texts([0, 1, 4, 5, 6, 80, 700]))


@given(
    width=st.integers(1, 40),
    filters=st.integers(1, 140),
    windows=st.lists(st.integers(1, 7), min_size=1, max_size=3),
    lengths=st.lists(st.integers(0, 40), min_size=1, max_size=5),
)
def test_outputs_and_gradients_at_any_size(width, filters, windows, lengths):
    assert_agrees_with_conv1d(make_network(width, filters, windows), make_texts(lengths))


@given(
    filters=st.integers(1, 70),
    windows=st.lists(st.integers(1, 7), min_size=1, max_size=3),
    lengths=st.lists(st.integers(0, 100), min_size=1, max_size=5),
)
def test_the_gpu_s_code_agrees_with_the_fused_kernel(filters, windows, lengths):
    fused, texts = make_network(20, filters, windows), make_texts(lengths)
    anywhere = make_network(20, filters, windows, kind=PortableCNN)
    batch, direction = fused.encode(texts), torch.randn(len(texts), 8)
    results = [
        (network(batch), gradients(network, (network(batch) * direction).sum()))
        for network in (fused, anywhere)
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=0)


def test_the_gpu_s_code_finds_the_same_windows_in_any_number_of_parts(monkeypatch):
    monkeypatch.setattr(portable, "TILES_AT_ONCE", 3)
    fused, anywhere = make_network(), make_network(kind=PortableCNN)
    batch = fused.encode([*make_texts([700, 0, 33, 36, 37]), "w1 w2 " * 90])
    assert torch.equal(fused.pool(batch)[1], anywhere.pool(batch)[1])


def test_mixed_precision_touches_training_alone():
    exact, mixed = make_network(kind=PortableCNN), make_network(kind=PortableCNN)
    mixed.mixed_precision = True
    texts = make_texts([50, 80])
    batch = exact.encode(texts)
    assert 0 < (exact(batch) - mixed(batch)).abs().max() < 0.01
    assert all(g.dtype == torch.float32 for g in gradients(mixed, mixed(batch).sum()).values())
    assert torch.equal(predict(exact, texts), predict(mixed, texts))


def test_a_report_is_read_to_its_end():
    network = make_network()
    long = "w1 " * 200_000
    whole, short = predict(network, [long + "w7 w8 w9", "w1 w1 w1 w1 w1 w7 w8 w9"])
    torch.testing.assert_close(whole, short)
    assert not torch.allclose(whole, predict(network, [long])[0])


def test_scores_do_not_depend_on_the_batch():
    network, texts = make_network(), make_texts([2, 300, 9, 0, 40])
    alone = torch.cat([predict(network, [text]) for text in texts])
    torch.testing.assert_close(predict(network, texts), alone, atol=1e-6, rtol=0)


@pytest.mark.parametrize("cached_words", [1, 30, 120])
def test_a_full_cache_changes_nothing(monkeypatch, cached_words):
    texts = make_texts([20, 25, 300, 20, 3])
    expected = torch.cat([predict(make_network(), [text]) for text in texts])
    monkeypatch.setattr(cache, "CACHE_BYTES", cached_words * 12 * 128 * 4)
    network = make_network()
    assert torch.equal(torch.cat([predict(network, [text]) for text in texts]), expected)


def test_new_weights_empty_the_cache():
    network, texts = make_network(), make_texts([30])
    predict(network, texts)
    network.load_state_dict(make_network(seed=1).state_dict())
    assert torch.equal(predict(network, texts), predict(make_network(seed=1), texts))


def test_threads_can_share_a_network():
    batches = [make_texts([900] * 4, seed) for seed in range(24)]
    network, reference = make_network(), make_network()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda texts: predict(network, texts), batches))
    for texts, result in zip(batches, results, strict=True):
        torch.testing.assert_close(result, predict(reference, texts))
