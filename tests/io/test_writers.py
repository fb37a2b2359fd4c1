import csv
import json
import re

from hypothesis import given
from hypothesis import strategies as st

from spacy_kwcls.io.writers import as_typed, write_records
from tests.support import read_csv

RISKY = st.text('=+-@;,"\t\r\n 1a', max_size=8)
FIELDS = {"id": str, "evidence": {"text": str}}


@given(RISKY, RISKY)
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(tmp_path_factory, name, words):
    path = tmp_path_factory.getbasetemp() / "out.csv"
    write_records([{"id": name, "evidence": [{"text": words}]}], FIELDS, path)
    for separator in ",;\t":
        with path.open(newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not any(re.match(r"\s*[=+\-@]", cell) for cell in cells)
    (row,) = read_csv(path)
    assert as_typed(row["id"]) == name
    assert json.loads(row["evidence"]) == [{"text": words}]


def test_other_text_stays_as_typed(tmp_path):
    names = ["0007", "S24-1", "a;b", "'quoted'", "8500/3"]
    write_records([{"id": name} for name in names], {"id": str}, tmp_path / "out.csv")
    assert [row["id"] for row in read_csv(tmp_path / "out.csv")] == names
