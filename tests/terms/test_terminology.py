import json

import pytest

from spacy_kwcls.errors import InputError
from spacy_kwcls.keywords.sources import terminology_keywords
from spacy_kwcls.terms.terminology import HEADER, Terminology, build_terminology

# The identifiers here are placeholders in the right shape.
MAPPING = """\
ICD-O Code\tLevel\tICD-O string\tNCIm CUI\tNCIt Code (if present)\tNCIt PT String (Preferred term)
850-854\t2\tA range\tC0000009\t\t
8500/2\t4\tEarly kind, NOS\tC0000001\tC1\t
8500/3\t4\tLate kind\tC0000002\tC2\tLate Sort
8501/0\t4\tMild kind\tCL000003\t\t
C34\t3\tWHOLE ORGAN\t\t\t
C34.1\t4\tTop part\tC0000004\t\t
"""
MRCONSO = """\
C0000002|ENG|S|L1|PF|S1|N|A1||||MSH|SY|D1|A 5" late thing|0|N||
C0000002|FRE|P|L1|PF|S1|Y|A2||||MSHFRE|PT|D1|French name|0|N||
C0000002|ENG|P|L1|PF|S1|Y|A3||||MSH|PT|D1|Suppressed name|0|O||
C0000007|ENG|P|L1|PF|S1|Y|A4||||NCI|PT|C1|Early by NCIt code|0|N||
"""
OBO = """\
format-version: 1.2

[Term]
id: X:1
name: summit
synonym: "the \\"peak\\"" EXACT []
synonym: "hill" BROAD []
xref: UMLS:C0000004 {source="x"}

[Term]
id: X:2
name: obsolete summit
xref: UMLS:C0000004
is_obsolete: true

[Typedef]
id: part_of
name: part of
xref: UMLS:C0000004
"""
SCISPACY = json.dumps({"concept_id": "C0000001", "canonical_name": "Early", "aliases": ["Soon"]})


def build(tmp_path, *contents):
    files = [tmp_path / f"source{i}" for i in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_text(content)
    build_terminology(files, tmp_path / "terms")
    return Terminology(tmp_path / "terms")


def phrases(terminology, label):
    return {keyword.phrase for keyword in terminology_keywords(terminology, [label]).get(label, [])}


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("8500/3", {"late kind", "late sort", "a 5 late thing"}),
        ("8500/2", {"early kind", "early", "soon", "early by ncit code"}),
        ("8501", {"mild kind"}),
        ("c341", {"top part", "summit", "the peak"}),
        ("C34", {"whole organ", "top part", "summit", "the peak"}),
        ("8502", set()),
        ("C0000004", {"top part", "summit", "the peak"}),
        ("Late_Sorts", {"late kind", "late sort", "a 5 late thing"}),
        ("late", set()),
    ],
)
def test_a_code_gets_its_concepts_names_from_every_source(tmp_path, label, expected):
    assert phrases(build(tmp_path, MAPPING, MRCONSO, OBO, SCISPACY), label) == expected


def test_nci_s_own_identifiers_are_not_given_as_cuis(tmp_path):
    terminology = build(tmp_path, MAPPING)
    assert {k.cui for k in terminology_keywords(terminology, ["8501"])["8501"]} == {None}
    assert {k.cui for k in terminology_keywords(terminology, ["8500/3"])["8500/3"]} == {"C0000002"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "not a terminology file"),
        (MRCONSO + "C0000008|ENG|P", "line 5"),
        (SCISPACY + "\n{}\n", "line 2"),
        ("format-version: 1.2\n", "holds no concepts"),
    ],
)
def test_a_bad_source_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=f"source0.*{message}"):
        build(tmp_path, content)


def test_a_newer_folder_is_refused(tmp_path):
    (tmp_path / HEADER).write_text('{"format": "terminology", "version": 99}')
    with pytest.raises(InputError, match="version 99"):
        Terminology(tmp_path)


def test_the_published_files(real_terms):
    terminology = Terminology(real_terms)
    assert {"acinar cell carcinoma", "acinic cell carcinoma"} <= phrases(terminology, "8550")
    assert {"bronchus and lung", "lingula of lung"} <= phrases(terminology, "C34")
    assert "uterine endometrium" in phrases(terminology, "C54.1")
    assert not any("situ" in phrase for phrase in phrases(terminology, "8140/3"))


@pytest.mark.parametrize(
    ("label", "name", "other"),
    [
        ("9530", "meningioma", "adenoma"),
        ("8272", "pituitary adenoma", "meningioma"),
        ("8500", "ductal carcinoma in situ", "ductal hyperplasia"),
        ("8140", "adenocarcinoma", "adenoma"),
        ("8500/32", "infiltrating duct carcinoma", "ductal carcinoma in situ"),
    ],
)
def test_a_histology_has_the_names_of_the_behaviours_that_are_collected(
    real_terms, label, name, other
):
    names = {
        n.lower().removesuffix(", nos") for n, _ in Terminology(real_terms).names_of_code(label)
    }
    assert name in names and other not in names
