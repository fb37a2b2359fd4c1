"""Opening a saved or built-in pipeline, for the command line and Spark."""

import json
from configparser import ConfigParser, Error
from pathlib import Path
from typing import Any

from ..classifier.base import Classifier
from ..classifier.trained import TrainedClassifier
from ..classifier.untrained import BuiltinCoder
from ..clauses.classifiers import BuiltinFinder
from ..errors import InputError, is_full_disk, is_out_of_memory
from ..io.outputs import holds_only
from ..io.saved import HEADER
from ..networks.cnn.fixed import SavedCNN
from .device import CPU, use_device
from .predictor import Predictor

_VOCAB_FILES = {"key2row", "lookups.bin", "strings.json", "vectors", "vectors.cfg"}
# The component of each built-in model.
BUILTIN = {"builtin:pathology": "kw_tumors", "builtin:radiology": "kw_casefinder"}
_TOKENIZER = "spacy_kwcls.WordTokenizer.v1"


def is_builtin(model: Path) -> bool:
    return str(model).lower().startswith("builtin:")


def is_model(folder: Path) -> bool:
    """Whether `folder` is one of our models, with nothing else in it."""
    try:
        ours = {
            header.parent: {HEADER, *json.loads(header.read_bytes())["crc32"]}
            for header in folder.glob(f"*/{HEADER}")
        }
        components = json.loads((folder / "meta.json").read_bytes())["components"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return (
        bool(ours)
        and holds_only("config.cfg", "meta.json", "tokenizer", "vocab", *components)(folder)
        and all(
            file.relative_to(part).as_posix() in names
            for part, names in (ours | {folder / "vocab": _VOCAB_FILES}).items()
            for file in part.rglob("*")
            if file.is_file()
        )
    )


def load_predictor(
    folder: Path,
    gpu_id: int = CPU,
    terms: Path | None = None,
    rules: Path | None = None,
    *,
    with_nlp: bool = False,
) -> Predictor:
    """`folder` may also name a built-in model, which alone takes `terms` and `rules`.

    spaCy and PyTorch take a second to import, so they are left out where the model can do without,
    unless the predictor is wanted `with_nlp`.
    """
    if is_builtin(folder):
        return _load_builtin(str(folder).lower(), gpu_id, terms, rules, with_nlp)
    if terms or rules:
        raise InputError(f"--terms and --rules are for a built-in model. {folder} has its own.")
    if not (folder / "config.cfg").is_file():
        best = folder / "model-best"
        advice = f"Did you mean {best}?" if best.is_dir() else "Make one with `kwcls train`."
        raise InputError(f"{folder} is not a model folder. {advice}")
    use_device(gpu_id)
    try:
        if gpu_id == CPU and not with_nlp and (alone := _without_spacy(folder)):
            predictor = Predictor(None, [own.from_disk(folder / own.name) for own in alone])
        else:
            import spacy

            predictor = Predictor(spacy.load(folder))
    except Exception as error:  # spaCy's own files have no checks, and fail in any way.
        if isinstance(error, InputError) or is_out_of_memory(error) or is_full_disk(error):
            raise
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"{folder} is damaged, or needs another package: {reason}") from None
    if not predictor.tasks:
        raise InputError(f"{folder} has no trained component of spacy-kwcls.")
    return predictor


def _without_spacy(folder: Path) -> list[Classifier]:
    """Its classifiers, still to be read; or none, if any part of the pipeline may need spaCy."""
    config, classifiers = ConfigParser(interpolation=None), list[Classifier]()
    try:
        config.read(folder / "config.cfg", "utf-8")
        nlp = {key: json.loads(value) for key, value in config["nlp"].items()}
        hooks = (name for name in [*config, *filter(nlp.get, nlp)] if name.endswith("_creation"))
        if (
            nlp["disabled"]
            or any(hooks)
            or _TOKENIZER not in config["nlp.tokenizer"]["@tokenizers"]
        ):
            return []
        for name in nlp["pipeline"]:
            factory, model = (
                json.loads(config[f"components.{name}"]["factory"]),
                f"components.{name}.model",
            )
            if factory == "kw_tumors":
                classifiers.append(BuiltinCoder(name))
            elif factory == "kw_casefinder":
                classifiers.append(BuiltinFinder(name))
            elif factory == "kw_textcat" and "kwcls.WordCNN.v1" in config[model]["@architectures"]:
                classifiers.append(TrainedClassifier(name, SavedCNN()))
            else:
                return []
    except (Error, KeyError, ValueError):
        return []  # spaCy says what is wrong.
    return classifiers


def _load_builtin(
    name: str, gpu_id: int, terms: Path | None, rules: Path | None, with_nlp: bool
) -> Predictor:
    if name not in BUILTIN:
        raise InputError(f"There is no model {name}. The built-in ones: {', '.join(BUILTIN)}.")
    if gpu_id != CPU:
        raise InputError(f"{name} runs on the CPU. Leave out --gpu-id.")
    if rules and BUILTIN[name] != "kw_tumors":
        raise InputError(f"{name} codes no tumours. Leave out --rules.")
    if not with_nlp:
        own = BUILTIN[name]
        alone = BuiltinCoder(own, terms, rules) if own == "kw_tumors" else BuiltinFinder(own, terms)
        return Predictor(None, [alone])
    import spacy

    nlp = spacy.blank("en", config={"nlp": {"tokenizer": {"@tokenizers": _TOKENIZER}}})
    # Not through the config, which would save this machine's paths and expand a `$` in them.
    component: Any = nlp.add_pipe(BUILTIN[name])
    component.terms, component.rules = terms, rules
    return Predictor(nlp)
