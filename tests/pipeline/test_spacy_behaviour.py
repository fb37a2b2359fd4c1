"""What we rely on in spaCy, or work around where it has no public way."""

import inspect

import pytest
import spacy
from spacy.training import Example

from spacy_kwcls.presets import presets


@pytest.mark.parametrize("ours", [False, True])
def test_spacy_saves_every_word_that_it_has_seen_unless_we_wrap_its_saving(tmp_path, ours):
    nlp = spacy.blank("en")
    nlp("Quillfeather")
    if ours:
        nlp.add_pipe("kw_clause_svm")
    nlp.to_disk(tmp_path)
    assert ("Quillfeather" in (tmp_path / "vocab/strings.json").read_text()) != ours
    assert (b"Quillfeather" in nlp.to_bytes()) != ours


def test_spacy_hands_a_component_the_very_reference_doc_of_an_example():
    class Watcher:
        def __call__(self, doc):
            return doc

        def update(self, examples, **_):
            self.seen = examples[0].y

    spacy.Language.factory("watcher", func=lambda nlp, name: Watcher())
    nlp = spacy.blank("en")
    watcher, example = nlp.add_pipe("watcher"), Example.from_dict(nlp.make_doc("a"), {})
    nlp.update([example])
    assert watcher.seen is example.y


@pytest.mark.parametrize(
    ("factory", "preset"), [("kw_textcat", "default"), ("kw_clause_svm", "clauses")]
)
def test_add_pipe_gives_the_preset_s_model(factory, preset):
    nlp, config = spacy.blank("en"), spacy.util.load_config(presets()[preset], interpolate=True)
    parameters = inspect.signature(nlp.add_pipe(factory).initialize).parameters
    assert nlp.config["components"][factory] == config["components"][factory]
    for name, value in config["initialize"]["components"][factory].items():
        assert parameters[name].default == value
