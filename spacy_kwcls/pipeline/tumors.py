"""`kw_tumors`: screens and codes pathology reports, with no training."""

from collections.abc import Iterable, Iterator

from spacy.tokens import Doc
from spacy.util import minibatch

from ..classifier.decisions import Details
from ..classifier.untrained import BuiltinCoder, decide_coded
from ..text.docs import text_of
from ..tumors.assembly import TASKS, candidates_of
from .component import Component


class TumorCoder(Component, BuiltinCoder):
    """The built-in coder. `registry.make_kw_tumors` has its settings and an example."""

    def __call__(self, doc: Doc, details: Details | None = None) -> Doc:
        return next(self.pipe([doc], details=details))

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = 128, details: Details | None = None
    ) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            texts = list(map(text_of, docs))
            coded = self.coder.code(texts, rivals=True)
            asked = details or self.details_for_docs()
            made = decide_coded(self.tasks, self.row_acceptance, texts, coded, asked)
            for doc, own, decisions in zip(docs, coded, made, strict=True):
                for task in TASKS if own.tumors else ():
                    candidates = candidates_of(own.tumors[0], task).items()
                    doc.cats.update({f"{task}:{label}": p for label, p in candidates})
                self.annotate(doc, decisions)
                yield doc
