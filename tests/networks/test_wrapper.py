import numpy as np
import pytest
import spacy
import torch
from spacy.training import Example

from spacy_kwcls.errors import InputError
from spacy_kwcls.networks.cnn.pretrained import word2vec
from spacy_kwcls.text.vocabulary import Vocabulary
from tests.support import TINY_MODEL, conv1d_logits, demo_rows, gradients


def stock_textcat():
    nlp = spacy.blank("en")
    nlp.add_pipe("textcat", config={"model": TINY_MODEL | {"filters": 30}})
    examples = [
        Example.from_dict(nlp.make_doc(row["text"]), {"cats": {row["histology"]: 1.0}})
        for row in demo_rows()
        if row["histology"] in ("8140", "8500", "8070")
    ]
    return nlp, examples, nlp.initialize(lambda: examples)


def test_the_stock_textcat_gets_the_gradient_of_cross_entropy():
    nlp, examples, _ = stock_textcat()
    textcat, batch = nlp.get_pipe("textcat"), examples[:8]
    network = textcat.model.shims[0].network
    nlp.update(batch, sgd=False)
    gold = torch.tensor([textcat.labels.index(*eg.reference.cats) for eg in batch])
    logits = conv1d_logits(network, [eg.text for eg in batch])
    loss = torch.nn.functional.cross_entropy(logits, gold, reduction="sum")
    found = {name: weights.grad.to_dense() for name, weights in network.named_parameters()}
    torch.testing.assert_close(found, gradients(network, loss), atol=1e-4, rtol=0)


def test_the_stock_textcat_learns_and_reloads(tmp_path):
    nlp, examples, optimizer = stock_textcat()
    optimizer.learn_rate = 0.01
    for batch in spacy.util.minibatch(examples[100:] * 2, 16):
        nlp.update(batch, sgd=optimizer)
    assert nlp.evaluate(examples[:100])["cats_micro_f"] > 0.95
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)(examples[0].text).cats == nlp(examples[0].text).cats


def test_word2vec_puts_words_of_the_same_context_together():
    rng = np.random.default_rng(0)
    topics = [[f"{topic}{i}" for i in range(100)] for topic in "ab"]
    texts = [" ".join(rng.choice(topics[i % 2], 30)) for i in range(600)]
    vocabulary = Vocabulary(topics[0] + topics[1])
    rows, vectors = word2vec(texts, vocabulary, width=16, epochs=5, skip_gram=False, seed=0)
    table = {vocabulary.word(row): vector for row, vector in zip(rows, vectors, strict=True)}
    assert table["a1"] @ table["a2"] > 0 > table["a1"] @ table["b2"]
    assert vectors.std() == pytest.approx(0.1)


@pytest.mark.parametrize("width", [12, 5])
def test_a_pipeline_s_own_vectors_start_the_embeddings(width):
    nlp = spacy.blank("en")
    for word, value in [("carcinoma", 3.0), ("Biopsy", 1.0)]:
        nlp.vocab.set_vector(word, np.full(width, value, np.float32))
    classifier = nlp.add_pipe("kw_textcat", config={"model": TINY_MODEL})
    examples = [
        Example.from_dict(nlp.make_doc(row["text"]), {"cats": {row["site"]: 1.0}})
        for row in demo_rows()[:100]
    ]
    if width != 12:
        with pytest.raises(InputError, match="width to 5"):
            nlp.initialize(lambda: examples)
        return
    nlp.initialize(lambda: examples)
    network = classifier.shim.network
    rows = network.vocabulary.encode(["carcinoma biopsy"]).rows
    np.testing.assert_allclose(network.embeddings[rows].detach(), [[0.1] * 12, [-0.1] * 12], 1e-5)
