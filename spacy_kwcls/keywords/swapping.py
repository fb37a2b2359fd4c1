"""Reports of rare classes, made by swapping names inside real reports of their siblings."""

import re
from collections.abc import Sequence

import numpy as np

from ..text.words import split_words

Array = np.ndarray


def swap_names(
    texts: Sequence[str],
    classes: Array,
    sites: Array,
    names: Sequence[Sequence[str]],
    together: Array,
    *,
    count: int,
    rng: np.random.Generator,
) -> tuple[list[str], list[int]]:
    """Up to `count` new texts and their classes, which are drawn evenly.

    Each is one of `texts`, from a site where the new class occurs, with a name of that class in
    place of every name of its own. `together[site, class]` counts training reports.
    """
    usable = (classes >= 0) & (sites >= 0)
    possible = together[sites[usable]].any(axis=0) & np.array([bool(own) for own in names])
    made, labels = [], []
    for label in rng.permutation(np.flatnonzero(possible))[:count].tolist():
        carriers = np.flatnonzero(usable & (together[sites, label] > 0))
        for i in rng.permutation(carriers)[:3].tolist():
            own = "|".join(sorted(names[classes[i]], key=len, reverse=True))
            parts = re.split(rf"\b(?:{own})\b", " ".join(split_words(texts[i]))) if own else []
            if len(parts) > 1:
                made.append(names[label][int(rng.integers(len(names[label])))].join(parts))
                labels.append(label)
                break
    return made, labels
