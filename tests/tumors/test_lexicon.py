"""Our lexicon against NCI's terminology and SEER's lists, where they are present."""

import csv
import gzip
from collections import Counter
from pathlib import Path

import pytest

from spacy_kwcls.icdo.ranges import code_ranges, subsite_code
from spacy_kwcls.io.wordlists import LIST, packaged, rows_of
from spacy_kwcls.terms.names import name_key
from spacy_kwcls.terms.pathology import NAME, SITES, TUMORS, site_names, tumor_names
from spacy_kwcls.terms.terminology import Terminology

TUMOR_NAMES = list(tumor_names(packaged(TUMORS)[TUMORS]))
SITE_NAMES = [name for name in site_names(packaged(SITES)[SITES]) if name.subsite >= 0]


def explained(kind):
    rows = rows_of(Path(__file__).with_name("disagreements.tsv").read_bytes())
    return {item for row in rows if row["kind"] == kind for item in row["items"].split(LIST)}


@pytest.fixture(scope="module")
def statuses(shared_data):
    with gzip.open(next(shared_data.glob("rules/*CPC*")), "rt", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        return {(r["C_Site"], f"{r['Hist']}/{r['Behavior']}"): r["Status"] for r in rows}


def test_every_code_exists(real_terms, statuses):
    known = {*Terminology(real_terms).codes("morphology"), *(code for _, code in statuses)}
    assert {name.code for name in TUMOR_NAMES} <= known


def test_it_names_every_subsite_and_no_other(real_terms):
    ours = {subsite_code(name.subsite) for name in SITE_NAMES}
    assert ours == set(Terminology(real_terms).codes("subsite"))


def test_it_names_the_histologies_of_99_percent_of_cases(shared_data):
    weights = Counter()
    for table in shared_data.glob("rules/sites_sex_*.csv"):
        for weight, _, histology, *_ in csv.reader(table.read_text().splitlines()):
            weights[histology] += float(weight)
    ours = {name.code[:4] for name in TUMOR_NAMES}
    assert sum(weights[histology] for histology in ours) > 0.99 * weights.total() > 0


def test_each_tumour_name_that_nci_codes_otherwise_is_explained(real_terms):
    names = Terminology(real_terms).morphology_names()
    theirs = {name_key(name): code for name, code in reversed(names.items())}
    ours = {(name_key(name.name), name.code) for name in TUMOR_NAMES}
    differing = {key for key, _ in ours if key in theirs and (key, theirs[key]) not in ours}
    assert differing == explained("tumor")


def test_each_site_name_that_nci_codes_otherwise_is_explained(real_terms):
    theirs = {}
    for record in Terminology(real_terms).records():
        if (code := record.identifiers[0].partition(":")[2])[:1] == "C" and "." in code:
            theirs.setdefault(name_key(record.names[0].replace(", NOS", "")), set()).add(code)
    differing = {
        name
        for name, subsite, role in SITE_NAMES
        if role == NAME and (own := theirs.get(name_key(name))) and subsite_code(subsite) not in own
    }
    assert differing == explained("site")


def test_each_usual_site_that_seer_calls_impossible_is_explained(statuses):
    real = {name.subsite for name in SITE_NAMES}
    differing = {
        name.code
        for name in TUMOR_NAMES
        for subsites in code_ranges(name.sites)
        if {statuses.get((f"C{s:03}", name.code)) for s in real.intersection(subsites)} == {"3"}
    }
    assert differing == explained("combination")
