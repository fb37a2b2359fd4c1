import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_kwcls.corpus.docbins import annotate, pack_docs, write_packed
from spacy_kwcls.corpus.reports import Report
from spacy_kwcls.pipeline.tokenizer import WordTokenizer, create_tokenizer

TOKENIZER = create_tokenizer(spacy.blank("en"))
TEXTS = st.lists(st.sampled_from(["NOUN", "agent", " ", "\n", "é", "1.5", "mass", ","]), min_size=1)


def contents(docs):
    return [([t.text_with_ws for t in d], d.cats, d.user_data) for d in docs.get_docs(Vocab())]


@given(st.lists(TEXTS.map("".join), min_size=1, max_size=4))
def test_the_file_holds_what_spacy_s_own_writer_would_put_in_it(tmp_path_factory, texts):
    path, tasks = tmp_path_factory.getbasetemp() / "own.spacy", ["site", "grade"]
    reports = [Report(i, str(i), text, {"site": "C34"}, "P1") for i, text in enumerate(texts)]
    write_packed(pack_docs(reports, tasks, WordTokenizer(Vocab())), path)
    docs = [annotate(TOKENIZER(report.text), report, tasks) for report in reports]
    theirs = DocBin(attrs=["ORTH"], store_user_data=True, docs=docs)
    assert contents(DocBin(store_user_data=True).from_disk(path)) == contents(theirs)
