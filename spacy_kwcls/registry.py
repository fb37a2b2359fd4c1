"""The names that configs use.

spaCy imports this module whenever any pipeline is made, so each function imports its own code.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model, Optimizer


@Language.factory(
    "kw_textcat",
    assigns=["doc.cats", "doc._.kwcls"],
    default_config={
        "model": {
            "@architectures": "spacy_kwcls.WordCNN.v1",
            "windows": [1, 2, 4],
            "word2vec_epochs": 15,
            "skip_gram": True,
            "word_dropout": 0.12,
        },
        "keywords_per_document": 2,
        "alpha": 1.0,
        "keyword_classes": 128,
        "class_weights": None,
        "swaps": 12,
        "target_accuracy": 0.97,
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
    """A report classifier that also trains on each class's keywords.

    With no config, it is the `default` preset's model.

    model: The network, `spacy_kwcls.WordCNN.v1` or `spacy_kwcls.Transformer.v1`.
    keywords_per_document: How many of a class's keywords are joined into one training document.
    alpha: The weight of those documents' loss, against 1 for that of the reports.
    keyword_classes: How many classes of each task get such a document in a step.
    class_weights: mu, to weigh a class of n reports in N by `max(1, ln(mu * N / n))`; or None.
    swaps: How many reports in a step take the name and label of another histology of their site.
    target_accuracy: The share of accepted codes that must be right. With None, none is accepted.

    `KeywordTextCategorizer.initialize` has the settings for keywords.

    >>> classifier = nlp.add_pipe("kw_textcat", config={"target_accuracy": 0.98})
    >>> optimizer = nlp.initialize(lambda: examples, sgd=classifier.create_optimizer())
    >>> for batch in batches:
    ...     nlp.update(batch, drop=0.5, sgd=optimizer)
    >>> classifier.calibrate(dev_examples)
    """
    from .classifier.step import KeywordStep
    from .pipeline.privacy import save_without_seen_words
    from .pipeline.textcat import KeywordTextCategorizer

    save_without_seen_words(nlp)
    step = KeywordStep(keywords_per_document, alpha, keyword_classes, class_weights, swaps)
    return KeywordTextCategorizer(nlp.vocab, model, name, step, target_accuracy)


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
    """A linear support vector machine (SVM) that marks the clauses that reveal cancer.

    term_set: "paper" for concepts and words. "rich" adds word beginnings, kinds and hedges.
    weighting: The term weight: "tf", "idf", "or", "rf", "brf" or "prob".
    factor: How captions scale a term: "none", "frequency" or "pagerank".
    log_scale: Whether the captions' scores are scaled to at most 1.
    cost: The SVM's C.
    balanced: Whether both classes weigh the same in training.
    caption_weight: What captions weigh as weak examples, as a share of the labelled clauses.
    malignancy_rule: Whether it builds on the rules of `kw_casefinder`, which may overrule it.
    recall_target: The least share of cancer clauses that the threshold must find.

    `ClauseClassifier.initialize` has the settings for terminology and captions.

    >>> nlp.add_pipe("kw_clause_svm", config={"recall_target": 0.9})
    >>> nlp.initialize(lambda: examples)
    >>> [span.label_ for span in nlp("No ascites. Hepatic metastases.").spans["clauses"]]
    """
    from .clauses.training import ClauseSettings
    from .pipeline.clause_svm import ClauseClassifier
    from .pipeline.privacy import save_without_seen_words

    save_without_seen_words(nlp)
    weights = term_set, weighting, factor, log_scale
    settings = ClauseSettings(
        *weights, cost, balanced, caption_weight, malignancy_rule, recall_target
    )
    return ClauseClassifier(name, settings)


@Language.factory(
    "kw_tumors",
    assigns=["doc.cats", "doc._.kwcls", "doc._.record"],
    default_config={"terms": None, "rules": None},
    default_score_weights={"cats_micro_f": 0.5, "cats_macro_f": 0.5},
)
def make_kw_tumors(nlp: Language, name: str, terms: str | None, rules: str | None) -> Any:
    """Screens pathology reports and codes their tumours into ICD-O-3. It needs no training.

    terms: A folder from `kwcls terms`, for rarer names and the impossible combinations.
    rules: A table of what is reportable, in place of the United States' rules.

    >>> nlp.add_pipe("kw_tumors")
    >>> nlp("Lung, right upper lobe, biopsy: small cell carcinoma.")._.record["tumors"]
    """
    from .pipeline.privacy import save_without_seen_words
    from .pipeline.tumors import TumorCoder

    save_without_seen_words(nlp)
    return TumorCoder(name, _path(terms), _path(rules))


@Language.factory(
    "kw_casefinder",
    assigns=["doc.cats", "doc.spans", "doc._.kwcls"],
    default_config={"terms": None},
    default_score_weights={"cats_micro_f": 0.0, "cats_macro_f": 1.0},
)
def make_kw_casefinder(nlp: Language, name: str, terms: str | None) -> Any:
    """Marks the clauses of a radiology report that reveal cancer. It needs no training.

    terms: A folder from `kwcls terms`, for rarer names of cancers.

    >>> nlp.add_pipe("kw_casefinder")
    >>> nlp("No free fluid, liver metastases are again seen.")._.kwcls["label"]["disease"]
    """
    from .pipeline.casefinder import RuleCaseFinder
    from .pipeline.privacy import save_without_seen_words

    save_without_seen_words(nlp)
    return RuleCaseFinder(name, _path(terms))


@Language.factory("kw_findings", assigns=["doc.spans"])
def make_kw_findings(nlp: Language, name: str) -> Any:
    """Finds a report's sections, specimens, clauses and concepts, and what it asserts of each.

    Entities that an earlier component put in `doc.ents` are concepts too.

    >>> nlp.add_pipe("kw_findings")
    >>> [span._.assertion for span in nlp("Negative for carcinoma.").spans["concepts"]]
    """
    from .pipeline.findings import FindingsReader
    from .pipeline.privacy import save_without_seen_words

    save_without_seen_words(nlp)
    return FindingsReader()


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
    """The word CNN. These are the published settings. It also works in spaCy's own `textcat`.

    width: The size of a word's embedding.
    filters, windows: That many filters look at each of these numbers of words.
    word2vec_epochs, skip_gram: How Word2Vec starts the embeddings. With 0 epochs they are random.
    word_dropout: The share of words that are hidden in training.
    mixed_precision: Whether it trains in bfloat16 on a GPU.

    >>> nlp.add_pipe("textcat", config={"model": {"@architectures": "spacy_kwcls.WordCNN.v1"}})
    """
    from .networks.cnn.shim import CNNSettings, CNNShim
    from .networks.wrapper import thinc_model

    settings = CNNSettings(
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
    """A pretrained encoder that reads a report of any length in overlapping windows.

    name: A Hugging Face name, or a folder.
    features: How many features keep their greatest value over the report.
    window, stride: The word pieces in a window, and between the starts of two.
    pieces_at_once: How many pieces' activations are held, which bounds the memory.
    mixed_precision: Whether it trains in bfloat16.

    >>> model = {"@architectures": "spacy_kwcls.Transformer.v1", "name": "my-encoder"}
    >>> nlp.add_pipe("kw_textcat", config={"model": model})
    """
    from .networks.transformer.network import EncoderSettings
    from .networks.transformer.shim import TransformerShim
    from .networks.wrapper import thinc_model

    settings = EncoderSettings(name, features, window, stride, pieces_at_once, mixed_precision)
    return thinc_model("windowed_transformer", TransformerShim(settings))


@registry.tokenizers("spacy_kwcls.WordTokenizer.v1")
def make_tokenizer() -> Callable[[Language], Any]:
    """A quick tokenizer that splits between letters or digits and anything else.

    >>> tokenizer = {"@tokenizers": "spacy_kwcls.WordTokenizer.v1"}
    >>> nlp = spacy.blank("en", config={"nlp": {"tokenizer": tokenizer}})
    """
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
    encoding: str | None = None,
    label_table: Path | None = None,
) -> dict[str, Callable]:
    """The `train` and `dev` corpora, from tables or `.spacy` files, with their text on disk.

    labels, text, group: A table's columns: one for each task, the text, and the patient.
    dev_share, seed: What is split off from `train` where there is no `dev`.
    encoding: That of a text file, if it is not detected rightly.
    label_table: Has the labels, by accession or id, of reports that come as HL7, PDF or text files.

    $ spacy train default.cfg --paths.train reports.csv --corpora.labels histology
    """
    from .corpus.reports import Columns
    from .training.corpora import ReportCorpus, Source

    columns = Columns(
        labels=_names(labels),
        text=_names(text),
        group=group or None,
        encoding=encoding,
        label_table=_path(label_table),
    )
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
    """Adam that updates only the embedding rows in use.

    embedding_rate, encoder_rate: The rates of those parts, as multiples of `learn_rate`.
    warmup_share, decay_share: The shares of `total_steps` in which the rate rises, and falls to 0.
    total_steps: Filled in by `spacy_kwcls.plan_epochs.v1`. With 0 the rate is constant.

    $ spacy train default.cfg --training.optimizer.learn_rate 0.001
    """
    from .networks.adam import SparseAdam, hold_then_fall

    schedule = hold_then_fall(learn_rate, total_steps, decay_share, warmup_share)
    rates = {"embeddings": embedding_rate, "encoder": encoder_rate}
    return SparseAdam(schedule, beta1=beta1, beta2=beta2, eps=eps, rates=rates)


@registry.callbacks("spacy_kwcls.plan_epochs.v1")
def make_planner(
    patience_epochs: int = 0, min_epoch_steps: int = 0
) -> Callable[[Language], Language]:
    """For `[initialize.after_init]`: turns settings in epochs into the steps that spaCy counts.

    patience_epochs: Stop after this many epochs with no better score, or never with 0.
    min_epoch_steps: Shrink the batches of a small corpus until an epoch has this many.
    """
    from .training.schedule import plan_epochs

    return lambda nlp: plan_epochs(nlp, patience_epochs, min_epoch_steps)


@registry.callbacks("spacy_kwcls.calibrate.v1")
def make_calibrator() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`: fits the joining weights and thresholds on the dev set."""
    from .training.schedule import prepare_checkpoint

    return prepare_checkpoint


@registry.callbacks("spacy_kwcls.show_messages.v1")
def make_messages() -> Callable[[Language], None]:
    """For `[initialize.before_init]`: prints the classes, and where their keywords come from."""
    from .training.messages import show_messages

    return show_messages


@registry.loggers("spacy_kwcls.ConsoleLogger.v1")
def make_logger(progress_bar: bool = False) -> Callable:
    """spaCy's console logger, which ends with the thresholds of the best model."""
    from .training.messages import log_with_thresholds

    return partial(log_with_thresholds, progress_bar)


@registry.misc("spacy_kwcls.checkpoints.v1")
def make_checkpoints(every: int, last_step: int, each_epoch: bool) -> int:
    """The `eval_frequency` that the configs of models in format 1 hold."""
    return 0 if each_epoch else every


def _names(value: list[str] | str) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(dict.fromkeys(value))


def _path(value: Path | str | None) -> Path | None:
    return Path(value) if value else None
