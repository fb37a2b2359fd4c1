"""The tests marked `gpu` need one. The rest check what they can of its code on a CPU."""

import json

import pytest
import spacy
import torch

from spacy_kwcls.extras import has_extra
from spacy_kwcls.networks import shim
from spacy_kwcls.networks.adam import step_anywhere
from spacy_kwcls.networks.cnn.network import WordCNN
from spacy_kwcls.registry import make_sparse_adam
from spacy_kwcls.text.vocabulary import Vocabulary
from spacy_kwcls.text.words import split_words
from tests.support import (
    DEMO,
    ROOT,
    SMALL,
    TINY_MODEL,
    demo_rows,
    gradients,
    python,
    read_jsonl,
    run,
    tiny_pipeline,
)

TABLE = DEMO / "reports.csv"
TEXTS = [row["text"] for row in demo_rows()[:20]]
TRAIN = ["train", TABLE, "--label=histology", "--group=patient"]


def gpu(test):
    ready = torch.cuda.is_available() and has_extra("gpu")
    skip = pytest.mark.skipif(not ready, reason="needs an NVIDIA GPU and the gpu extra")
    return pytest.mark.gpu(skip(test))


def kwcls(*arguments):
    """In a process of its own, since choosing a GPU changes the whole process."""
    python("-m", "spacy_kwcls", *arguments)


def macro_f1(model, folder):
    run("evaluate", model, TABLE, "--output", folder / "scores.json")
    return json.loads((folder / "scores.json").read_text())["histology"]["macro_f1"]


@pytest.mark.parametrize(
    "command", [TRAIN, ["predict", ROOT / "tests/formats/v1/cnn", TABLE]], ids=["train", "predict"]
)
def test_a_gpu_that_is_not_there_is_named(tmp_path, refusal, command):
    absent = torch.cuda.device_count()
    message = refusal(*command, "--gpu-id", absent, "--output", tmp_path / "out.csv")
    assert f"There is no GPU {absent}" in message
    assert not list(tmp_path.iterdir())


def test_the_gpu_s_code_trains_a_model_that_the_fused_kernel_agrees_with(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(WordCNN, "fused", False)
        patch.setattr("spacy_kwcls.networks.adam.step_fused", step_anywhere)
        mixed = "--components.kw_textcat.model.mixed_precision=true"
        run(*TRAIN, "--output", tmp_path / "model", "--training.max_epochs=4", mixed, *SMALL)
        expected = [doc.cats for doc in spacy.load(tmp_path / "model").pipe(TEXTS)]
    for doc, cats in zip(spacy.load(tmp_path / "model").pipe(TEXTS), expected, strict=True):
        assert doc.cats == pytest.approx(cats, abs=1e-4)
    assert macro_f1(tmp_path / "model", tmp_path) > 0.8


@pytest.fixture(scope="module")
def other_device():
    """PyTorch's lazy device computes on the CPU, but like a GPU refuses to mix with its tensors."""
    pytest.importorskip("torch._lazy.ts_backend").init()
    return torch.device("lazy")


@pytest.mark.parametrize("encoder", [False, True], ids=["cnn", "transformer"])
def test_no_tensor_is_left_on_the_cpu(other_device, monkeypatch, request, encoder):
    model = TINY_MODEL
    if encoder:
        name = str(request.getfixturevalue("tiny_encoder"))
        model = {"@architectures": "spacy_kwcls.Transformer.v1", "name": name, "features": 8}
    # That device has no sparse tensors.
    embed = torch.nn.functional.embedding
    monkeypatch.setattr(torch.nn.functional, "embedding", lambda *a, **_: embed(*a[:3]))
    results = []
    for device in (torch.device("cpu"), other_device):
        monkeypatch.setattr(shim, "get_torch_default_device", lambda device=device: device)
        torch.manual_seed(0)
        nlp, examples = tiny_pipeline(demo_rows()[:60], model=model)
        classifier = nlp.get_pipe("kw_textcat")
        assert classifier.shim.network.bias.device.type == device.type
        nlp.update(examples[:4], sgd=make_sparse_adam(learn_rate=0.01, eps=1e-4))
        classifier.evidence = True
        doc = nlp(TEXTS[0])
        results.append((doc.cats, [span.text for span in doc.spans["evidence"]]))
    assert results[1][0] == pytest.approx(results[0][0], abs=1e-4)
    assert results[1][1] == results[0][1] != []


@gpu
def test_outputs_and_gradients_agree_with_the_fused_kernel():
    torch.manual_seed(0)
    vocabulary = Vocabulary(sorted({word for text in TEXTS for word in split_words(text)}))
    network = WordCNN(vocabulary, [9], width=300, filters=300, windows=[3, 4, 5])
    batch, direction = network.encode(["", *TEXTS, " ".join(TEXTS)]), torch.randn(22, 9)
    results = []
    for device in ("cpu", "cuda"):
        logits = network.to(device)(batch)
        results.append((logits, gradients(network, (logits * direction.to(device)).sum())))
    torch.testing.assert_close(*results, atol=1e-3, rtol=0, check_device=False)


@gpu
@pytest.mark.parametrize(("gpu_id", "mixed"), [(-1, "false"), (0, "false"), (0, "true")])
def test_a_model_of_either_device_agrees_on_both(tmp_path, neural_preset, gpu_id, mixed):
    model, options = tmp_path / "model", [f"--gpu-id={gpu_id}", "--training.max_epochs=8"]
    options += ["--components.kw_textcat.model.mixed_precision", mixed]
    kwcls(*TRAIN, *neural_preset, "--output", model, *options)
    assert macro_f1(model, tmp_path) > 0.5
    for device in (-1, 0):
        output = f"--output={tmp_path}/{device}.jsonl"
        kwcls("predict", model, TABLE, "--top=1", "--evidence", f"--gpu-id={device}", output)
    on_cpu, on_gpu = (
        [row["histology_top"][0]["probability"] for row in read_jsonl(tmp_path / f"{device}.jsonl")]
        for device in (-1, 0)
    )
    assert on_gpu == pytest.approx(on_cpu, abs=1e-3)


@gpu
def test_the_project_and_spacy_train_use_it(project):
    output = python("-m", "spacy", "project", "run", "all", ".", "--vars.gpu_id", 0, cwd=project)
    assert "Using GPU: 0" in output
    assert macro_f1(project / "work/synthetic_demo/training/model-best", project) > 0.9
