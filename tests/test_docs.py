import re
import shlex
import shutil

import pytest

from tests.support import DEMO, ROOT, SMALL, run

PAGES = [
    "README.md",
    *(
        f"docs/{name}.md"
        for name in ("keywords", "acceptance", "evidence", "clauses", "report-classifier")
    ),
]


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DEMO, tmp_path / "assets/demo")
    for name in ("reports", "held-out", "new", "dev"):
        shutil.copy(DEMO / "reports.csv", f"{name}.csv")
    manual = "".join((ROOT / page).read_text() for page in PAGES)
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", manual, re.DOTALL):
        if language == "python":
            exec(code, {})
        for command in re.findall(r"^ *kwcls (.*)", code.replace("\\\n", ""), re.MULTILINE):
            neural = command.startswith("train") and "clauses" not in command
            run(*shlex.split(command), *[*SMALL, "--training.max_epochs=2"] * neural)
    assert {"codes.csv", "mended", "findings.jsonl", "bigrams.csv"} <= {
        p.name for p in tmp_path.iterdir()
    }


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
