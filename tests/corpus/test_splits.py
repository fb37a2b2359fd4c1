import random

import pytest

from spacy_kwcls.corpus.reports import Report
from spacy_kwcls.corpus.splits import split_off
from spacy_kwcls.corpus.store import store_reports
from spacy_kwcls.errors import InputError


def stored(rows):
    reports = (Report(i, str(i), text, {"t": x}, group) for i, (text, x, group) in enumerate(rows))
    return store_reports(reports, "rows")


@pytest.mark.parametrize("seed", range(10))
def test_no_patient_or_text_straddles_and_every_class_stays(seed):
    rng = random.Random(seed)
    reports = stored(
        (
            rng.choice(["Text", "TEXT  "]) + f" {rng.randrange(900)}",
            str(int(rng.paretovariate(0.8))),
            rng.choice([None, str(rng.randrange(200))]),
        )
        for _ in range(300)
    )
    train, held = split_off(reports, 45, seed)
    assert 40 <= len(held) <= 90
    left_out = set(reports) - set(train) - set(held)
    assert {r.fingerprint for r in left_out} <= {r.fingerprint for r in train}
    assert {r.group for r in train} & {r.group for r in held} <= {None}
    assert not {r.text.split()[1] for r in train} & {r.text.split()[1] for r in held}
    assert {r.labels["t"] for r in train} == {r.labels["t"] for r in reports}


def test_one_patient_can_t_be_split():
    with pytest.raises(InputError, match="too few patients"):
        split_off(stored((f"text {i}", str(i % 2), "same") for i in range(20)), 3, 0)


def test_a_stock_text_does_not_tie_all_patients_together():
    rows = [(text, "a", str(i)) for i in range(1, 41) for text in (f"text {i}", "See scan.")]
    train, held = split_off(stored(rows), 20, 0)
    assert sorted(report.text for report in held) == sorted(f"text {r.group}" for r in held)
    assert len(held) == 10
    assert not {r.group for r in train} & {r.group for r in held}


def test_one_patient_however_the_number_is_written():
    reports = stored(("text", "a", group) for group in ("0012345", "12345", "12345.0"))
    assert len({report.group for report in reports}) == 1
