import pytest

from tests.support import SMALL, demo_rows, run, write_csv

MARKUP = "</td><img src=x onerror=document.title='run'><script>document.title='run'</script>"


@pytest.fixture
def open_page(browser):
    def open_(path):
        page, requests = browser.new_page(offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        return page

    return open_


def column(page, number):
    return page.locator(f".classes tbody tr:visible td:nth-child({number})").all_inner_texts()


def test_the_class_table_sorts_and_searches(demo_model, tmp_path, open_page):
    rows = [
        r | {"histology": "8500"} if i % 2 and r["histology"] == "8520" else r
        for i, r in enumerate(demo_rows())
    ]
    table = write_csv(tmp_path / "in.csv", rows)
    run("evaluate", demo_model, table, "--baseline", demo_model, "--report", tmp_path / "r.html")
    page = open_page(tmp_path / "r.html")
    assert column(page, 1)[0].startswith("8520")
    assert column(page, 6) == column(page, 7) == sorted(column(page, 6), key=float)
    for descending in (False, True):
        page.get_by_role("button", name="Training").click()
        assert column(page, 2) == sorted(column(page, 2), key=int, reverse=descending)
    page.get_by_role("searchbox").fill("HEPATOMA malignant")
    assert column(page, 1) == ["8170 hepatocellular carcinoma"]
    page.get_by_role("searchbox").fill("")
    assert len(column(page, 1)) == 16


def test_markup_stays_text(tmp_path, open_page):
    rows = [
        {
            "id": MARKUP,
            "text": MARKUP + r["text"],
            MARKUP: MARKUP if r["site"] == "C34" else "other",
        }
        for r in demo_rows()[:200]
    ]
    keywords = write_csv(tmp_path / "keywords.csv", [{"label": MARKUP, "keyword": MARKUP}])
    options = ["--label", MARKUP, "--keywords", keywords, "--training.max_epochs=2", *SMALL]
    run("train", write_csv(tmp_path / "in.csv", rows), "--output", tmp_path / "model", *options)
    table = write_csv(tmp_path / "wrong.csv", [row | {MARKUP: MARKUP} for row in rows])
    run("evaluate", tmp_path / "model", table, "--errors=2", "--report", tmp_path / "r.html")
    page = open_page(tmp_path / "r.html")
    assert page.title() != "run"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert MARKUP in column(page, 1)
    assert MARKUP in page.locator("article").first.inner_text()
    assert page.locator("article mark").count() >= 2


def test_no_report_text_unless_asked(demo_model, tmp_path):
    rows = demo_rows()
    rows[0] |= {"id": "Quillfeather", "histology": "8720", "text": "adenocarcinoma Quillfeather"}
    table, page = write_csv(tmp_path / "in.csv", rows), tmp_path / "r.html"
    run("evaluate", demo_model, table, "--report", page)
    assert "quillfeather" not in page.read_text().lower()
    run("evaluate", demo_model, table, "--report", page, "--errors=9")
    assert "Quillfeather" in page.read_text()


def test_one_row_is_enough_for_a_report(demo_model, tmp_path):
    table = write_csv(tmp_path / "in.csv", [{"text": "?", "histology": "1"}])
    run("evaluate", demo_model, table, "--report", tmp_path / "r.html")
    assert "1 rows" in (tmp_path / "r.html").read_text()
