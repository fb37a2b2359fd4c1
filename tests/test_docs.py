import re
import shlex
import shutil
from functools import partial

import pytest

from spacy_kwcls.tumors.verdicts import REASONS
from tests.support import DEMO, ROOT, SMALL, python, run

PAGES = [
    "coder",
    "reading",
    "radiology",
    "registry",
    "review",
    "keywords",
    "acceptance",
    "evidence",
    "clauses",
    "report-classifier",
]
SHORT = "--training.max_epochs=2"


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A folder with the files that the examples name, and the README's model."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DEMO, tmp_path / "assets/demo")
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    for name in ("reports", "held-out", "new", "dev"):
        shutil.copy(DEMO / "reports.csv", f"{name}.csv")
    run_examples("README.md")
    return tmp_path


def run_examples(page, changes=None):
    manual = (ROOT / page).read_text()
    for old, new in (changes or {}).items():
        manual = manual.replace(old, new)
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", manual, re.DOTALL):
        if language == "python":
            exec(code, {})
        for words in map(
            partial(shlex.split, comments=True),
            code.replace("\\\n", "").splitlines() * (language == "sh"),
        ):
            cnn = "train" in words[:4] and not {"clauses", "transformer"} & set(words)
            if words[:1] == ["kwcls"] and not {"--download", "serve"} & set(words):
                run(*words[1:], *[*SMALL, SHORT] * cnn)
            elif words[:3] == ["python", "-m", "spacy"]:
                python(*words[1:], *[*SMALL, SHORT] * cnn, cwd=".")


def test_the_examples_run(desk):
    for page in PAGES:
        run_examples(f"docs/{page}.md")
    written = {"codes.csv", "mended", "findings.jsonl", "bigrams.csv", "training"}
    assert written <= {path.name for path in desk.iterdir()}


def test_the_transformer_s_example_runs(tiny_encoder, desk):
    shutil.copytree(tiny_encoder, "my-encoder")
    run_examples("docs/transformer.md")
    assert (desk / "encoder-model/kw_textcat/encoder").is_dir()


def test_the_spark_example_runs(spark, desk, capsys):
    # The JVM has a working folder of its own.
    run_examples("docs/spark.md", {'"new.csv"': repr(str(desk / "new.csv"))})
    assert "predicted_histology_accepted" in capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_reason_is_explained():
    manual = (ROOT / "docs/coder.md").read_text().partition("### Reasons")[2].partition("## ")[0]
    assert re.findall(r"^\| `(\w+)`", manual, re.MULTILINE) == list(REASONS)
