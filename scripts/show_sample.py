"""Print what the project's pipelines make of a made-up report, and where their reports are.

python -m scripts.show_sample FOLDER
"""

import sys
from pathlib import Path

from spacy_kwcls.classifier.decisions import Details
from spacy_kwcls.prediction.loading import is_builtin, load_predictor

SAMPLES = {
    "builtin:pathology": "Lung, right upper lobe, biopsy: small cell carcinoma.",
    "training/model-best": "Excision, upper outer breast. Diagnosis: lobular carcinoma, grade 2.",
    "clause-model": "No ascites. Liver lesion, suspicious for hepatocellular carcinoma.",
}


def main(folder: Path) -> None:
    for model, text in SAMPLES.items():
        path = Path(model) if is_builtin(Path(model)) else folder / model
        print(f"{path}: {text}")
        (decisions,) = load_predictor(path).decide_texts([text], Details(evidence=True))
        for task, made in decisions.items():
            words = "; ".join(span["text"] for span in made["evidence"][:3])
            print(f"  {task}: {made['label']} ({made['confidence']:.2f}), from: {words or '-'}")
    print("Reports:", *sorted(folder.glob("*.html")), sep="\n  ")
    if folder.name == "synthetic_demo":
        print("The demo data is synthetic: its scores say nothing about real reports.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
