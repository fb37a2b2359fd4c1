"""Write the synthetic reports, clauses and terminology in `assets/demo`.

    python -m scripts.make_demo assets/demo

The texts are filled-in templates. They show that the steps run, and nothing about accuracy.
"""

import csv
import random
import sys
from collections.abc import Iterator
from pathlib import Path

REPORTS = 900
PLACES = {
    "C16.0": ["gastric cardia", "cardia of the stomach"],
    "C16.3": ["gastric antrum", "antrum of the stomach"],
    "C18.0": ["cecum", "caecum"],
    "C18.7": ["sigmoid colon", "sigmoid"],
    "C22.0": ["liver", "hepatic parenchyma"],
    "C25.0": ["pancreatic head", "head of the pancreas"],
    "C34.1": ["upper lung lobe", "upper lobe of the lung"],
    "C34.3": ["lower lung lobe", "lower lobe of the lung"],
    "C44.5": ["skin of the back", "skin of the chest"],
    "C50.2": ["upper inner breast", "upper inner quadrant"],
    "C50.4": ["upper outer breast", "upper outer quadrant"],
    "C61.9": ["prostate", "prostate gland"],
    "C64.9": ["kidney", "renal parenchyma"],
    "C71.1": ["frontal lobe", "frontal cortex"],
    "C73.9": ["thyroid", "thyroid gland"],
}
# From the commonest to the rarest: a code, where it occurs, and its names.
TUMOURS = [
    ("8140", "C18.7 C18.0 C34.1 C34.3 C61.9 C16.3 C25.0", ["adenocarcinoma"]),
    ("8500", "C50.4 C50.2", ["invasive ductal carcinoma", "infiltrating ductal carcinoma"]),
    ("8070", "C34.1 C34.3 C44.5", ["squamous cell carcinoma", "squamous carcinoma"]),
    ("8520", "C50.4 C50.2", ["invasive lobular carcinoma", "lobular carcinoma"]),
    ("8170", "C22.0", ["hepatocellular carcinoma", "malignant hepatoma"]),
    ("8310", "C64.9", ["clear cell carcinoma", "clear cell renal carcinoma"]),
    ("8720", "C44.5", ["melanoma", "malignant melanoma"]),
    ("8260", "C73.9 C64.9", ["papillary carcinoma", "papillary adenocarcinoma"]),
    ("9440", "C71.1", ["glioblastoma", "glioblastoma multiforme"]),
    ("8041", "C34.1 C34.3", ["small cell carcinoma", "small cell lung cancer"]),
    ("8480", "C18.0 C50.4", ["mucinous carcinoma", "colloid carcinoma"]),
    ("8160", "C22.0", ["cholangiocarcinoma", "bile duct cancer"]),
    ("8490", "C16.3 C16.0", ["signet ring carcinoma", "signet ring cell cancer"]),
    ("8317", "C64.9", ["chromophobe carcinoma", "chromophobe renal cancer"]),
    ("9450", "C71.1", ["oligodendroglioma", "oligodendroglial tumor"]),
    ("8936", "C16.0 C16.3", ["gastrointestinal stromal sarcoma", "malignant GIST"]),
]
REMARKS = [
    "The margins are free of tumor.",
    "Tumor reaches the inked margin.",
    "No vascular invasion is seen.",
    "Perineural invasion is present.",
    "The nodes show reactive change only.",
    "Nearby tissue is mildly inflamed.",
    "Stains are pending.",
    "The cut surface is firm and tan.",
]
CLAUSES = 600
CLAUSE_TEMPLATES = {
    "cancer": [
        "{size} cm mass in the {place}, consistent with {tumour}.",
        "Enhancing lesion of the {place}, suspicious for {tumour}.",
        "Spiculated hypermetabolic mass in the {place}.",
        "No change in the known {tumour}.",
        "Metastasis to the {place} cannot be excluded.",
    ],
    "non-cancer": [
        "No evidence of {tumour} in the {place}.",
        "The {place} is unremarkable.",
        "{size} cm simple cyst in the {place}.",
        "No mass or lymphadenopathy near the {place}.",
        "Family history of {tumour}.",
        "Mild edema around the {place}, measuring {size} cm.",
        "Rule out {tumour}.",
    ],
}


def make_reports(count: int, seed: int = 0, first: int = 1) -> Iterator[dict[str, str]]:
    rng = random.Random(seed)
    shares = [rank**-1.6 for rank in range(1, len(TUMOURS) + 1)]
    for number in range(first, first + count):
        histology, subsites, names = rng.choices(TUMOURS, shares)[0]
        subsite = rng.choice(subsites.split())
        procedure = rng.choice(["Biopsy", "Excision", "Resection"])
        diagnosis = f"{rng.choice(names)}, grade {rng.randint(1, 3)}, {rng.randint(4, 60)} mm"
        yield {
            "id": f"demo-{number:04}",
            "patient": f"P{number:04}",
            "site": subsite[:3],
            "subsite": subsite,
            "histology": histology,
            "text": f"{procedure}, {rng.choice(PLACES[subsite])}. Diagnosis: {diagnosis}. "
            + " ".join(rng.sample(REMARKS, rng.randint(1, 3))),
        }


def make_clauses(count: int, seed: int = 0) -> Iterator[dict[str, str]]:
    rng = random.Random(seed)
    for number in range(count):
        label = "cancer" if rng.random() < 0.2 else "non-cancer"
        text = rng.choice(CLAUSE_TEMPLATES[label]).format(
            size=rng.randint(5, 60) / 10,
            place=rng.choice(list(PLACES.values()))[0],
            tumour=rng.choice(TUMOURS[:8])[2][0],
        )
        yield {
            "id": f"clause-{number:04}",
            "patient": f"P{number // 3:04}",
            "label": label,
            "text": text,
        }


def make_terminology() -> str:
    entries = {f"{code}/3": names for code, _, names in TUMOURS} | PLACES
    lines = ["format-version: 1.2", "remark: Written for the demo. It has no CUIs."]
    for number, (code, (name, *synonyms)) in enumerate(entries.items(), 1):
        lines += ["", "[Term]", f"id: DEMO:{number:04}", f"name: {name}"]
        lines += [*(f'synonym: "{synonym}" EXACT []' for synonym in synonyms), f"xref: ICDO:{code}"]
    return "\n".join(lines) + "\n"


def main(folder: Path) -> None:
    (folder / "terms").mkdir(parents=True, exist_ok=True)
    (folder / "terms/demo.obo").write_text(make_terminology())
    for name, rows in [
        ("reports", [*make_reports(REPORTS)]),
        ("held-out", [*make_reports(REPORTS // 3, seed=1, first=REPORTS + 1)]),
        ("clauses", [*make_clauses(CLAUSES)]),
    ]:
        with (folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
