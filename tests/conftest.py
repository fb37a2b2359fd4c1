from pathlib import Path

import pytest
import spacy
from hypothesis import settings

from tests.support import DEMO, SHARED_DATA, SMALL, run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data() -> Path:
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real reports and terminology; set KWCLS_DATA to their folder")
    return SHARED_DATA


@pytest.fixture(scope="session")
def demo_terms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms") / "terms"
    run("terms", DEMO / "terms", "--output", folder)
    return folder


@pytest.fixture(scope="session")
def real_terms(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms") / "terms"
    run("terms", *(shared_data / "terms").iterdir(), "--output", folder)
    return folder


@pytest.fixture(scope="session")
def demo_model(demo_terms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "model"
    options = ["--label", "histology", "--group", "patient", "--terms", demo_terms, *SMALL]
    run("train", DEMO / "reports.csv", "--preset", "cnn", "--output", folder, *options)
    return folder


@pytest.fixture
def demo_nlp(demo_model):
    return spacy.load(demo_model)


@pytest.fixture
def refusal(capsys):
    """Runs a command that must fail, and returns its message."""
    from spacy_kwcls.cli.main import main

    def refuse(*arguments):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == 1
        return capsys.readouterr().err

    return refuse
