"""Other text classifiers, trained as their users would train them."""

import os
import random
import re
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import spacy
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from spacy.pipeline.textcat import single_label_bow_config
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch
from thinc.api import Config

Predictor = Callable[[Sequence[str]], list[str]]

SPACY_EPOCHS = 6
FASTTEXT_EPOCHS = 100


def fit_svm(texts: Sequence[str], labels: Sequence[str], seed: int = 0) -> Predictor:
    svm = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        LinearSVC(class_weight="balanced", random_state=seed),
    ).fit(texts, labels)
    return lambda new: svm.predict(new).tolist()


def fit_fasttext(texts: Sequence[str], labels: Sequence[str]) -> Predictor:
    import fasttext

    def line(text: str) -> str:
        return " ".join(re.findall(r"[^\W_]+", text.lower()))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        rows = zip(texts, labels, strict=True)
        path.write_text("".join(f"__label__{label} {line(text)}\n" for text, label in rows))
        model = fasttext.train_supervised(
            str(path), epoch=FASTTEXT_EPOCHS, lr=1.0, wordNgrams=2, thread=os.cpu_count(), verbose=0
        )
    return lambda new: [
        found[0].removeprefix("__label__") for found in model.predict(list(map(line, new)))[0]
    ]


def fit_textcat(config: dict[str, Any], texts: Sequence[str], labels: Sequence[str]) -> Predictor:
    fix_random_seed(0)
    nlp, classes = spacy.blank("en"), sorted(set(labels))
    nlp.add_pipe("textcat", config=config)
    examples = [
        Example.from_dict(nlp.make_doc(text), {"cats": {c: float(c == label) for c in classes}})
        for text, label in zip(texts, labels, strict=True)
    ]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(SPACY_EPOCHS):
        random.shuffle(examples)
        for batch in minibatch(examples, 8):
            nlp.update(batch, drop=0.1, sgd=optimizer)
    return lambda new: [max(d.cats, key=d.cats.__getitem__) for d in nlp.pipe(new, batch_size=32)]


# Each one's name, and how it is trained.
RIVALS: dict[str, tuple[str, Callable[[Sequence[str], Sequence[str]], Predictor]]] = {
    "textcat": ("spaCy's `textcat`", partial(fit_textcat, {})),
    "bow": (
        "spaCy's `textcat`, bag of words",
        partial(fit_textcat, dict(Config().from_str(single_label_bow_config))),
    ),
    "svm": ("TF-IDF SVM", fit_svm),
    "fasttext": ("fastText", fit_fasttext),
}
