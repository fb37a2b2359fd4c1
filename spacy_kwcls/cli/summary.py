"""Scores and thresholds as text for the terminal."""

from collections.abc import Mapping
from typing import Any

from ..evaluation.evaluate import RARE


def score_summary(results: dict[str, Any]) -> str:
    rows = [["Task", "Reports", "Classes", "Micro F1", "Macro F1"]]
    calibrated = any(scores["threshold"] is not None for scores in results.values())
    rows[0] += ["Accepted", "Right", "Rare accepted", "Right"] * calibrated
    notes = [f"Rare: the true class has under {RARE} training reports."] * calibrated
    for name, scores in results.items():
        rows.append([name, f"{scores['reports']:,}", f"{len(scores['classes']):,}"])
        rows[-1] += [_percent(scores["micro_f1"]), _percent(scores["macro_f1"])]
        for part in ["accepted", "accepted_rare"] * calibrated:
            rows[-1] += [_percent(scores[part][key], "%") for key in ("coverage", "accuracy")]
        if len(scores["classes"]) == 2:
            notes += [
                f"{label}: recall {_percent(own['r'])}, precision {_percent(own['p'])}"
                for label, own in scores["classes"].items()
            ]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
    return "\n".join(lines + notes)


def row_summary(rows: Mapping[str, int]) -> list[str]:
    """`rows` are as `collect_outcomes` counts them."""
    lines = {
        "whole accepted": "Of {whole accepted:,} rows accepted whole, {whole right:,} are right.",
        "skipped": "Skipped {skipped:,} rows with no label. If a row needs none, write `no` in a "
        "column named `reportable`.",
        "marked": "Of {marked:,} rows marked not reportable, {marked accepted:,} have an accepted "
        "code, and the screen drops {marked dropped:,}.",
        "coded dropped": "The screen drops {coded dropped:,} of the {coded:,} rows with codes.",
    }
    return [line.format_map(rows) for key, line in lines.items() if rows[key]]


def _percent(share: float | None, sign: str = "") -> str:
    return "-" if share is None else f"{100 * share:.1f}{sign}"
