"""Join the public TCGA reports to the ICD-O-3 codes of their patients.

python -m scripts.prepare_tcga TCGA_Reports.csv.zip clinical.tsv reports.jsonl
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from spacy_kwcls.errors import InputError
from spacy_kwcls.icdo.codes import icdo_code
from spacy_kwcls.io.outputs import replacing
from spacy_kwcls.io.tables import read_table
from spacy_kwcls.io.writers import write_records

MIN_WORDS = 20
_BARCODE_LENGTH = 12
# Some reports spell out their own label, in ways that OCR has loosened.
_GIVEAWAYS = re.compile(
    r"TCGA[-\w]*|\bC ?\d\d(?:[.,] ?\d|\d)?(?!\d)|(?<!\d)(?:M ?-? ?)?[89]\d{3}(?: ?/ ?\d|\d)?(?!\d)",
    re.IGNORECASE,
)


def join(reports: Path, clinical: Path) -> Iterator[dict[str, str]]:
    barcode, site, histology = "bcr_patient_barcode", "icd_o_3_site", "icd_o_3_histology"
    codes = {
        cells[barcode]: (icdo_code(cells[site]) or "", icdo_code(cells[histology]) or "")
        for _, cells in read_table(clinical, [barcode, site, histology], encoding="latin-1")
    }
    seen = set()
    for _, cells in read_table(reports, ["patient_filename", "text"]):
        patient = cells["patient_filename"][:_BARCODE_LENGTH]
        subsite, morphology = codes.get(patient, ("", ""))
        text = _GIVEAWAYS.sub(" ", cells["text"])
        if (subsite or morphology) and len(text.split()) >= MIN_WORDS and text not in seen:
            seen.add(text)
            yield {
                "id": patient,
                "hospital": patient.split("-")[1],
                "site": subsite[:3],
                "subsite": subsite,
                "histology": morphology[:4],
                "behavior": morphology[5:],
                "text": text,
            }


if __name__ == "__main__":
    reports_file, clinical_file, output = map(Path, sys.argv[1:])
    try:
        with replacing(output) as draft:
            write_records(join(reports_file, clinical_file), {}, draft)
    except InputError as error:
        raise SystemExit(str(error)) from None
