import io
import re
import shlex
import shutil
from contextlib import redirect_stdout

import pytest

from spacy_kwcls.tumors.verdicts import REASONS
from tests.support import DEMO, ROOT, SMALL, python, run

PAGES = "coder reading radiology registry review keywords acceptance evidence report-classifier"
SHORT = "--training.max_epochs=2"
TRANSFORMER = "## The transformer preset"
# A block of text straight after commands is what they print. In Python, whole-line comments are.
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A folder with the demo, and the README's model."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DEMO, tmp_path / "assets/demo")
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    run_examples((ROOT / "README.md").read_text())
    return tmp_path


def page(name):
    return (ROOT / f"docs/{name}.md").read_text()


def run_examples(manual):
    for language, code, shown in EXAMPLE.findall(manual):
        with redirect_stdout(io.StringIO()) as printed:
            if language == "python":
                exec(code, {})
                shown = "".join(re.findall(r"^# (.*\n)", code, re.MULTILINE))
            else:
                for line in code.replace("\\\n", "").splitlines():
                    run_command(shlex.split(line, comments=True))
        if shown or language == "python":
            assert printed.getvalue() == shown


def run_command(words):
    cnn = "train" in words[:4] and not {"clauses", "transformer"} & set(words)
    if words[:1] == ["kwcls"] and not {"--download", "serve"} & set(words):
        run(*words[1:], *[*SMALL, SHORT] * cnn)
    elif words[:3] == ["python", "-m", "spacy"]:
        python(*words[1:], *[*SMALL, SHORT] * cnn, cwd=".")


def test_the_examples_run_and_print_what_they_show(desk):
    for name in PAGES.split():
        run_examples(page(name).partition(TRANSFORMER)[0])
    written = {"codes.csv", "mended", "findings.jsonl", "bigrams.csv", "training"}
    assert written <= {path.name for path in desk.iterdir()}


def test_the_transformer_s_example_runs(tiny_encoder, desk):
    shutil.copytree(tiny_encoder, "my-encoder")
    run_examples(page("report-classifier").partition(TRANSFORMER)[2])
    assert (desk / "encoder-model/kw_textcat/encoder").is_dir()


def test_the_spark_example_runs(spark, desk):
    manual = page("commands").partition("## Spark")[2].partition("## ")[0]
    # The JVM has a working folder of its own.
    run_examples(manual.replace("assets/demo", DEMO.as_posix()))
    assert "```python" in manual


@pytest.mark.parametrize(
    "file", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(file):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", file.read_text()):
        path = file.parent / target if target else file
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_reason_is_explained():
    manual = page("coder").partition("### Reasons")[2].partition("## ")[0]
    assert re.findall(r"^\| `(\w+)`", manual, re.MULTILINE) == list(REASONS)
