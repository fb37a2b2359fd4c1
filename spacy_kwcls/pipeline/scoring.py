"""The scores that `spacy train` and `spacy evaluate` show."""

import math
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..classifier.task import Task
from ..corpus.examples import labels_of
from ..corpus.reports import cat_name
from ..corpus.scores import f1_scores
from ..errors import InputError


def score_tasks(
    examples: Iterable[Example], tasks: list[Task], probability: Callable[[Doc, str], float | None]
) -> dict[str, Any]:
    """Means over the tasks. `cats_likelihood` is `exp(-loss)`, since spaCy maximises scores."""
    names = [task.name for task in tasks]
    pairs = [(eg.predicted, labels_of(eg, names)) for eg in examples]
    results, losses, per_class = [], [], {}
    for task in tasks:
        known = [(doc, task.standard(gold[task.name])) for doc, gold in pairs if task.name in gold]
        known = [(doc, label) for doc, label in known if label]
        if not known:
            continue
        guesses = [doc._.kwcls[task.name]["label"] or None for doc, _ in known]
        results.append(f1_scores([label for _, label in known], guesses))
        for label, scores in results[-1]["classes"].items():
            per_class[cat_name(task.name, label, len(tasks))] = scores
        truths = (probability(doc, cat_name(task.name, label, len(tasks))) for doc, label in known)
        losses.append(fmean([-math.log(max(p, 1e-30)) for p in truths if p is not None] or [0]))
    if not results:
        return {"cats_score": None}
    if math.isnan(fmean(losses)):
        raise InputError("Training has diverged. Lower --training.optimizer.learn_rate.")
    macro = fmean(result["macro_f1"] for result in results)
    return {
        "cats_score": macro,
        "cats_score_desc": "macro F",
        "cats_micro_f": fmean(result["micro_f1"] for result in results),
        "cats_macro_f": macro,
        "cats_loss": fmean(losses),
        "cats_likelihood": math.exp(-fmean(losses)),
        "cats_f_per_type": per_class,
    }
