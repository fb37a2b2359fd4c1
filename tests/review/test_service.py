import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from benchmarks.feeds import message
from tests.support import demo_rows, read_jsonl, run, write_csv

TUMOR = {"subsite": "C44.5", "histology": "8720", "behavior": "3", "laterality": "9", "grade": "9"}


def test_predict_gives_the_command_s_rows_to_clients_at_once(serve, tmp_path):
    reports = [{"id": row["id"], "text": row["text"]} for row in demo_rows()[:40]] + [
        {"id": "x", "text": ""}
    ]
    table, client = write_csv(tmp_path / "in.csv", reports), serve()
    expected = {}
    for top in (0, 2):
        run(
            "predict",
            "builtin:pathology",
            table,
            f"--top={top}",
            "--output",
            tmp_path / "out.jsonl",
        )
        expected[top] = read_jsonl(tmp_path / "out.jsonl")
    assert client.post("/predict", json={"reports": reports}).json() == {"results": expected[0]}

    def ask(i):
        return client.post(f"/predict?top={i % 2 * 2}", json={"reports": [reports[i]]}).json()[
            "results"
        ][0]

    with ThreadPoolExecutor(8) as pool:
        for i, row in enumerate(pool.map(ask, range(len(reports)))):
            wanted = expected[i % 2 * 2][i]
            assert (
                row.keys() == wanted.keys()
                and row["tumors"] == wanted["tumors"]
                and row["id"] == wanted["id"]
            )


def test_it_takes_hl7_and_describes_itself(serve):
    client = serve()
    feed = message("A", "Left breast: carcinoma.") + message("A", "Skin: melanoma.", status="C")
    (row,) = client.post("/predict", content=feed).json()["results"]
    assert (row["id"], row["histology"]) == ("A", "8720")
    described = client.get("/openapi.json").json()["paths"]["/predict"]["post"]
    assert described["security"] and len(described["requestBody"]["content"]) == 2


def test_what_is_refused(serve, tmp_path, caplog):
    client = serve(tmp_path / "work.sqlite", hosts={"review.example"})
    body = {"reports": [{"text": "Secret"}]}
    with httpx.Client(base_url=client.base_url, trust_env=False) as stranger:
        assert stranger.get("/health").json() == {"status": "ok"}
        for path in ("/", "/overview", "/reports/1", "/openapi.json", "/?token=", "/?token=wrong"):
            assert stranger.get(path).status_code == 401
        assert (
            stranger.post("/predict", json=body, headers={"authorization": "Bearer x"}).status_code
            == 401
        )
        stranger.get("/", params={"token": client.headers["authorization"].split()[1]})
        assert stranger.get("/").status_code == 200
        assert stranger.post("/predict", json=body).status_code == 401
        origins = {}, {"origin": "http://127.0.0.1:1"}, {"origin": str(client.base_url)}
        assert [stranger.post("/undo", headers=own).status_code for own in origins] == [
            403,
            403,
            409,
        ]
    hosts = "other.example", "review.example:443", "localhost"
    assert [client.get("/", headers={"host": own}).status_code for own in hosts] == [400, 200, 200]
    answers = [
        client.post("/predict", json={"reports": [{"text": ["Secret"]}]}),
        client.post("/predict", content="Secret"),
        client.post("/check", json={"version": 0, "tumors": [TUMOR | {"grade": "Secret"}]}),
        client.post("/predict", json={"reports": body["reports"] * 1001}),
        client.post("/check", content=b"Secret" * 17_000),
        client.post(
            "/check",
            content=iter([b"Secret" * 17_000]),
            headers={"content-type": "application/json"},
        ),
    ]
    assert [answer.status_code for answer in answers] == [422, 422, 422, 413, 413, 413]
    assert "Secret" not in "".join(answer.text for answer in answers) + caplog.text


def test_a_failure_logs_no_text(serve, predictor_of, monkeypatch, caplog):
    client = serve()
    monkeypatch.setattr(
        predictor_of("builtin:pathology"), "decide_texts", lambda texts, _: int(texts[0])
    )
    answer = client.post("/predict", json={"reports": [{"text": "Quillfeather"}]})
    client.get("/health")  # The failure is logged after it is answered.
    assert answer.status_code == 500 and "ValueError" in caplog.text
    assert "Quillfeather" not in answer.text + caplog.text


def test_a_proxy_names_the_reviewer(serve, tmp_path):
    client = serve(tmp_path / "work.sqlite", user_header="X-User")
    assert client.get("/").status_code == 403
    assert 'value="night desk"' in client.get("/", headers={"x-user": "night desk"}).text


@pytest.mark.skipif(os.name != "posix", reason="checks a file's mode")
def test_a_kill_loses_no_confirmed_decision(tmp_path):
    store, rows = (
        tmp_path / "work.sqlite",
        [{"id": i, "text": "Skin: melanoma."} for i in range(20)],
    )
    run("queue", "builtin:pathology", write_csv(tmp_path / "in.csv", rows), "--store", store)
    command = [
        sys.executable,
        "-m",
        "spacy_kwcls",
        "serve",
        "builtin:pathology",
        "--port=0",
        "--store",
        store,
    ]
    environment = {name: value for name, value in os.environ.items() if name != "KWCLS_TOKEN"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
    ) as process:
        try:
            address, token = re.fullmatch(
                r"(http://127.0.0.1:\d+)/\?token=(\S+)\n", process.stdout.readline()
            ).groups()
            with httpx.Client(
                base_url=address, headers={"authorization": f"Bearer {token}"}, trust_env=False
            ) as client:
                client.get("/", params={"token": token})
                for number in range(1, 21):
                    assert client.post(
                        f"/reports/{number}/decide", json={"version": 0, "tumors": [TUMOR]}
                    ).json()["saved"]
        finally:
            process.kill()
        assert process.stdout.read() == ""
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("work.sqlite*")} == {0o600}
    run("export", store, "--output", tmp_path / "out.jsonl")
    assert [row["subsite"] for row in read_jsonl(tmp_path / "out.jsonl")] == ["C44.5"] * 20
