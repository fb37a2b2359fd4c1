"""The files of a saved network: its weights, and its words and classes."""

import json
from collections.abc import Sequence

from ..io.formats import check_format, stamp
from ..text.hashed import HashedWords
from ..text.vocabulary import Vocabulary

LAYOUT, WEIGHTS = "network.json", "network.safetensors"


def write_layout(vocabulary: Vocabulary, class_counts: Sequence[int]) -> bytes:
    layout = {
        "class_counts": class_counts,
        "unknown_rows": vocabulary.unknown_rows,
        "words": vocabulary.words,
        "hashed_words": vocabulary.hashed._asdict(),
    }
    return json.dumps(stamp("network") | layout).encode()


def read_layout(saved: bytes) -> tuple[Vocabulary, list[int]]:
    check_format(layout := json.loads(saved), "network")
    hashed = HashedWords(**layout.get("hashed_words", {}))
    return Vocabulary(layout["words"], layout["unknown_rows"], hashed), layout["class_counts"]
