import json
from xml.etree import ElementTree

import openpyxl
import pytest
from lxml import etree

from benchmarks.feeds import message
from spacy_kwcls.io.naaccr import item_lengths
from tests.support import DEMO, SMALL, demo_rows, read_csv, read_jsonl, run, write_csv

BUILTIN = "predict", "builtin:pathology"
SSN = "078051120"
FEED = [
    message("S1", "Left breast, core: ductal carcinoma in situ.", patient=f"{SSN}^^^^SS~07^^^^MR"),
    message("S2", "Skin of back: nevus.", patient="8^^^^MR"),
    message("S3", "Colon, biopsy: adenocarcinoma <b>&amp; ]]> \x01 </Item>", patient="7^^^^MR"),
    message(
        "S4",
        f"Left breast, upper outer quadrant: invasive ductal carcinoma. SSN {SSN}",
        patient="7^^^^MR",
    ),
    message("S1", "Colon, biopsy: adenocarcinoma.", patient="7^^^^MR", laboratory="OTHER"),
    message("S" * 21, "Gross description. " * 300 + "\nDiagnosis: melanoma.", patient="9" * 16),
    message("S6", "Melanoma.").replace("ORU", "ADT"),
]


def patients_in(path):
    def items(element):
        return {item.get("naaccrId"): item.text for item in element.findall("{*}Item")}

    patients = ElementTree.parse(path).findall("{*}Patient")
    return [(items(own), list(map(items, own.findall("{*}Tumor")))) for own in patients]


@pytest.fixture
def feed(tmp_path):
    (tmp_path / "feed.hl7").write_bytes("".join(FEED).encode())
    return tmp_path / "feed.hl7"


def test_a_feed_becomes_patients_with_their_distinct_tumours(feed, tmp_path, capsys):
    run(*BUILTIN, feed, "--output", tmp_path / "out.xml")
    (person, (breast, colon)), (_, others), (_, (skin,)) = patients_in(tmp_path / "out.xml")
    assert person == {"dateOfBirth": "19500607", "sexAssignedAtBirth": "2"}
    codes = "primarySite", "histologicTypeIcdO3", "behaviorCodeIcdO3", "laterality"
    assert [breast[name] for name in codes] == ["C504", "8500", "3", "2"]
    assert (breast["pathReportNumber1"], breast["pathReportNumber2"]) == ("S1", "S4")
    assert colon["textDxProcPath"].endswith("<b>&amp; ]]>   </Item>") and len(others) == 1
    assert colon["abstractedBy"] == "KWN" and colon["textRemarks"].startswith("NOT ACCEPTED")
    assert skin["textDxProcPath"].endswith("melanoma.") and "medicalRecordNumber" not in skin
    said = " ".join("".join(capsys.readouterr()).split())
    for line in (
        "7 reports read",
        "1 not reportable",
        "1 errors",
        "1 texts cut",
        "2 identifiers too long",
    ):
        assert line in said
    assert SSN not in said + (tmp_path / "out.xml").read_text()


def test_the_xml_meets_the_schema_and_the_dictionary(feed, tmp_path, shared_data):
    folder = shared_data / "registry/naaccr"
    dictionary = etree.parse(folder / "naaccr-dictionary-260.xml")
    known = {item.get("naaccrId"): item for item in dictionary.iter("{*}ItemDef")}
    assert item_lengths() == {name: int(known[name].get("length")) for name in item_lengths()}
    for source in (feed, shared_data / "registry/hl7"):
        run(*BUILTIN, source, "--keep", "last_name", "--output", tmp_path / "out.xml")
        written = etree.parse(tmp_path / "out.xml")
        etree.XMLSchema(file=folder / "naaccr_data_1.8.xsd").assertValid(written)
        assert written.getroot().get("baseDictionaryUri") == dictionary.getroot().get(
            "dictionaryUri"
        )
        for item in written.iter("{*}Item"):
            rule = known[item.get("naaccrId")]
            assert etree.QName(item.getparent()).localname == rule.get("parentXmlElement")
            assert len(item.text) <= int(rule.get("length")) and "A" in rule.get("recordTypes")
            assert rule.get("dataType") not in ("digits", "date") or item.text.isdigit()
    (batch,) = (
        t
        for _, own in patients_in(tmp_path / "out.xml")
        for t in own
        if t["pathReportNumber1"] == "S26-1"
    )
    assert (batch["laterality"], batch["histologicTypeIcdO3"]) == ("1", "8520")


