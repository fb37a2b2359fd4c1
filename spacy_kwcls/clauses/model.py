"""A fitted clause classifier, on strings."""

import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import safetensors.numpy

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
from ..reading.units import Clause, Unit, read_clauses
from ..terms.linking import scispacy_speller
from ..terms.records import ANATOMY
from .casefinding import UNRULED, Verdict, judge
from .explaining import unit_credit
from .finder import CaseFinder, Scored, saved_tables
from .signs import signs
from .svm import Rows, Scorer, fit_scorer
from .training import ClauseSettings

logger = logging.getLogger(__name__)

# In log odds. With more, the SVM could flag no wording that the rules do not know.
_LEAST_LIFT = -1.5
_MENTIONS = "mention_model/"


class ClauseModel(CaseFinder):
    """An SVM on a clause's terms, joined to what the built-in rules say of it."""

    concepts_only = False
    scorer: Scorer
    cross_validated: dict[str, Any]

    def __init__(
        self,
        settings: ClauseSettings,
        task: Task,
        positive: str,
        reader: Reader,
        mention_model: MentionModel | None,
        umls_linker: bool,
    ) -> None:
        super().__init__(reader, task, positive)
        self.settings, self.mention_model, self.umls_linker = settings, mention_model, umls_linker

    def fit(
        self, reports: Sequence[Report], captions: Sequence[str], allowed: set[str], seed: int
    ) -> None:
        """Only `allowed` words become terms."""
        settings, term_lists, opinions, texts = self.settings, [], [], Texts(reports)
        for text, clauses in zip(texts, self.read_all(texts), strict=True):
            term_lists.append(settings.terms(clauses, allowed))
            opinions.append(max(map(self._opinion, judge(text, clauses)), default=(UNRULED, 0.0)))
        if not any(term_lists):
            raise InputError(NO_WORDS)
        gold = [self.task.standard(report.labels[self.task.name]) for report in reports]
        rulings, odds = np.array(opinions).T
        self.scorer, flags = fit_scorer(
            settings.recipe(list(self.read_all(captions)), seed),
            Rows(term_lists, np.array(gold) == self.positive),
            rulings,
            clusters_of(reports),
            settings.recall_target,
            odds,
        )
        self.threshold = self.scorer.threshold
        guesses = np.where(flags, self.positive, self.negative).tolist()
        self.cross_validated = f1_scores(gold, guesses)
        found = self.cross_validated["classes"][self.positive]
        logger.log(
            logging.INFO if found["r"] >= settings.recall_target else logging.WARNING,
            "At threshold %.2f, cross-validation gives recall %.2f (target %.2f), precision %.2f.",
            *(self.threshold, found["r"], settings.recall_target, found["p"]),
        )

    def mentions(self, text: str, entities: Sequence[Mention]) -> Sequence[Mention]:
        if self.mention_model:
            entities = [*entities, *self.mention_model(text)]
        if self.umls_linker:
            units = (unit for c in next(read_clauses(self.reader, [text])) for unit in c.units)
            own = (Mention(unit.start, unit.end) for unit in units if unit.concept)
            entities = link_to_umls(text, entities or list(own))
        return entities

    def probability(self, clause: Clause, verdict: Verdict, alone: bool) -> float:
        ruling, odds = self._opinion(verdict)
        # The SVM has learnt from lone clauses. In a report, the rules know more than it does.
        lift = 0 if alone or not self.scorer.rule_weight else max(odds, _LEAST_LIFT)
        return self.scorer.probability(self.settings.terms([clause]), ruling, odds, lift)

    def credit(self, deciding: Sequence[Scored], flagged: bool) -> list[tuple[float, Unit]]:
        return unit_credit(deciding, self.settings, self.scorer, flagged)

    def to_files(self) -> tuple[dict[str, Any], Files]:
        weights = np.array(list(self.scorer.weights.values()))
        files = super().to_files()[1] | {
            "tasks/0.json": as_json(self.task.to_json()),
            "terms.json": as_json(list(self.scorer.weights)),
            "svm.safetensors": safetensors.numpy.save({"weights": weights}),
        }
        if self.mention_model:
            files |= {_MENTIONS + name: data for name, data in self.mention_model.files.items()}
        header = {
            "positive": self.positive,
            "negative": self.negative,
            "bias": self.scorer.bias,
            "threshold": self.threshold,
            "rule_weight": self.scorer.rule_weight,
            "cross_validated": self.cross_validated,
            "mend_spelling": self.reader.lexis.mend is not None,
            "umls_linker": self.umls_linker,
        }
        return header, files

    @classmethod
    def from_files(cls, settings: ClauseSettings, header: Mapping[str, Any], files: Files) -> Self:
        if header["umls_linker"]:
            require_extra("umls", "scispaCy's UMLS linker")
        names, cues = saved_tables(files)
        mend = scispacy_speller(names).mend if header["mend_spelling"] else None
        if header["version"] == 1:
            # Its cues and names miss cancers. Anatomy would change the terms that it has weighed.
            names, cues = {k: c for k, c in signs().names.items() if c.kind != ANATOMY} | names, []
        own = {n.removeprefix(_MENTIONS): files[n] for n in files if n.startswith(_MENTIONS)}
        model = cls(
            settings,
            Task.from_json(json.loads(files["tasks/0.json"])),
            header["positive"],
            Reader(names, cues, mend=mend, scores=True),
            MentionModel(own) if own else None,
            header["umls_linker"],
        )
        weights = safetensors.numpy.load(files["svm.safetensors"])["weights"].tolist()
        by_term = dict(zip(json.loads(files["terms.json"]), weights, strict=True))
        model.threshold, model.cross_validated = header["threshold"], header["cross_validated"]
        model.scorer = Scorer(
            by_term, header["bias"], model.threshold, header.get("rule_weight", 0)
        )
        return model

    def _opinion(self, verdict: Verdict) -> tuple[int, float]:
        """The rules' ruling and log odds, if they are heard."""
        return (verdict.ruling, verdict.odds) if self.settings.malignancy_rule else (UNRULED, 0.0)
