import os
import shutil

from spacy_kwcls.presets import presets
from tests.support import DEMO, ROOT, SMALL, python, read_csv


def test_a_wheel_works_outside_the_checkout_with_nowhere_to_cache(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("spacy_kwcls", "configs"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    python("-m", "pip", "install", "--no-deps", "--no-compile", "--target", site, source)

    def files(folder):
        return {p.relative_to(folder) for p in folder.rglob("*") if p.is_file()}

    assert files(source / "spacy_kwcls") <= files(site / "spacy_kwcls")
    assert {path.stem for path in site.glob("spacy_kwcls/configs/*.cfg")} == set(presets())

    # A file in each cache folder's place keeps even root from writing there.
    for package in list(site.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    locked = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    code = f"""
import spacy_kwcls
from spacy_kwcls.cli.main import main
assert spacy_kwcls.__file__.startswith({str(site)!r})
table = {str(DEMO / "reports.csv")!r}
assert not main(["train", table, "--label=histology", "--preset=cnn", "--output=m", *{SMALL}])
assert not main(["predict", "m", table, "--output=codes.csv"])
"""
    python("-c", code, cwd=tmp_path, env=os.environ | locked | {"PYTHONPATH": str(site)})
    pairs = zip(read_csv(tmp_path / "codes.csv"), read_csv(DEMO / "reports.csv"), strict=True)
    assert sum(a["histology"] == b["histology"] for a, b in pairs) > 850
