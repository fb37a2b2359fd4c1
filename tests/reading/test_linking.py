import pytest

from spacy_kwcls.io.tables import read_table
from spacy_kwcls.reading.reader import Reader
from spacy_kwcls.reading.units import read_clauses
from spacy_kwcls.terms.concepts import concept_names
from spacy_kwcls.terms.linking import scispacy_speller
from spacy_kwcls.terms.records import Concept
from spacy_kwcls.terms.terminology import Terminology


@pytest.fixture(scope="module")
def real_names(real_terms):
    return concept_names(Terminology(real_terms))


def links(reader, text):
    units = [unit for clause in next(read_clauses(reader, [text])) for unit in clause.units]
    return {text[u.start : u.end]: u.concept[:2] for u in units if u.concept}


def test_the_lexicon_alone_gives_local_identifiers():
    reader = Reader(concept_names(None))
    assert links(reader, "Masses, tumour markers, mass effect; mass, effect on METASTASES") == {
        "Masses": ("KWCLS:mass", "mass"),
        "mass effect": ("KWCLS:mass_effect", "finding"),
        "mass": ("KWCLS:mass", "mass"),
        "METASTASES": ("KWCLS:metastasis", "malignant"),
    }


def test_a_name_of_no_known_kind_takes_malignancy_from_its_words():
    names = concept_names(None) | {"metastatic lesion": Concept("X:1", "other")}
    found = links(Reader(names), "metastatic lesions")
    assert found == {"metastatic lesions": ("X:1", "malignant")}


@pytest.mark.parametrize(
    ("text", "cui"),
    [("Adenocarcinomas", "C0001418"), ("acinic-cell adenocarcinoma", "C0206685")],
)
def test_names_link_to_their_cuis(real_names, text, cui):
    assert links(Reader(real_names), text) == {text: (cui, "malignant")}


@pytest.mark.parametrize(
    "text",
    ["ALL 5 MM OF THE MCL", "left to settle", "meningioma", "Paget's disease", "secondary to"],
)
def test_look_alikes_are_not_malignant(real_names, text):
    found = links(Reader(real_names), text).values()
    assert "malignant" not in [kind for _, kind in found]


def test_nci_s_malignancies_are_found_by_name(real_names, shared_data):
    reader = Reader(real_names)
    rows = read_table(
        shared_data / "terms/Neoplasm_Core.csv", ["Preferred Term", "Neoplastic Status"]
    )
    names = [c["Preferred Term"] for _, c in rows if c["Neoplastic Status"] == "Malignant"]
    missed = [n for n in names if "malignant" not in [k for _, k in links(reader, n).values()]]
    # Unqualified, radiologists mean the bone disease.
    assert missed == ["Paget Disease"]


def test_scispacy_mends_slips_and_leaves_other_words(real_names):
    pytest.importorskip("scispacy", reason="needs the umls extra")
    reader = Reader(real_names, mend=scispacy_speller(real_names).mend)
    right = real_names["hepatocellular carcinoma"]
    for slip in (
        "hepatocelular carcinoma",
        "hepatocellular carcinona",
        "hepatocellular cacrinomas",
    ):
        assert links(reader, slip) == {slip: right[:2]}
    assert links(reader, "injection, confusion, hematoma") == {
        "hematoma": ("KWCLS:hematoma", "benign")
    }