def test_accepted_codes_are_marked_as_such(tmp_path):
    run("calibrate", "builtin:pathology", DEMO / "reports.csv", "--output", tmp_path / "model")
    table = write_csv(tmp_path / "in.csv", [{"text": row["text"]} for row in demo_rows()[:60]])
    for name in ("out.xml", "out.jsonl"):
        run("predict", tmp_path / "model", table, "--output", tmp_path / name)
    rows = [row for row in read_jsonl(tmp_path / "out.jsonl") if row["reportable"] != "no"]
    marks = [tumors[0]["abstractedBy"] for _, tumors in patients_in(tmp_path / "out.xml")]
    assert marks == ["KWA" if row["accepted"] else "KWN" for row in rows] and "KWA" in marks


def test_a_case_has_every_tumour_and_a_laboratory_s_numbers_are_its_own(feed, tmp_path):
    run(*BUILTIN, feed, "--case=patient", "--keep=accession", "--output", tmp_path / "out.jsonl")
    first, _, other, *_ = read_jsonl(tmp_path / "out.jsonl")
    assert sorted((t["site"], t["behavior"]) for t in first["tumors"]) == [
        ("C18", "3"),
        ("C50", "3"),
    ]
    assert (first["accession"], other["accession"]) == ("S1; S3; S4", "S1")


def test_kept_columns_and_codes_stay_text_in_a_workbook(tmp_path, refusal):
    rows = [
        {
            "id": "007",
            "Site": "=1+1\x01",
            "ward": "8140/3",
            "ssn": SSN,
            "text": "Colon: adenocarcinoma.",
        }
    ]
    command = *BUILTIN, write_csv(tmp_path / "in.csv", rows), "--output", tmp_path / "out.xlsx"
    run(*command, "--keep", "site", "WARD")
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
    names = "id", "histology", "input_site", "WARD"
    assert [cells[name].value for name in names] == ["007", "8140", "=1+1 ", "8140/3"]
    assert {(cells[name].data_type, cells[name].number_format) for name in names} == {("s", "@")}
    assert header[-1].value == "model"
    assert "Social Security" in refusal(*command, "--keep=SSN")
    assert "no column 'bed'" in refusal(*command, "--keep=bed")


def test_training_joins_labels_by_accession(tmp_path, refusal):
    rows = demo_rows()[:300]
    feed, model = tmp_path / "feed", tmp_path / "model"
    feed.write_bytes(
        "".join(message(r["id"], r["text"], patient=r["patient"]) for r in rows).encode()
    )
    labels = [{"Accession": row["id"].lower(), "histology": row["histology"]} for row in rows[::-1]]
    joined = "--label-table", write_csv(tmp_path / "labels.csv", labels)
    command = (
        "train",
        feed,
        "--label=histology",
        "--output",
        model,
        "--training.max_epochs=1",
        *SMALL,
    )
    assert "--label-table" in refusal(*command)
    run(*command, *joined)
    run("evaluate", model, feed, *joined, "--output", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())["histology"]
    assert scores["reports"] == 300 and scores["micro_f1"] > 0.8
    for source, name in ((feed, "a.csv"), (write_csv(tmp_path / "in.csv", rows), "b.csv")):
        run("predict", model, source, "--output", tmp_path / name)
    assert read_csv(tmp_path / "a.csv") == read_csv(tmp_path / "b.csv")
