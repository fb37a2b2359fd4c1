import pytest

from benchmarks.radiology import assertions, negation_f1, pairs_of, rows_in
from spacy_kwcls.reading.reader import Reader
from spacy_kwcls.reading.units import read_clauses
from spacy_kwcls.terms.concepts import concept_names

READER = Reader(concept_names(None))

CASES = {
    "negated": """
        No [metastasis].
        [Metastasis] is not seen.
        [Metastases] are not definitely identified.
        [Metastatic disease] has not been demonstrated.
        [Lymphadenopathy]: none.
        [Lymphadenopathy]: No
        [Metastases] - none
        [Metastases]: negative.
        [Metastases]: not present
        The [mass] is no longer visualized.
        The previously seen [mass], which measured 2 cm, is no longer seen.
        The [mass] has completely resolved.
        No mass, adenopathy, or [metastasis].
        No ascites, effusion, [metastases].
        No findings suspicious for [malignancy].
        No enhancing mass to suggest [malignancy].
        The lesion is not suspicious for [malignancy].
        Nodule without features concerning for [malignancy].
        CT is negative for [metastatic disease].
        No known [cancer].
        No history of known [cancer].
        [Malignancy] was ruled out.
        Ascites and [metastases] are not seen.
        The patient is [cancer]-free.
        No evidence\\nof [metastasis].
        No new [metastases].
        No CT evidence of a [mass].
        Scar rather than [tumor].
        No evidence of: [metastasis].
        No evidence of the following:\\n- ascites\\n- [lymphoma]
        No evidence of\\n\\n[metastatic disease].
        The [mass] is not seen on the current study.
        Findings are not typical for [lymphoma].
    """,
    "uncertain": """
        Cannot exclude [metastasis].
        Can't rule out [metastasis].
        Can not entirely exclude [metastasis].
        This does not exclude [malignancy].
        [Metastasis] cannot be excluded.
        [Metastasis] can't be ruled out.
        [Metastasis] is not entirely excluded.
        [Metastasis] would be difficult to totally exclude.
        Suspicious for [metastasis].
        Mass without calcification suspicious for [carcinoma].
        No ascites, possible [metastasis].
        Abscess versus [metastasis].
        [Metastasis] vs. abscess.
        [Metastasis]?
        ? [metastasis]
        No mass is seen, although [lymphoma] is not ruled out.
    """,
    "affirmed": """
        No ascites\\n[Hepatocellular carcinoma] in segment 4
        No ascites, [hepatocellular carcinoma] in segment 4.
        No change in the [carcinoma].
        No significant interval change in the [carcinoma].
        No decrease in size of the [carcinoma].
        No evidence of progression of the known [carcinoma].
        The [carcinoma] has not changed.
        The [carcinoma] has not resolved.
        [Carcinoma]: no change.
        The [mass] is not calcified.
        [Carcinoma] with no metastases.
        Known [carcinoma], ascites is not seen.
        A [carcinoma] is present and ascites is not seen.
        There is no ascites and there is a [carcinoma].
        No ascites but a large [carcinoma].
        CT without contrast shows a [carcinoma].
        Liver (no ascites) has a [carcinoma].
        [Non-small cell lung cancer].
        [Carcinoma] with free fluid.
        Family history of stroke; personal history of [cancer].
        FAMILY HISTORY: Stroke.\\nFINDINGS: Liver [metastases].
        Known [carcinoma], evaluate for ascites.
        Family history: none.\\n\\nThere are liver [metastases].
        Family history: none.\\nThere are liver [metastases].
        FAMILY HISTORY:\\nStroke\\n\\nThere are liver [metastases].
        Family history: negative, personal history of [melanoma].
        New [metastases] which were not seen on the prior study.
        New [metastasis], not present on prior exam.
        Liver [metastases] were not present previously.
        No pleural effusion, new hepatic [metastases].
        She is not a surgical candidate due to pancreatic [cancer].
        He did not tolerate the drugs for [lymphoma].
        Lesion is not amenable to biopsy and represents [metastasis].
        Lesion no. 2 is a [metastasis].
        Evaluate for pneumonia, metastatic [melanoma] on immunotherapy.
        Evaluate for response of [lymphoma] to treatment.
        Patient accompanied by her son has [melanoma].
        Rule out:\\n1. Abscess\\nKnown [lymphoma]
        In May 2020 a [carcinoma] was found.
        On 3 May 2020, CT showed a [carcinoma].
    """,
    "unlikely": """
        [Lymphoma] is unlikely.
        Low probability of [malignancy].
    """,
    "historical": """
        Rule out PE, history of lung [cancer].
        [Melanoma] 12 years ago.
        H/O [lymphoma]
        Past medical history: gout, [melanoma].
        The patient with history of [lymphoma].
        Status post resection for [carcinoma].
    """,
    "hypothetical": """
        Return if a [mass] develops.
        Call for fever, new pain, or a new [mass].
        If there is a [mass], biopsy it.
        Such polyps can progress to [carcinoma].
    """,
    "family": """
        Family history of breast [cancer].
        Her mother had breast [cancer].
        Breast [cancer] in her maternal aunt.
        FAMILY HISTORY:\\nStroke\\nBreast [cancer]
        Family history: Stroke. Colon [cancer].
    """,
    "requested": """
        Rule out [metastasis].
        R/O [metastasis]
        Rule out:\\n1. Abscess\\n2. [Lymphoma]
        Evaluate for possible [metastases].
        MRI is advised to exclude [malignancy].
        Lung [cancer] screening.
    """,
}


def assertion_of(marked):
    marked = marked.replace("\\n", "\n")
    text, start = marked.replace("[", "").replace("]", ""), marked.index("[")
    (assertion,) = [
        assertion
        for clause in next(read_clauses(READER, [text]))
        for unit, assertion in zip(clause.units, clause.assertions, strict=True)
        if unit.start == start
    ]
    return assertion.status, assertion.cue and text[slice(*assertion.cue)]


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize(
    ("status", "marked"),
    [(status, line.strip()) for status in CASES for line in CASES[status].strip().splitlines()],
)
def test_the_bracketed_concept(status, marked, case):
    assert assertion_of(case(marked).replace("\\N", "\\n"))[0] == status


@pytest.mark.parametrize(
    ("marked", "cue"),
    [
        ("No ascites, but suspicious for [metastasis].", "suspicious for"),
        ("[Metastasis] cannot be entirely excluded.", "cannot be entirely excluded"),
        ("No change in the [carcinoma].", "No change"),
        ("Family history:\\n[Cancer]", "Family history"),
        ("[Carcinoma].", None),
    ],
)
def test_the_deciding_cue_is_given(marked, cue):
    assert assertion_of(marked)[1] == cue


def test_the_negex_kit(shared_data):
    kit = rows_in(shared_data / "negex/annotations.jsonl", "concept", "label")
    assert negation_f1(kit, assertions(READER, pairs_of(kit))) >= 0.95
