"""The training step: the gradient of `L_docs + alpha * L_key`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..icdo.codes import HISTOLOGY, MORPHOLOGY, SITE, SUBSITE
from ..keywords.sampling import class_weights, sample_documents
from ..keywords.swapping import swap_names
from ..regression import log_softmax
from ..text.vocabulary import WordBatch
from .ensemble import Ensemble
from .task import Task, columns_of

Array = np.ndarray


@dataclass
class KeywordStep:
    """Gathers one optimiser step's gradient, from any number of sub-batches.

    Both losses are means, summed over the tasks. The size of the whole batch is known only when
    the step ends, so reports add plain sums, which `finish` divides before it adds the keywords.
    """

    keywords_per_document: int
    alpha: float
    keyword_classes: int
    mu: float | None
    swaps: int

    def __post_init__(self) -> None:
        if min(self.keywords_per_document, self.keyword_classes) < 1 or self.alpha < 0:
            raise InputError(
                "keywords_per_document and keyword_classes must be at least 1, and alpha 0 or more."
            )
        if (mu := self.mu) is not None and mu <= 0:
            raise InputError(f"The class weights' mu must be above 0, as 0.15 is. It is {mu}.")
        self.rng = np.random.default_rng(0)
        self._texts: list[str] = []
        self._gold: list[Array] = []
        self._dropout = 0.0

    def add_reports(
        self, ensemble: Ensemble, texts: Sequence[str], gold: Array, dropout: float
    ) -> float:
        """Returns the mean loss. `gold[i, t]` is text i's class for task t, or -1."""
        weights, batch = np.ones(gold.shape), ensemble.encode(texts)
        if self.mu is not None:
            for t, task in enumerate(ensemble.tasks):
                weights[:, t] = class_weights(task.counts, self.mu)[gold[:, t]]
        self._texts += texts
        self._gold += list(gold)
        self._dropout = dropout
        return self._backpropagate(ensemble, batch, gold, weights) / len(texts)

    def finish(self, ensemble: Ensemble) -> None:
        reports, classes, self._texts, self._gold = self._texts, np.array(self._gold), [], []
        if not reports:
            return
        ensemble.shim.scale_gradient(1 / len(reports))
        texts, gold = self.keyword_documents(ensemble.tasks)
        swapped, swapped_gold = self._swapped_reports(ensemble, reports, classes)
        texts, gold = texts + swapped, np.concatenate([gold, swapped_gold])
        if texts and self.alpha:
            weights = self.alpha / np.maximum((gold >= 0).sum(axis=0), 1) * np.ones(gold.shape)
            self._backpropagate(ensemble, ensemble.encode(texts), gold, weights)

    def keyword_documents(self, tasks: list[Task]) -> tuple[list[str], Array]:
        texts, gold = [], []
        for t, task in enumerate(tasks):
            documents, classes = sample_documents(
                task.phrases[: task.trained],
                classes=self.keyword_classes,
                per_document=self.keywords_per_document,
                rng=self.rng,
            )
            texts += documents
            gold.append(_for_one_task(classes, t, tasks))
        return texts, np.concatenate(gold)

    def _swapped_reports(
        self, ensemble: Ensemble, reports: list[str], gold: Array
    ) -> tuple[list[str], Array]:
        """Histology alone is swapped: a site shows in far more of a report than its name."""
        levels = {task.level: t for t, task in enumerate(ensemble.tasks)}
        site = levels.get(SITE, levels.get(SUBSITE))
        t = levels.get(HISTOLOGY, levels.get(MORPHOLOGY))
        together = ensemble.together.get(f"{site},{t}")
        if not self.swaps or t is None or together is None:
            return [], gold[:0]
        names, own = ensemble.tasks[t].names, (gold[:, t], gold[:, site])
        texts, classes = swap_names(reports, *own, names, together, count=self.swaps, rng=self.rng)
        return texts, _for_one_task(np.array(classes, int), t, ensemble.tasks)

    def _backpropagate(
        self, ensemble: Ensemble, batch: WordBatch, gold: Array, weights: Array
    ) -> float:
        logits, backprop = ensemble.shim.begin_update(batch, self._dropout)
        d_logits, loss = np.zeros_like(logits), 0.0
        for t, columns in enumerate(columns_of(ensemble.tasks)):
            rows = np.flatnonzero(gold[:, t] >= 0)
            truth, weight = (np.arange(len(rows)), gold[rows, t]), weights[rows, t]
            log_probabilities = log_softmax(logits[rows, columns])
            loss -= float((weight * log_probabilities[truth]).sum())
            # The floor keeps subnormal floats, which are very slow, out of the backward pass.
            gradient = np.exp(np.maximum(log_probabilities, -40))
            gradient[truth] -= 1
            d_logits[rows, columns] = gradient * weight[:, None]
        backprop(d_logits)
        return loss


def _for_one_task(classes: Array, t: int, tasks: list[Task]) -> Array:
    """Gold classes by text and task, where the texts have a class in task number `t` alone."""
    return np.where(np.arange(len(tasks)) == t, classes[:, None], -1)
