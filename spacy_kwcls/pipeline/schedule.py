"""Fits spaCy's training loop, which counts in steps, to the size of the corpus."""

from spacy.language import Language
from spacy.util import registry

from ..errors import InputError
from .corpora import ReportCorpus, configured_corpus

MIN_BATCH = 8


class Checkpoints(int):
    """An `eval_frequency` that also evaluates the last step.

    The loop evaluates where `step % eval_frequency` is 0, counts from step 0, and has no hook at
    its end. With a plain number, the steps after the last multiple would never reach `model-best`.
    """

    last_step: int

    def __new__(cls, every: int, last_step: int = -1) -> "Checkpoints":
        self = super().__new__(cls, every)
        self.last_step = last_step
        return self

    def __rmod__(self, step: int) -> int:
        return 0 if step in (0, self.last_step) else (step + 1) % int(self)


def plan_epochs(nlp: Language, patience_epochs: int, min_epoch_steps: int) -> Language:
    """Fill in the `[training]` settings that depend on the number of steps in an epoch."""
    training = nlp.config["training"]
    settings = nlp.config.interpolate()["training"]
    corpus = configured_corpus(nlp, "train")
    if isinstance(corpus, ReportCorpus):
        if corpus.source.train is None:
            return nlp  # Initialised from Python, for a loop of the caller's own.
        if settings["max_epochs"] == -1:
            training["max_epochs"] = 0  # This corpus streams anyway, and this way is shuffled.
    if min_epoch_steps and isinstance(size := settings["batcher"].get("size"), int):
        # A small corpus needs smaller batches to take enough steps.
        size = min(size, max(sum(1 for _ in corpus(nlp)) // min_epoch_steps, MIN_BATCH))
        training["batcher"]["size"] = settings["batcher"]["size"] = size
    batcher = registry.resolve({"batcher": settings["batcher"]})["batcher"]
    epoch = sum(1 for _ in batcher(corpus(nlp)))
    if not epoch:
        raise InputError("The batcher gives no batch. Its size must be at least 1.")
    limits = [settings["max_steps"] + 1] * (settings["max_steps"] > 0)
    limits += [settings["max_epochs"] * epoch] * (settings["max_epochs"] > 0)
    total = min(limits, default=0)
    every = settings["eval_frequency"]
    if isinstance(every, dict):  # Planned before, perhaps for another corpus.
        every = 0 if every["each_epoch"] else every["every"]
    training["eval_frequency"] = {
        "@misc": "spacy_kwcls.checkpoints.v1",
        "each_epoch": not every,
        "every": every or epoch,
        "last_step": total - 1,
    }
    if patience_epochs:
        training["patience"] = patience_epochs * epoch
    if "total_steps" in training["optimizer"]:
        training["optimizer"]["total_steps"] = total
    return nlp
