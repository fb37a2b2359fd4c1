"""Showing what we have to say in a run of `spacy train`."""

import logging
from collections.abc import Callable
from typing import IO, Any

from spacy.language import Language
from spacy.training.loggers import console_logger

from ..classifier.task import threshold_summary
from ..prediction.predictor import Predictor


def show_messages(_: Language) -> None:
    """Print our log, unless the program has set up logging of its own."""
    logger = logging.getLogger("spacy_kwcls")
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)


def log_with_thresholds(
    progress_bar: bool, nlp: Language, stdout: IO, stderr: IO
) -> tuple[Callable, Callable]:
    """spaCy's table of scores, and after it the thresholds of the best checkpoint."""
    log_row, close = console_logger(progress_bar)(nlp, stdout, stderr)
    lines: list[str] = []

    def log_step(step: dict[str, Any] | None) -> None:
        log_row(step)
        if step and step["score"] == max(step["checkpoints"])[0]:
            lines[:] = threshold_summary(Predictor(nlp).tasks)

    def finish() -> None:
        close()
        stdout.writelines(f"{line}\n" for line in lines)

    return log_step, finish
