import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from spacy_kwcls.errors import InputError
from spacy_kwcls.io.tables import BROKEN, read_table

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


ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.jsonl"])
@pytest.mark.parametrize("plain_rows", [0, 20_000])
def test_each_encoding_however_late_its_first_accent(tmp_path, encoding, name, plain_rows):
    rows = [*[ROWS[1]] * plain_rows, ROWS[0] | {"text": "Ménétrier, 5 µm, “é”"}]
    if name == "t.jsonl":
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    else:
        text = delimited([GRID[0], *(row.values() for row in rows)], ",\t"["tsv" in name])
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(text.encode(encoding)))
    assert read(tmp_path / name) == rows


@given(st.text("abc µ°±é×²–“€", min_size=1), st.sampled_from(ENCODINGS))  # noqa: RUF001
def test_the_signs_of_a_report_survive_each_encoding(tmp_path_factory, signs, encoding):
    path, text = tmp_path_factory.getbasetemp() / "signs.csv", f"a {' '.join(signs)} b"
    path.write_bytes(f"text,label\n{text},1\n".encode(encoding))
    assert read(path) == [{"text": text, "label": "1"}]


def test_a_cell_of_300_kb_with_line_breaks_and_quotes(tmp_path):
    rows = [ROWS[0] | {"text": 'a "b",\n' * 43_000}, ROWS[0] | {"text": "c" * 300_000}, ROWS[1]]
    (tmp_path / "t.csv").write_text(delimited([GRID[0], *(r.values() for r in rows)]), newline="")
    assert read(tmp_path / "t.csv") == rows


def test_tsv_from_a_database_may_open_a_cell_with_a_quote(tmp_path):
    (tmp_path / "t.tsv").write_text(
        'text\tlabel\n"Polyp" in a jar\t1\n"Open\t1\n2" mass\t1\n"two\nlines"\t2\n'
    )
    assert [row["text"] for row in read(tmp_path / "t.tsv")] == [
        '"Polyp" in a jar',
        '"Open',
        '2" mass',
        "two\nlines",
    ]


def test_a_value_is_not_taken_for_the_header(tmp_path):
    (tmp_path / "t.csv").write_text("report,kind\nSecret,text\nother,image\n")
    with pytest.raises(InputError, match="no column 'text'"):
        list(read_table(tmp_path / "t.csv", ["text"], ["id"]))


def test_a_second_header_and_a_database_s_footer_are_no_rows(tmp_path):
    (tmp_path / "t.csv").write_text("label,text\n1,a\nText,label\nb,2\n\n(2 rows affected)\n")
    assert read(tmp_path / "t.csv") == [{"text": "a", "label": "1"}, {"text": "b", "label": "2"}]


@pytest.mark.parametrize(
    ("content", "whole"),
    [
        ("text\tid\nhead\ntail\t1\nfine\t2\n", ["fine"]),
        ("id\ttext\n1\tfine\n2\thead\ntail\n", ["fine"]),
        ("id,text,note\n1,fine,\n2,head\ntail,\n3,also,\n", ["fine", "also"]),
        ("id,text,note\n1,head, tail,\n2,fine,\n", ["fine"]),
        ('id|text\n1|"Mole" on back\n', ['"Mole" on back']),
    ],
)
def test_no_piece_of_a_broken_row_passes_for_a_whole_one(tmp_path, content, whole):
    (tmp_path / "t.txt").write_text(content)
    rows = read_table(tmp_path / "t.txt", ["text"], ["id"], keep_broken=True)
    assert [cells["text"] for _, cells in rows if BROKEN not in cells] == whole


def test_a_workbook_s_ids_are_as_shown_and_no_sheet_of_reports_is_skipped(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["id", "text", "label"])
    for row, form in enumerate(['"S24-"00000', "000-00", "0", "General"], 2):
        workbook.active.append([123, "a", "b"])
        workbook.active.cell(row, 1).number_format = form
    workbook.save(path := tmp_path / "t.xlsx")
    assert [row["id"] for row in read(path)] == ["S24-00123", "001-23", "123", "123"]
    workbook.create_sheet("2024").append([5, "The rest of the reports go here.", "c"])
    workbook.save(path)
    with pytest.raises(InputError, match="sheet 2024 may go on"):
        read(path)


def test_spark_s_partitions_and_linked_folders_are_read(tmp_path):
    table = pyarrow.Table.from_pylist([row | {"label": "8140/3"} for row in ROWS])
    pyarrow.parquet.write_to_dataset(table, tmp_path / "real", ["label"])
    (tmp_path / "all").mkdir()
    (tmp_path / "all/linked").symlink_to(tmp_path / "real")
    assert read(tmp_path / "all") == table.to_pylist()


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    (folder := tmp_path / "t.parquet").mkdir()
    (folder / "_SUCCESS").touch()
    for i, row in enumerate(ROWS):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), folder / f"{i}.parquet")
    assert read(folder) == ROWS


def test_every_format_gives_the_same_rows(tmp_path):
    lines = json.dumps({"ID": "0007", "text": ROWS[0]["text"], "label": 8140.0})
    lines += "\n\n" + json.dumps({"text": "plain", "id": 8})
    (tmp_path / "t.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.jsonl", lines)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "t.parquet")
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("after an empty sheet")
    for row in [["A title"], *GRID]:
        sheet.append(row)
    sheet["A3"].value, sheet["A3"].number_format = 7, "0000"
    workbook.save(tmp_path / "t.xlsx")
    assert [read(path) for path in tmp_path.iterdir()] == [ROWS] * 4


@given(st.lists(st.text('ab ,;"\n\t|', max_size=12), min_size=1), st.sampled_from(",;\t"))
def test_any_text_survives(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    grid = [["label", "text"], *(["x", text] for text in texts)]
    # Such a cell can't be told from rows with no quoting, and is refused.
    assume(separator != "\t" or not any("\n" in text and "\t" in text for text in texts))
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
        ("t.csv", b"text,label\n" + "é,1\n".encode() * 99 + b"Secret \xe9,1\n", "not all UTF-8"),
        ("t.xls", b"Secret", "Save it as .xlsx"),
        ("t.tsv", b'text\tlabel\n"Secret\nb\t2\n', "row 2: a quoted cell"),
        ("t.tsv", b'label\ttext\n1\t"Secret\n2\tb 2"\n', "row 2: a quote joins 2 lines"),
        ("t.csv", b"id,text,label\n1,a\nSecret of him,1\n", "row 2: fewer cells"),
        ("t.csv", b"label,text\n1,a\nSecret of him\n2,b\n", "row 2: row 3, which has fewer cells"),
        ("t.csv", b"label,text,\n1,a, Secret,\n", "row 2: more cells"),
        ("t.csv", b"Secret Smith,text,lobular carcinoma\n", "no column 'label'"),
        ("t.spacy", b"Secret", "has no columns"),
        ("t.xlsx.gz", b"Secret", "Unpack it"),
        ("t.csv", b"\n", "is empty"),
        ("t.csv.gz", gzip.compress(b"text,label\nSecret,1\n", mtime=0)[:-9], "cut short"),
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
