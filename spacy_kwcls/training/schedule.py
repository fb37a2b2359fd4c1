"""Fits spaCy's training loop, which counts in steps, to the size of the corpus."""

import math
from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from spacy.language import Language
from spacy.util import registry

from ..corpus.examples import configured_corpus
from ..errors import InputError
from ..pipeline.textcat import KeywordTextCategorizer
from .corpora import ReportCorpus

MIN_BATCH = 8

# Each pipeline's `[training]` settings before they were fitted to a corpus.
_as_written: WeakKeyDictionary[Language, dict[str, Any]] = WeakKeyDictionary()
# Those whose caller calibrates the best checkpoint alone.
calibrated_later: WeakSet[Language] = WeakSet()


def plan_epochs(nlp: Language, patience_epochs: int, min_epoch_steps: int) -> Language:
    """Fill in the `[training]` settings that depend on the number of steps in an epoch."""
    training = nlp.config["training"] = deepcopy(
        _as_written.setdefault(nlp, nlp.config["training"])
    )
    settings = nlp.config.interpolate()["training"]
    corpus = configured_corpus(nlp, "train")
    if isinstance(corpus, ReportCorpus) and corpus.source.train is None:
        return nlp  # Initialised from Python, for a loop of the caller's own.
    if min_epoch_steps and isinstance(size := settings["batcher"].get("size"), int):
        # A small corpus needs smaller batches to take enough steps.
        size = min(size, max(sum(1 for _ in corpus(nlp)) // min_epoch_steps, MIN_BATCH))
        training["batcher"]["size"] = settings["batcher"]["size"] = size
    resolved = registry.resolve({name: settings[name] for name in ("batcher", "eval_frequency")})
    epoch = sum(1 for _ in resolved["batcher"](corpus(nlp)))
    if not epoch:
        raise InputError("The batcher gives no batch. Its size must be at least 1.")
    limits = settings["max_steps"], settings["max_epochs"] * epoch
    last = min((limit for limit in limits if limit > 0), default=0)
    every = resolved["eval_frequency"] or epoch
    if last:
        # The loop evaluates at multiples of `eval_frequency` alone, so it must end on one.
        every = last // math.ceil(last / every)
        last -= last % every
    training |= {"eval_frequency": every, "max_steps": last}
    if settings["max_epochs"] > 0 or isinstance(corpus, ReportCorpus):
        training["max_epochs"] = 0  # Our corpus streams anyway, and this way is shuffled.
    if patience_epochs:
        training["patience"] = patience_epochs * epoch
    if "total_steps" in training["optimizer"]:
        training["optimizer"]["total_steps"] = last and last + 1
    return nlp


def prepare_checkpoint(nlp: Language) -> Language:
    """Calibrate on the dev set what has trained since it last was, and restore the config.

    The loop has read its settings by now. A saved config must suit any corpus again.
    """
    for _, pipe in nlp.pipeline if nlp not in calibrated_later else ():
        if isinstance(pipe, KeywordTextCategorizer) and pipe.needs_calibration:
            pipe.calibrate(configured_corpus(nlp, "dev")(nlp))
    nlp.config["training"] = _as_written.pop(nlp, nlp.config["training"])
    return nlp
