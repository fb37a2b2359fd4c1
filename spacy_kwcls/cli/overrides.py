"""The options of `kwcls train`, as overrides of a config."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from spacy.util import load_config

from ..errors import InputError
from ..prediction.device import CPU

# Each option's setting, and the component that it needs, if any.
_SETTINGS = {
    "table": ("paths.train", None),
    "dev": ("paths.dev", None),
    "terms": ("paths.terms", None),
    "label": ("corpora.labels", None),
    "text": ("corpora.text", None),
    "group": ("corpora.group", None),
    "encoding": ("corpora.encoding", None),
    "label_table": ("corpora.label_table", None),
    "seed": ("system.seed", None),
    "keywords": ("initialize.components.{}.keywords", "kw_textcat"),
    "class_weights": ("components.{}.class_weights", "kw_textcat"),
    "all_codes": ("initialize.components.{}.all_codes", "kw_textcat"),
    "rules": ("initialize.components.{}.rules", "kw_textcat"),
    "target_accuracy": ("components.{}.target_accuracy", "kw_textcat"),
    "captions": ("paths.captions", "kw_clause_svm"),
    "caption_query": ("initialize.components.{}.caption_query", "kw_clause_svm"),
    "positive": ("initialize.components.{}.positive", "kw_clause_svm"),
    "weighting": ("components.{}.weighting", "kw_clause_svm"),
    "recall_target": ("components.{}.recall_target", "kw_clause_svm"),
}


def config_overrides(args: Namespace, config: Path) -> dict[str, Any]:
    try:
        components = load_config(config).get("components", {})
    except (OSError, ValueError):
        # The parser's message quotes the file, which may be a table of reports.
        raise InputError(
            f"--config {config} is not a spaCy config. `kwcls init-config` writes one."
        ) from None
    names = {settings.get("factory"): name for name, settings in components.items()}
    if args.resume and "kw_textcat" not in names:
        raise InputError(f"--resume does not apply to {config.name}, which trains in one go.")
    if args.gpu_id != CPU and "kw_textcat" not in names:
        raise InputError(f"--gpu-id does not apply to {config.name}, which runs on the CPU.")
    overrides = {}
    for option, (setting, factory) in _SETTINGS.items():
        value = getattr(args, option)
        if value in (None, ""):
            continue
        if factory and factory not in names:
            raise InputError(f"--{option.replace('_', '-')} does not apply to {config.name}.")
        key = setting.format(names.get(factory))
        overrides[key] = str(value) if isinstance(value, Path) else value
    overrides |= {key: _setting(value) for key, value in args.overrides.items()}
    if overrides.get("training.dropout") == 0:
        overrides["training.dropout"] = 0.0  # spaCy takes a whole number for a schedule.
    return overrides


def _setting(value: str) -> Any:
    """A value as `spacy train` reads it: JSON, or else text."""
    try:
        return json.loads(value)
    except ValueError:
        return value
