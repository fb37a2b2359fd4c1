import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_kwcls.corpus.tables import read_table
from spacy_kwcls.errors import InputError

ROWS = [
    {"id": "0007", "text": 'Line one,\nline "two"; é', "label": "8140"},
    {"id": "8", "text": "plain", "label": ""},
]
GRID = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]


def delimited(grid, separator=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(grid)
    return buffer.getvalue()


def read(path):
    return [row.cells for row in read_table(path, ["text", "label"], ["id", "absent"])]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "grid",
    [
        GRID,
        [["Export of text, label; 2024"], [], *GRID],
        [[" ID", "Text ", "LABEL"], GRID[1], [], ["", "", ""], GRID[2], []],
        [[*row, "", ""] for row in GRID],
        [[row[0], "Date\nreceived", *row[1:]] for row in GRID],
    ],
)
def test_delimited_files_as_people_save_them(tmp_path, separator, grid):
    path = tmp_path / "table.csv"
    path.write_bytes(delimited(grid, separator).encode("utf-8-sig"))
    assert read(path) == ROWS


def test_every_format_gives_the_same_rows(tmp_path):
    lines = json.dumps({"ID": "0007", "text": ROWS[0]["text"], "label": 8140.0})
    lines += "\n\n" + json.dumps({"text": "plain", "id": 8})
    (tmp_path / "t.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    with zipfile.ZipFile(tmp_path / "t.csv.zip", "w") as archive:
        archive.writestr("t.csv", delimited(GRID))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "t.parquet")
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("after an empty sheet")
    for row in [["A title"], *GRID]:
        sheet.append(row)
    workbook.save(tmp_path / "t.xlsx")
    assert [read(path) for path in tmp_path.iterdir()] == [ROWS] * 4


@given(st.lists(st.text('ab ,;"\n\t|', max_size=12), min_size=1), st.sampled_from(",;\t"))
def test_any_text_survives(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    grid = [["label", "text"], *(["x", text] for text in texts)]
    path.write_bytes(delimited(grid, separator).encode())
    assert [row["text"] for row in read(path)] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"text,code\nSecret,1\n", "no column 'label'. Its columns are: text, code"),
        ("t.csv", b"Secret,1\n", "no column 'text' or 'label'"),
        ("t.csv", b"7,ID,Secret\n", "no column 'text' or 'label'"),
        ("t.csv", b"text,label,Label\n", "several columns named 'label'"),
        ("t.csv", b"text,label\nSecret, more,1\n", "row 2: more cells"),
        ("t.csv", b'text,label\n"Secret,1\nb,2\n', "row 2: a quoted cell"),
        ("t.csv", b"text,label\nSecret \xe9,1\n", "not UTF-8"),
        ("t.csv", b"\n", "is empty"),
        ("t.csv.gz", gzip.compress(b"text,label\nSecret,1\n")[:-9], "cut short"),
        ("t.jsonl", b'{"text": "a", "label": 1}\n{"text": "Secret', "line 2"),
        ("t.jsonl", b'{"text": "Secret"}\n', "no column 'label'"),
        ("t.xlsx", b"Secret", "damaged"),
        ("t.parquet", b"Secret", "damaged"),
    ],
)
def test_a_bad_file_gets_a_message_without_its_text(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}") as caught:
        read(tmp_path / name)
    assert "Secret" not in str(caught.value)
