"""medspaCy's default pipeline with ConText, for `radiology.py`. It reads a job as JSON."""

import gc
import json
import sys
import time
from typing import Any

import medspacy
from loguru import logger
from medspacy.target_matcher import TargetRule

STATUSES = "negated", "family", "historical", "hypothetical"


def statuses(entity: Any) -> list[str]:
    return [name for name in STATUSES if getattr(entity._, f"is_{name}")]


def asserted(nlp: Any, text: str, start: int, end: int) -> list[str]:
    doc = nlp(text, disable=["medspacy_target_matcher", "medspacy_context"])
    if not (end and (span := doc.char_span(start, end, "ASKED", alignment_mode="expand"))):
        return []
    doc.ents = [span]
    return statuses(nlp.get_pipe("medspacy_context")(doc).ents[0])


def main() -> None:
    logger.remove()
    job, nlp = json.load(sys.stdin), medspacy.load()
    # Our names are in the singular.
    names = {name + ending for name in job["names"] for ending in ("", "s")} | {"metastases"}
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(name, "CANCER") for name in names])
    for part in (job["texts"][0][::2], job["texts"][0][1::2]):
        gc.collect()
        start = time.perf_counter()
        for _ in nlp.pipe(part):
            pass
    rate = len(part) / (time.perf_counter() - start)
    flags = [
        [any(not statuses(entity) for entity in doc.ents) for doc in nlp.pipe(texts)]
        for texts in job["texts"]
    ]
    kits = [[asserted(nlp, *pair) for pair in kit] for kit in job["kits"]]
    print(json.dumps({"rate": rate, "flags": flags, "kits": kits}))


if __name__ == "__main__":
    main()
