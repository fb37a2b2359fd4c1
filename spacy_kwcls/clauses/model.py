"""A fitted clause classifier, on strings."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import safetensors.numpy
from spacy.util import minibatch

from ..classifier.decisions import MAX_SPANS, Decisions, Details, decision, evidence_span
from ..classifier.preparation import NO_WORDS
from ..classifier.task import Task
from ..corpus.reports import Report
from ..corpus.scores import f1_scores
from ..corpus.splits import clusters_of
from ..corpus.store import Texts
from ..errors import InputError
from ..extras import require_extra
from ..io.outputs import Files
from ..io.saved import as_json
from ..reading.entities import MentionModel, link_to_umls
from ..reading.reader import Mention, Reader
from ..reading.units import Clause, read_clauses
from ..terms.linking import scispacy_speller
from ..terms.records import Concept
from .explaining import unit_credit
from .svm import Rows, Scorer, fit_scorer
from .training import ClauseSettings

logger = logging.getLogger(__name__)

_MENTIONS = "mention_model/"


@dataclass
class ClauseModel:
    """Reads a text into clauses, and scores each for the `positive` class of its task."""

    settings: ClauseSettings
    task: Task
    positive: str
    reader: Reader
    mention_model: MentionModel | None
    umls_linker: bool
    scorer: Scorer = field(init=False)
    cross_validated: dict[str, Any] = field(init=False)

    @property
    def negative(self) -> str:
        return next(label for label in self.task.labels if label != self.positive)

    def fit(
        self, reports: Sequence[Report], captions: Sequence[str], allowed: set[str], seed: int
    ) -> None:
        """Only `allowed` words become terms."""
        settings, term_lists, rulings = self.settings, [], []
        for clauses in self.read_all(Texts(reports)):
            term_lists.append(settings.terms(clauses, allowed))
            rulings.append(settings.ruling(clauses))
        if not any(term_lists):
            raise InputError(NO_WORDS)
        gold = [self.task.standard(report.labels[self.task.name]) for report in reports]
        self.scorer, flags = fit_scorer(
            settings.recipe(list(self.read_all(captions)), seed),
            Rows(term_lists, np.array(gold) == self.positive),
            np.array(rulings),
            clusters_of(reports),
            settings.recall_target,
        )
        guesses = np.where(flags, self.positive, self.negative).tolist()
        self.cross_validated = f1_scores(gold, guesses)
        found = self.cross_validated["classes"][self.positive]
        logger.log(
            logging.INFO if found["r"] >= settings.recall_target else logging.WARNING,
            "At threshold %.2f, cross-validation gives recall %.2f (target %.2f), precision %.2f.",
            *(self.scorer.threshold, found["r"], settings.recall_target, found["p"]),
        )

    def read_all(
        self, texts: Iterable[str], entities: Sequence[Mention] = ()
    ) -> Iterator[list[Clause]]:
        """Each text's clauses. `entities` are mentions that are known of a single text."""
        for batch in minibatch(texts, 256):
            mentions = [self._mentions(text, entities) for text in batch]
            yield from read_clauses(self.reader, batch, mentions)

    def _mentions(self, text: str, mentions: Sequence[Mention]) -> Sequence[Mention]:
        if self.mention_model:
            mentions = [*mentions, *self.mention_model(text)]
        if self.umls_linker:
            units = (unit for c in next(read_clauses(self.reader, [text])) for unit in c.units)
            own = (Mention(unit.start, unit.end) for unit in units if unit.concept)
            mentions = link_to_umls(text, mentions or list(own))
        return mentions

    def probability(self, clause: Clause) -> float:
        return self.scorer.probability(
            self.settings.terms([clause]), self.settings.ruling([clause])
        )

    def label(self, probability: float) -> str:
        return self.positive if probability >= self.scorer.threshold else self.negative

    def decide(
        self, text: str, clauses: list[Clause], scores: list[float], details: Details
    ) -> Decisions:
        """A report is as likely cancer as its most cancer-like clause."""
        best, threshold = max(scores, default=0.0), self.scorer.threshold
        made = decision(self.label(best), best if best >= threshold else 1 - best)
        deciding = [
            (c, s) for c, s in zip(clauses, scores, strict=True) if s >= min(best, threshold)
        ]
        if details.columns:
            made["clauses"] = [
                {"start": start, "end": end, "text": text[start:end], "score": score}
                for (start, end, *_), score in deciding
                if score >= threshold
            ]
        if details.evidence:
            own = [clause for clause, _ in deciding]
            credit = unit_credit(own, self.settings, self.scorer, best >= threshold)
            total = sum(weight for weight, _ in credit)
            made["evidence"] = [
                evidence_span(text, u.start, u.end, w / total) for w, u in credit[:MAX_SPANS]
            ]
        return Decisions({self.task.name: made})

    def to_files(self) -> tuple[dict[str, Any], Files]:
        weights = np.array(list(self.scorer.weights.values()))
        files = {
            "tasks/0.json": as_json(self.task.to_json()),
            "concepts.json": as_json(self.reader.names),
            "cues.json": as_json(self.reader.cues),
            "terms.json": as_json(list(self.scorer.weights)),
            "svm.safetensors": safetensors.numpy.save({"weights": weights}),
        }
        if self.mention_model:
            files |= {_MENTIONS + name: data for name, data in self.mention_model.files.items()}
        header = {
            "positive": self.positive,
            "negative": self.negative,
            "bias": self.scorer.bias,
            "threshold": self.scorer.threshold,
            "cross_validated": self.cross_validated,
            "mend_spelling": self.reader.lexis.mend is not None,
            "umls_linker": self.umls_linker,
        }
        return header, files

    @classmethod
    def from_files(cls, settings: ClauseSettings, header: Mapping[str, Any], files: Files) -> Self:
        if header["umls_linker"]:
            require_extra("umls", "scispaCy's UMLS linker")
        names = {key: Concept(*entry) for key, entry in json.loads(files["concepts.json"]).items()}
        mend = scispacy_speller(names).mend if header["mend_spelling"] else None
        own = {n.removeprefix(_MENTIONS): files[n] for n in files if n.startswith(_MENTIONS)}
        model = cls(
            settings,
            Task.from_json(json.loads(files["tasks/0.json"])),
            header["positive"],
            Reader(names, json.loads(files["cues.json"]), mend=mend),
            MentionModel(own) if own else None,
            header["umls_linker"],
        )
        weights = safetensors.numpy.load(files["svm.safetensors"])["weights"].tolist()
        by_term = dict(zip(json.loads(files["terms.json"]), weights, strict=True))
        model.scorer = Scorer(by_term, header["bias"], header["threshold"])
        model.cross_validated = header["cross_validated"]
        return model
