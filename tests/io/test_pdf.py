import zlib

from benchmarks.feeds import SCANNED_PAGE, pdf, text_page
from spacy_kwcls.corpus.reports import Columns
from spacy_kwcls.corpus.sources import read_reports


def test_each_pdf_of_a_folder_gives_its_text_or_its_reason(tmp_path):
    page = text_page("Skin, excision:\nMelanoma.")
    packer = zlib.compressobj(1)
    bomb = b"".join(packer.compress(b" " * 10**7) for _ in range(90)) + packer.flush()
    files = {
        "a.pdf": (pdf([page, text_page("Margins clear.")]), None),
        "b.pdf": (pdf([page + SCANNED_PAGE.join([b" ", b""])]), "no text layer"),
        "c.pdf": (pdf([page] * 201), "limit of 200 pages"),
        "d.pdf": (pdf([page]) + b" " * 20_000_000, "limit of 20 MB"),
        "e.pdf": (b"Secret", "damaged"),
        "f.pdf": (pdf([bomb], b"/Filter/FlateDecode"), "PDF"),
        "g": (pdf([page, SCANNED_PAGE]), None),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    reports = list(read_reports(tmp_path, Columns(keep_broken=True)))
    for report, (name, (_, reason)) in zip(reports, files.items(), strict=True):
        assert report.id == name and (reason in report.problem if reason else not report.problem)
    assert reports[0].text == "Skin, excision:\nMelanoma.\nMargins clear."
    assert (reports[0].doubts, reports[-1].doubts) == ([], ["unread"])
