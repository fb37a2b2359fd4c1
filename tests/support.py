import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import spacy
import torch
from spacy.training import Example

from spacy_kwcls.cli.main import main

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "assets/demo"
SHARED_DATA = Path(os.environ.get("KWCLS_DATA", ROOT.parent / "shared/data"))
# The presets' network at a size that trains in a second.
SMALL = [
    *("--components.kw_textcat.model.width", "32"),
    *("--components.kw_textcat.model.filters", "40"),
    *("--training.optimizer.learn_rate", "0.01"),
]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TINY_MODEL = {
    "@architectures": "spacy_kwcls.WordCNN.v1",
    "width": 12,
    "filters": 7,
    "word_dropout": 0.0,
}


def small_transformer(encoder):
    return [
        *("--vars.encoder", encoder),
        *("--components.kw_textcat.model.features", "64"),
        *("--training.optimizer.learn_rate", "0.01"),
        *("--training.optimizer.encoder_rate", "1.0"),
    ]


def run(*arguments):
    assert main(list(map(str, arguments))) == 0


def python(*arguments, cwd=ROOT, **options):
    """Runs Python in a process of its own, and returns what it prints."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def demo_rows():
    return read_csv(DEMO / "reports.csv")


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def all_bytes(folder):
    return b"".join(file.read_bytes() for file in sorted(folder.rglob("*")) if file.is_file())


def tiny_pipeline(rows, tasks=("histology",), **config):
    """An initialised English pipeline, and the examples that it was initialised on."""
    nlp = spacy.blank("en")
    nlp.add_pipe("kw_textcat", config={"model": TINY_MODEL, **config})
    examples = []
    for row in rows:
        cats = {f"{task}:{row[task]}": 1.0 for task in tasks if row[task]}
        examples.append(Example.from_dict(nlp.make_doc(row["text"]), {"cats": cats}))
    nlp.config["initialize"]["components"]["kw_textcat"] = {"ngrams": False, "matching": False}
    nlp.initialize(lambda: examples)
    return nlp, examples


def conv1d_logits(network, texts):
    """The network in plain PyTorch, one unpadded text at a time."""
    features = []
    for text in texts:
        rows = torch.from_numpy(network.encode([text]).rows).long()
        vectors = torch.nn.functional.embedding(rows, network.embeddings, padding_idx=0).T
        pooled = [
            torch.nn.functional.conv1d(vectors, bank.transpose(1, 2), bias).relu().max(dim=1).values
            for bank, bias in zip(
                network.filters, network.bias.chunk(len(network.filters)), strict=True
            )
        ]
        features.append(torch.cat(pooled))
    return torch.cat([task(torch.stack(features)) for task in network.tasks], dim=1)


def gradients(network, loss):
    names, parameters = zip(*network.named_parameters(), strict=True)
    found = torch.autograd.grad(loss, parameters)
    return {name: gradient.to_dense() for name, gradient in zip(names, found, strict=True)}
