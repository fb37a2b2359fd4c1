"""Damage feeds at random, and check that each is read with no crash, hang or quoted text.

python -m scripts.fuzz_hl7 MINUTES [SEED]
"""

import io
import random
import sys
import time
from collections import Counter
from itertools import count

from benchmarks.feeds import attachment, message, observation, pdf, text_page
from spacy_kwcls.io.documents import BROKEN, read_stream

SECRET, SSN = "Quillfeather", "078051120"
_TEXT = f"{SECRET} has\na carcinoma & more"
_PATIENT = f"{SSN}^^^^SS~7^^^^MR"
_SEEDS = [
    message("S1", _TEXT, patient=_PATIENT),
    message(
        "S1", [observation(_TEXT, status="W"), "NTE|1||Note"], status="C", time="20260105-0500"
    ),
    message("S1", _TEXT, kind="35265-8", time=""),
    message("S1", [], status="X"),
    message(
        "S2", ["OBX|1|CWE|1^Site (Note A)||2^Lung~3^?Not applicable||||||F", "SPM|1|||||||^Lung"]
    ),
    message("S3", [observation("a", "22633-2", part=part) for part in "12"], patient=_PATIENT),
    "BHS|^~\\&\r" + message("S4", _TEXT) + "BTS|1\r",
]
_PDF = message("S5", [attachment(pdf([text_page(_TEXT)]))])
_PIECES = [
    *(bytes([byte]) for byte in b'|^~\\&\r\n\0\x0b\x1c\xff\xc3"-+.=9'),
    *(
        b"MSH|^~\\&|",
        b"MSH#!$%&#",
        b"OBX|",
        b"OBR|",
        b"PID|",
        b"BTS|\xb2",
        b"<CR>",
        b"\\X",
        b"\\.sp",
    ),
    *(b"|ED|", b"|CWE|", b"^^^^^", b"8859/5", b"\xff\xfe", b"00000000+9999"),
]
_SLOW_SECONDS = 2


def damaged_feed(rng: random.Random) -> bytes:
    # Each feed with a PDF starts a process.
    parts = [*rng.choices(_SEEDS, k=rng.randint(1, 4)), _PDF * (rng.random() < 0.002)]
    data = bytearray("".join(parts).encode())
    for _ in range(rng.randint(1, 8)):
        at, size = rng.randrange(len(data) + 1), rng.choice([0, 0, 1, 3, 30, 300])
        other = rng.randrange(len(data) + 1)
        piece: bytes = rng.choice(
            [b"", rng.choice(_PIECES), rng.randbytes(2), bytes(data[other : other + 40])]
        )
        data[at : at + size] = piece * (3000 if rng.random() < 0.01 else 1)
    return bytes(data)


def check(feed: bytes) -> None:
    rows = list(read_stream(io.BytesIO(feed), Counter()))
    for row in rows:
        assert SECRET not in row.get(BROKEN, ""), feed
        assert row["text"] or BROKEN in row or "\nwithdrawn" in row, feed
    assert rows or b"OBX|" not in feed.upper() or b"MSH|^~\\&|" not in feed, feed


def main(minutes: float, seed: float = 0) -> None:
    rng, end, slowest = random.Random(seed), time.monotonic() + 60 * minutes, 0.0
    for number in count(1):
        feed, start = damaged_feed(rng), time.process_time()
        try:
            check(feed)
        except Exception:
            print(f"Feed {number} of seed {seed}: {feed[:3000]!r}")
            raise
        slowest = max(slowest, time.process_time() - start)
        assert slowest < _SLOW_SECONDS, feed[:3000]
        if time.monotonic() > end:
            return print(f"{number:,} feeds read. The slowest took {slowest:.2f} s.")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
