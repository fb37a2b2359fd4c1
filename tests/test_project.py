import csv
import io
import json
import shutil
import zipfile

import pytest

from scripts import make_demo
from spacy_kwcls.presets import presets
from tests.support import DEMO, ROOT, demo_rows, python, read_csv, read_jsonl


def test_all_gives_a_package_that_loads_with_no_import(project):
    output = python("-m", "spacy", "project", "run", "all", cwd=project)
    assert "histology: 8041" in output and "histology: 8520" in output
    screened = read_csv(project / "work/synthetic_demo/builtin_codes.csv")
    assert [row["reportable"] for row in screened] == ["yes", "no", "yes", "yes", "no", "unsure"]
    assert (project / output.splitlines()[-2].strip()).read_text().count("<svg") == 3
    scores = json.loads((project / "work/synthetic_demo/synthetic_demo_scores.json").read_text())
    assert scores["histology"]["macro_f1"] > 0.9
    clause_scores = (project / "work/synthetic_demo/synthetic_demo_clause_scores.json").read_text()
    assert json.loads(clause_scores)["label"]["macro_f1"] > 0.9
    assert (project / "work/en_synthetic_demo_clauses-0.1.0/setup.py").is_file()
    code = "import en_synthetic_demo as m; c = m.load()('melanoma').cats; print(max(c, key=c.get))"
    package = project / "work/en_synthetic_demo-0.1.0"
    shutil.copy(package / "meta.json", package / "en_synthetic_demo")  # As its setup.py does.
    assert python("-c", code, cwd=package).strip() == "8720"


def test_tcga_runs_on_files_in_the_official_layouts(project):
    assets, rows = project / "assets/tcga", demo_rows()[:120]
    shutil.copytree(DEMO / "terms", assets / "terms")
    reports = io.StringIO()
    writer = csv.writer(reports)
    writer.writerow(["patient_filename", "text"])
    clinical = ["\tbcr_patient_barcode\tcountry\ticd_o_3_histology\ticd_o_3_site"]
    for i, row in enumerate(rows):
        barcode, code = f"TCGA-Z{i % 3}-{i:04}", f"{row['histology']}/3"
        text = f"{row['text']} {barcode} ICD-O-3 {code}, {row['subsite']}" + " word" * 20 * (i > 0)
        writer.writerow([f"{barcode}.0a1b2c3d", text if i else "Too short."])
        codes = f"{code}\t{row['subsite']}" if i != 1 else "[Not Available]\t[Not Available]"
        clinical.append(f"{i}\t{barcode}\tCôte d'Ivoire\t{codes}")
    with zipfile.ZipFile(assets / "TCGA_Reports.csv.zip", "w") as archive:
        archive.writestr("TCGA_Reports.csv", reports.getvalue())
    table = assets / "clinical_PANCAN_patient_with_followup.tsv"
    table.write_text("\n".join(clinical), encoding="latin-1")

    labels = "--vars.label", "site --label histology"
    python("-m", "spacy", "project", "run", "tcga", ".", *labels, cwd=project)

    joined = read_jsonl(project / "work/tcga/reports.jsonl")
    for found, row in zip(joined, rows[2:], strict=True):
        assert all(found[task] == row[task] for task in ("site", "subsite", "histology"))
        assert found["text"].startswith(row["text"])
        assert not any(s in found["text"] for s in ("TCGA", row["histology"], row["site"]))
    assert set(json.loads((project / "work/tcga/tcga_scores.json").read_text())) == {
        *("histology", "site")
    }


def test_the_demo_files_are_what_their_script_writes(tmp_path):
    make_demo.main(tmp_path)
    for name in ("reports.csv", "clauses.csv", "terms/demo.obo"):
        assert (tmp_path / name).read_text() == (DEMO / name).read_text()


@pytest.mark.parametrize("preset", presets())
def test_spacy_finds_each_preset_valid(preset):
    if preset == "transformer":
        pytest.importorskip("spacy_transformers", reason="needs the transformers extra")
    options = ["--paths.train", str(DEMO / "reports.csv")]
    output = python("-m", "spacy", "debug", "config", f"configs/{preset}.cfg", *options, cwd=ROOT)
    assert "Config is valid" in output
