"""The evaluation report: one HTML file, with no network and, unless asked, no report text."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import jinja2

from ..classifier.decisions import Details
from ..clauses.explaining import named_weights
from ..clauses.model import ClauseModel
from ..corpus.reports import Report
from ..errors import InputError
from ..pipeline.casefinder import ClauseMarker
from ..pipeline.component import Classifier
from ..prediction.predictor import Predictor
from . import charts, figures
from .analysis import confusions, f1_intervals
from .bigrams import TopPairs, ensembles_of, probe_all, shareable_pairs
from .evaluate import RARE, Outcome, task_scores
from .figures import TaskResults

Reports = Callable[[], Iterable[Report]]

TOP_PAIRS = 3
TOP_CONFUSIONS = 10
TOP_TERMS = 20
_CONTEXT = 60


class Model(NamedTuple):
    name: str
    predictor: Predictor
    outcomes: dict[str, list[Outcome]]


def render_report(models: Sequence[Model], table: str, reports: Reports, errors: int) -> str:
    """`models` is the model and perhaps a baseline. `errors` of each task are quoted."""
    main = models[0]
    pairs = _bigrams(models, reports)
    sections = []
    for name in main.outcomes:
        results = [
            TaskResults(task, model.outcomes[name], own.get(name, []))
            for model, own in zip(models, pairs, strict=True)
            for task in model.predictor.tasks
            if task.name == name and name in model.outcomes
        ]
        section = _section(main.predictor.decider(name), results)
        section["errors"] = _worked_errors(main.predictor, results[0], reports, errors)
        sections.append(section)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("spacy_kwcls.evaluation"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: "" if share is None else f"{100 * share:.1f}"
    environment.globals |= {"frame": charts, "models": [model.name for model in models]}
    return environment.get_template("report.html").render(
        table=table, sections=sections, has_text=errors > 0, rare=RARE
    )


def check_baseline(model: Predictor, baseline: Predictor) -> None:
    shared = {task.name for task in model.tasks} & {task.name for task in baseline.tasks}
    kinds = {(model.decider(t).ranks_classes, baseline.decider(t).ranks_classes) for t in shared}
    if not shared or any(ours != theirs for ours, theirs in kinds):
        raise InputError("--baseline must be the same kind of model, and share a task with it.")


def _bigrams(models: Sequence[Model], reports: Reports) -> list[dict[str, TopPairs]]:
    # The same pairs for both models, so that their best ones can be compared.
    pairs = shareable_pairs(ensembles_of(models[0].predictor), reports())
    return [
        {task.name: top for task, top in probe_all(ensembles_of(model.predictor), pairs, TOP_PAIRS)}
        for model in models
    ]


def _section(classifier: Classifier, results: Sequence[TaskResults]) -> dict[str, Any]:
    task, outcomes, _ = results[0]
    scores = [
        task_scores(r.task, r.outcomes) | {"intervals": f1_intervals(r.outcomes)} for r in results
    ]
    section = {"task": task, "scores": scores}
    if isinstance(classifier, ClauseMarker):
        finder, terms = classifier.finder, {}
        if isinstance(finder, ClauseModel):
            named = named_weights(finder.scorer.weights, finder.reader.names)
            terms[finder.positive] = [term for term in named[:TOP_TERMS] if term[1] > 0]
            terms[finder.negative] = [term for term in named[::-1][:TOP_TERMS] if term[1] < 0]
        chart = figures.recall_chart(results, finder.positive)
        return section | {"charts": [chart], "positive": finder.positive, "terms": terms}
    drawn = [figures.count_chart, figures.bigram_chart] * bool(task.trained)
    return section | {
        "charts": [draw(results) for draw in [*drawn, figures.coverage_chart]],
        "confusions": confusions(outcomes, TOP_CONFUSIONS),
        "classes": _class_rows(results[0], [own["classes"] for own in scores]),
    }


def _class_rows(results: TaskResults, scores: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Weakest first. Classes that the table lacks have no score, and come last."""
    task, _, pairs = results
    trained = set(task.labels[: task.trained])
    rows: list[dict[str, Any]] = [
        {
            "label": label,
            "scores": scores[0].get(label, {"support": 0}),
            "f1": [own.get(label, {}).get("f") for own in scores],
            "count": task.counts[i] if (i := task.index(label)) >= 0 else 0,
            "keywords": task.phrases[i] if i >= 0 else [],
            "pairs": pairs[i] if 0 <= i < len(pairs) else [],
        }
        for label in sorted(trained | scores[0].keys())
    ]
    return sorted(
        rows, key=lambda r: (not r["scores"]["support"], r["f1"][0] or 0, -r["scores"]["support"])
    )


def _worked_errors(
    predictor: Predictor, results: TaskResults, reports: Reports, count: int
) -> list[dict[str, Any]]:
    """The most confident errors, each with its evidence in context."""
    wrong = [one for one in results.outcomes if one.guess and one.guess != one.gold]
    chosen = {one.row: one for one in sorted(wrong, key=lambda one: -one.confidence)[:count]}
    if not chosen:
        return []
    found = {report.row: report for report in reports() if report.row in chosen}
    errors = []
    for row, outcome in chosen.items():
        text = found[row].text
        (decisions,) = predictor.decide_texts([text], Details(evidence=True))
        excerpt = _excerpt(text, decisions[results.task.name]["evidence"])
        errors.append({"id": found[row].id, "outcome": outcome, "excerpt": excerpt})
    return errors


def _excerpt(text: str, spans: list[dict[str, Any]]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is evidence. Long stretches of the rest are cut."""
    edges = [0, *sorted(span[edge] for span in spans for edge in ("start", "end")), len(text)]
    pieces = []
    for i, (start, end) in enumerate(pairwise(edges)):
        piece = text[start:end]
        if i % 2 == 0 and len(piece) > 2 * _CONTEXT:
            head = piece[:_CONTEXT].rpartition(" ")[0] if start or not spans else ""
            tail = piece[-_CONTEXT:].partition(" ")[2] if end < len(text) else ""
            piece = f"{head} \u2026 {tail}"
        pieces.append((piece, i % 2 == 1))
    return pieces
