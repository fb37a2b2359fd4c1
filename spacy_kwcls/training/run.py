"""Running spaCy's training loop on a preset, from a table to a model folder."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from spacy.language import DEFAULT_CONFIG, Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, DIR_MODEL_LAST, train
from spacy.util import load_config

from ..corpus.examples import configured_corpus, reports_of
from ..errors import InputError
from ..io.outputs import check_output, holds_only, replacing
from ..pipeline.textcat import KeywordTextCategorizer
from ..prediction.device import use_device
from ..prediction.loading import is_model, load_predictor
from .corpora import ReportCorpus
from .schedule import calibrated_later

# Newest first. spaCy removes its own two as it starts, so what is resumed from is moved aside.
_CHECKPOINTS = DIR_MODEL_LAST, DIR_MODEL_BEST, "resumed"
_CALIBRATOR = "spacy_kwcls.calibrate.v1"


def train_model(
    config_path: Path, overrides: Mapping[str, Any], output: Path, *, resume: bool, gpu_id: int
) -> None:
    """Train, and put the best checkpoint at `output`.

    Checkpoints go beside `output`, so an earlier model stays until the new one is whole.
    """
    checkpoints = output.resolve().with_name(output.resolve().name + ".partial")
    check_output(checkpoints, [], holds_only(*_CHECKPOINTS))
    with _alone(checkpoints):
        _train(config_path, overrides, output, checkpoints, resume, gpu_id)


@contextmanager
def _alone(checkpoints: Path) -> Iterator[None]:
    """Two runs would share their checkpoints, and one deliver the other's model."""
    path = checkpoints.with_name(f".{checkpoints.name}.lock")
    try:
        held = FileLock(path).acquire(timeout=0)
    except Timeout:
        raise InputError("Another training is writing to that --output. Choose another.") from None
    try:
        with held:
            yield
    finally:
        path.unlink(missing_ok=True)


def _train(
    config_path: Path,
    overrides: Mapping[str, Any],
    output: Path,
    checkpoints: Path,
    resume: bool,
    gpu_id: int,
) -> None:
    use_device(gpu_id)
    if resume:
        overrides = {**overrides, "paths.start_from": str(_last_saved(checkpoints, output))}
    _check_names(load_config(config_path), overrides)
    nlp = init_nlp(load_config(config_path, overrides=dict(overrides)), use_gpu=gpu_id)
    logger = nlp.config["training"]["logger"]
    if logger["@loggers"] == "spacy_kwcls.ConsoleLogger.v1":  # The command prints the thresholds.
        logger["@loggers"] = "spacy.ConsoleLogger.v2"
    checkpoints.mkdir(parents=True, exist_ok=True)
    if (nlp.config["training"]["before_to_disk"] or {}).get("@callbacks") == _CALIBRATOR:
        calibrated_later.add(nlp)
    train(nlp, checkpoints, use_gpu=gpu_id, stdout=sys.stderr, stderr=sys.stderr)
    _learn_from_dev(nlp, checkpoints / DIR_MODEL_BEST)
    with replacing(output) as draft:
        (checkpoints / DIR_MODEL_BEST).rename(draft)
    shutil.rmtree(checkpoints)


def _learn_from_dev(nlp: Language, best: Path) -> None:
    """Calibrate. A dev set that we split off is the user's training data, and may teach n-grams."""
    train_corpus, dev_corpus = (configured_corpus(nlp, part) for part in ("train", "dev"))
    split_off = isinstance(dev_corpus, ReportCorpus) and dev_corpus.source.dev is None
    for name, pipe in nlp.pipeline:
        if isinstance(pipe, KeywordTextCategorizer):
            calibrates = nlp in calibrated_later and pipe.needs_calibration
            pipe.from_disk(best / name)
            if calibrates:
                pipe.calibrate(dev_corpus(nlp))
            if split_off and pipe.learns_from_dev:
                pipe.refit_ngrams(reports_of(train_corpus(nlp)), reports_of(dev_corpus(nlp)))
            pipe.to_disk(best / name)


def _check_names(config: Mapping[str, Any], overrides: Iterable[str]) -> None:
    """spaCy checks the arguments of functions, but takes a misspelt plain setting in silence."""
    for name in overrides:
        section, _, key = name.partition(".")
        known = {*config.get(section, ()), *DEFAULT_CONFIG.get(section, ())}
        if "." not in key and key not in known and not any(k.startswith("@") for k in known):
            raise InputError(f"The config has no setting --{name}. See `kwcls init-config`.")


def _last_saved(checkpoints: Path, output: Path) -> Path:
    for folder in filter(is_model, [*(checkpoints / name for name in _CHECKPOINTS), output]):
        try:
            load_predictor(folder)
        except InputError:
            continue  # The run was killed while it wrote this one.
        if folder.name not in (DIR_MODEL_LAST, DIR_MODEL_BEST) or folder == output:
            return folder
        shutil.rmtree(aside := checkpoints / _CHECKPOINTS[-1], ignore_errors=True)
        return folder.rename(aside)
    raise InputError(f"--resume found no saved weights in {checkpoints} or {output}.")
