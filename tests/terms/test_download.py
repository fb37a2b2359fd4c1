import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from spacy_kwcls.io.wordlists import packaged, rows_of
from spacy_kwcls.terms.download import DOWNLOADS
from spacy_kwcls.terms.terminology import Terminology
from tests.support import run

NAMES = [row["address"].rpartition("/")[2] for row in rows_of(packaged(DOWNLOADS)[DOWNLOADS])]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (served := tmp_path / "served").mkdir()
    for i, name in enumerate(NAMES):
        (served / name).write_text(f"[Term]\nid: X:{i}\nname: tumor {i}\nxref: ICDO:814{i}/3\n")
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_that_can_t_be_fetched_is_named_and_may_be_given(mirror, tmp_path, refusal):
    own = (tmp_path / "served" / NAMES[1]).rename(tmp_path / NAMES[1])
    options = "--download", "--mirror", mirror, "--output", tmp_path / "terms"
    assert f"Can't fetch {mirror}/{NAMES[1]}" in refusal("terms", *options)
    assert not (tmp_path / "terms").exists()
    run("terms", own, *options)
    assert len(Terminology(tmp_path / "terms").codes("histology")) == len(NAMES)
