"""Each of a reviewer's jobs, from the keyboard, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support import SMALL, demo_rows, read_jsonl, run, write_csv

LUNG = "Lung, right upper lobe, biopsy: small cell carcinoma."


class Reviewer:
    def __init__(self, browser, client, store):
        self.page, self.store, self.problems = browser.new_context().new_page(), store, []
        self.client, self.address = client, str(client.base_url)
        self.page.on("pageerror", self.problems.append)
        self.page.on(
            "request", lambda r: r.url.startswith(self.address) or self.problems.append(r.url)
        )
        self.page.goto(f"{self.address}/?token={client.headers['authorization'].split()[1]}")

    def go(self, key):
        """Press a key that leads to another page."""
        with self.page.expect_navigation():
            self.page.keyboard.press(key)

    def enter(self, key, text):
        self.page.keyboard.press(key)
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def open(self, name):
        self.page.goto(self.address)
        self.page.keyboard.press("/")
        self.page.keyboard.type(name)
        self.go("Enter")
        expect(self.page.locator("td a").first).to_be_focused()
        self.go("Enter")

    @property
    def heading(self):
        return self.page.inner_text("h1")

    def exported(self):
        run("export", self.store, "--output", self.store.with_name("out.jsonl"))
        return {row["id"]: row for row in read_jsonl(self.store.with_name("out.jsonl"))}


@pytest.fixture
def desk(browser, serve, tmp_path):
    reviewers = []

    def sit(texts=None, model="builtin:pathology", audit=0):
        store = tmp_path / "work.sqlite"
        if texts:
            table = write_csv(tmp_path / "in.csv", [{"id": k, "text": v} for k, v in texts.items()])
            run("queue", model, table, "--store", store, "--audit", audit)
        reviewers.append(
            Reviewer(browser, reviewers[0].client if reviewers else serve(store, model), store)
        )
        return reviewers[-1]

    yield sit
    for reviewer in reviewers:
        reviewer.page.context.close()
        assert reviewer.problems == []


def test_confirm_skip_not_reportable_and_undo(desk):
    own = desk(dict.fromkeys("ABC", LUNG))
    assert "token" not in own.page.url
    own.go("Enter")
    order = []
    for key in ("Enter", "s", "n"):
        order.append(own.heading)
        own.go(key)
    assert sorted(order) == list("ABC") and own.heading == order[1]
    first, skipped, benign = map(own.exported().get, order)
    assert (first["subsite"], first["histology"], first["status"]) == ("C34.1", "8041", "reviewed")
    assert (skipped["status"], benign["reportable"], benign["histology"]) == ("waiting", "no", "")
    own.go("u")
    assert own.heading == order[2] and own.exported()[order[2]]["status"] == "waiting"
    expect(own.page.locator(".history li")).to_have_count(2)
    own.go("Enter")
    own.go("Enter")
    expect(own.page.locator(".empty")).to_contain_text("Nothing is waiting")


def test_the_report_opens_at_its_diagnosis_and_stays_text(desk):
    script = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
    text = f"History: melanoma.\nGross:\n{script}\n" + "Tan tissue.\n" * 200
    own = desk({script: f"{text}Diagnosis:\n{LUNG}\nNegative for lymphoma."})
    own.go("Enter")
    expect(own.page.locator("#text .focus")).to_be_in_viewport()
    assert "small cell carcinoma" in "".join(own.page.locator("#text .evidence").all_inner_texts())
    marked = [own.page.inner_text(f"#text .{kind}") for kind in ("past", "denied")]
    assert marked == ["melanoma", "lymphoma"]
    assert own.heading == script and script in own.page.text_content("#text")
    assert own.page.evaluate("window.ran") is None
    expect(own.page.locator(".tumor output").first).to_contain_text("upper lobe")


def test_codes_by_name_number_and_next_likeliest_and_adding_and_removing(desk):
    own = desk({"A": "Colon and rectum, resection: adenocarcinoma, mucinous carcinoma."})
    own.go("Enter")
    alternative = own.page.locator(".alternative").first.get_attribute("data-code")
    own.page.keyboard.press("1")
    own.enter("a", "c509")
    own.page.keyboard.press("x")
    own.enter("a", "upper outer")
    own.enter("h", "lobular carc")
    own.enter("l", "left")
    own.page.keyboard.press("k")
    own.enter("h", "8490")
    own.go("Enter")
    assert [list(tumor.values()) for tumor in own.exported()["A"]["tumors"]] == [
        [alternative, "8490", "3", "0", "9"],
        ["C50.4", "8520", "3", "2", "9"],
    ]


def test_an_impossible_combination_needs_a_second_look_and_an_unknown_name_a_code(desk):
    own = desk({"A": LUNG})
    own.go("Enter")
    own.enter("h", "zzz")
    own.page.keyboard.press("Enter")
    expect(own.page.locator("#problem")).to_contain_text("Choose a code")
    own.page.keyboard.press("Escape")
    own.enter("h", "hepatocellular carcinoma")
    expect(own.page.locator("#doubts")).to_contain_text("Impossible combination")
    own.page.keyboard.press("Enter")
    expect(own.page.locator("#problem")).to_contain_text("Confirm again")
    assert own.exported()["A"]["status"] == "waiting"
    own.go("Enter")
    assert own.exported()["A"]["histology"] == "8170"


def test_filter_by_reason_search_by_id_and_an_unmarked_audit(desk):
    own = desk(
        {"S-100": LUNG, "S-200": "Liver: metastatic adenocarcinoma.", "S-300": "Skin: nevus."},
        audit=1,
    )
    own.page.click(".chips a:has-text('metastasis')")
    expect(own.page.locator("td a")).to_have_text(["S-200"])
    reasons = []
    for name in ("100", "s-3"):
        own.open(name)
        reasons.append(own.page.inner_text(".why"))
    assert own.heading == "S-300" and reasons[0] == reasons[1]
    own.enter("t", "C44.5")
    own.enter("h", "8720/3")
    own.go("Enter")
    own.go("o")
    expect(own.page.locator("main .warning")).to_contain_text(
        "screened out reports has slipped: 0 of 1"
    )


def test_two_reviewers_get_different_reports_and_cannot_overwrite_each_other(desk):
    first, second = desk(dict.fromkeys("AB", LUNG)), desk()
    assert first.page.input_value("#reviewer") != second.page.input_value("#reviewer")
    second.page.fill("#reviewer", "Second shift")
    second.page.keyboard.press("Enter")
    for own in (first, second):
        own.go("Enter")
    assert first.heading != second.heading
    second.open(name := first.heading)
    second.go("n")
    first.page.keyboard.press("Enter")
    expect(first.page.locator("#problem")).to_contain_text("changed by Second shift")
    assert [first.exported()[name][key] for key in ("reportable", "reviewer")] == [
        "no",
        "Second shift",
    ]


def test_an_unread_report_is_not_confirmed_as_benign_by_one_key(desk):
    own = desk({"A": "?"})
    own.go("Enter")
    own.page.keyboard.press("Enter")
    expect(own.page.locator("#doubts")).to_contain_text("could not read")


def test_a_radiology_flag(desk):
    own = desk({"A": "No ascites. Possible lymphoma.", "B": "Clear lungs."}, "builtin:radiology")
    own.go("Enter")
    assert "".join(own.page.locator(".flagged").all_inner_texts()) == "Possible lymphoma."
    own.enter("c", "Non")
    own.go("Enter")
    rows = own.exported()
    assert (rows["A"]["label"], rows["A"]["model_label"]) == ("non-cancer", "cancer")
    assert rows["B"]["status"] == "screened_out" and "label" not in rows["B"]


def test_a_user_s_own_labels(desk, tmp_path):
    rows = [
        {"text": r["text"], "ward": "odd" if r["site"] < "C40" else "even"}
        for r in demo_rows()[:80]
    ]
    options = "--label=ward", "--preset=cnn", "--training.max_epochs=1", *SMALL
    run("train", write_csv(tmp_path / "own.csv", rows), "--output", tmp_path / "model", *options)
    own = desk({"A": LUNG}, tmp_path / "model")
    own.go("Enter")
    own.enter("c", "a new ward")
    own.page.keyboard.press("Enter")
    expect(own.page.locator("#doubts")).to_contain_text("a new class")
    own.go("Enter")
    assert own.exported()["A"]["ward"] == "a new ward"


def test_an_empty_store_and_a_stranger(desk):
    own = desk()
    expect(own.page.locator(".empty")).to_contain_text("kwcls queue")
    own.page.context.clear_cookies()
    own.page.goto(f"{own.address}/overview")
    assert own.heading == "Sign in"
