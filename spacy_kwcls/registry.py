"""The names that configs use.

spaCy imports this module whenever any pipeline is made, so each function imports its own code.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model, Optimizer


@Language.factory(
    "kw_textcat",
    assigns=["doc.cats", "doc._.kwcls"],
    default_config={
        "model": {"@architectures": "spacy_kwcls.WordCNN.v1"},
        "keywords_per_document": 5,
        "alpha": 1.0,
        "keyword_classes": 128,
        "class_weights": None,
        "swaps": 0,
        "target_accuracy": None,
    },
    default_score_weights={"cats_micro_f": 0.5, "cats_macro_f": 0.5, "cats_likelihood": 0.0},
)
def make_kw_textcat(
    nlp: Language,
    name: str,
    model: Model,
    keywords_per_document: int,
    alpha: float,
    keyword_classes: int,
    class_weights: float | None,
    swaps: int,
    target_accuracy: float | None,
) -> Any:
    from .pipeline.privacy import save_without_seen_words
    from .pipeline.step import KeywordStep
    from .pipeline.textcat import KeywordTextCategorizer

    save_without_seen_words(nlp)
    step = KeywordStep(keywords_per_document, alpha, keyword_classes, class_weights, swaps)
    return KeywordTextCategorizer(
        nlp.vocab, model, name, step=step, target_accuracy=target_accuracy
    )


@Language.factory(
    "kw_clause_svm",
    assigns=["doc.cats", "doc.spans", "doc._.kwcls"],
    default_config={
        "term_set": "rich",
        "weighting": "tf",
        "factor": "none",
        "log_scale": True,
        "cost": 0.02,
        "balanced": True,
        "caption_weight": 0.3,
        "malignancy_rule": True,
        "recall_target": 0.75,
    },
    default_score_weights={"cats_micro_f": 0.0, "cats_macro_f": 1.0},
)
def make_clause_svm(
    nlp: Language,
    name: str,
    term_set: str,
    weighting: str,
    factor: str,
    log_scale: bool,
    cost: float,
    balanced: bool,
    caption_weight: float,
    malignancy_rule: bool,
    recall_target: float,
) -> Any:
    from .clauses.training import Settings
    from .pipeline.clause_svm import ClauseClassifier
    from .pipeline.privacy import save_without_seen_words

    save_without_seen_words(nlp)
    settings = Settings(
        term_set=term_set,
        weighting=weighting,
        factor=factor,
        log_scale=log_scale,
        cost=cost,
        balanced=balanced,
        caption_weight=caption_weight,
        malignancy_rule=malignancy_rule,
        recall_target=recall_target,
    )
    return ClauseClassifier(name, settings)


@registry.architectures("spacy_kwcls.WordCNN.v1")
def make_word_cnn(
    width: int = 300,
    filters: int = 300,
    windows: list[int] = [3, 4, 5],  # noqa: B006
    word2vec_epochs: int = 5,
    skip_gram: bool = False,
    word_dropout: float = 0.0,
    mixed_precision: bool = False,
) -> Model:
    from .models.cnn_shim import CNNShim, Settings
    from .models.wrapper import thinc_model

    settings = Settings(
        width, filters, tuple(windows), word2vec_epochs, skip_gram, word_dropout, mixed_precision
    )
    return thinc_model("word_cnn", CNNShim(settings))


@registry.architectures("spacy_kwcls.Transformer.v1")
def make_transformer(
    name: str,
    features: int = 768,
    window: int = 192,
    stride: int = 160,
    pieces_at_once: int = 4096,
    mixed_precision: bool = False,
) -> Model:
    from .models.transformer_shim import Settings, TransformerShim
    from .models.wrapper import thinc_model

    settings = Settings(name, features, window, stride, pieces_at_once, mixed_precision)
    return thinc_model("windowed_transformer", TransformerShim(settings))


@registry.tokenizers("spacy_kwcls.WordTokenizer.v1")
def make_tokenizer() -> Callable[[Language], Any]:
    from .pipeline.tokenizer import create_tokenizer

    return create_tokenizer


@registry.readers("spacy_kwcls.Reports.v1")
def make_corpora(
    train: Path | None,
    dev: Path | None = None,
    labels: list[str] | str = [],  # noqa: B006
    text: list[str] | str = "text",
    group: str | None = None,
    dev_share: float = 0.15,
    seed: int = 0,
) -> dict[str, Callable]:
    from .corpus.reports import Columns
    from .pipeline.corpora import ReportCorpus, Source

    columns = Columns(labels=_names(labels), text=_names(text), group=group or None)
    source = Source(_path(train), _path(dev), columns, dev_share, seed)
    return {part: ReportCorpus(source, part) for part in ("train", "dev")}


@registry.optimizers("spacy_kwcls.SparseAdam.v1")
def make_sparse_adam(
    learn_rate: float = 0.001,
    embedding_rate: float = 1.0,
    decay_share: float = 0.0,
    total_steps: int = 0,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
    encoder_rate: float = 1.0,
    warmup_share: float = 0.0,
) -> Optimizer:
    from .models.adam import SparseAdam, hold_then_fall

    schedule = hold_then_fall(learn_rate, total_steps, decay_share, warmup_share)
    rates = {"embeddings": embedding_rate, "encoder": encoder_rate}
    return SparseAdam(schedule, beta1=beta1, beta2=beta2, eps=eps, rates=rates)


@registry.callbacks("spacy_kwcls.plan_epochs.v1")
def make_planner(
    patience_epochs: int = 0, min_epoch_steps: int = 0
) -> Callable[[Language], Language]:
    from .pipeline.schedule import plan_epochs

    return lambda nlp: plan_epochs(nlp, patience_epochs, min_epoch_steps)


@registry.callbacks("spacy_kwcls.calibrate.v1")
def make_calibrator() -> Callable[[Language], Language]:
    from .pipeline.calibration import calibrate_before_saving

    return calibrate_before_saving


@registry.misc("spacy_kwcls.checkpoints.v1")
def make_checkpoints(every: int, last_step: int, each_epoch: bool) -> int:
    """`each_epoch` tells the planner, should this config be used again, to count `every` anew."""
    from .pipeline.schedule import Checkpoints

    return Checkpoints(every, last_step)


def _names(value: list[str] | str) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(dict.fromkeys(value))


def _path(value: Path | str | None) -> Path | None:
    return Path(value) if value else None
