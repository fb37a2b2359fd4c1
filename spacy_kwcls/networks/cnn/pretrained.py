"""Starting values for word embeddings: Word2Vec on the training text, or a pipeline's vectors."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from spacy.vocab import Vocab
from thinc.api import get_current_ops

from ...errors import InputError
from ...text.vocabulary import Vocabulary
from ...text.words import split_words, word_keys
from .network import EMBEDDING_DEVIATION

logger = logging.getLogger(__name__)

Array = np.ndarray

# Vectors gain little from more text than this, and are trained further anyway.
MAX_WORD2VEC_REPORTS = 10_000
_GENSIM_SENTENCE_LIMIT = 10_000


def word2vec(
    texts: Sequence[str],
    vocabulary: Vocabulary,
    width: int,
    epochs: int,
    skip_gram: bool,
    seed: int,
) -> tuple[Array, Array]:
    """The rows of the words that occur in `texts`, and their Word2Vec vectors."""
    from gensim.models import Word2Vec

    logger.info("Starting the embeddings of %s words.", f"{len(vocabulary.words):,}")
    chosen = np.random.default_rng(seed).permutation(len(texts))[:MAX_WORD2VEC_REPORTS]
    sentences = _Sentences([vocabulary.rows(word_keys(texts[i])) for i in chosen])
    # Two negative words serve as well as gensim's five, in half the time.
    options = {"sg": 1, "window": 3, "sample": 1e-4, "negative": 2} if skip_gram else {}
    # More than one worker would make the vectors differ from run to run.
    model = Word2Vec(vector_size=width, min_count=1, workers=1, seed=seed, **options)
    model.build_vocab(sentences)
    if len(model.wv):
        model.train(sentences, total_examples=model.corpus_count, epochs=epochs)
    return np.array(model.wv.index_to_key, np.int64), _standardise(model.wv.vectors)


def pipeline_words(vocab: Vocab, limit: int) -> list[str]:
    """The first `limit` words that a pipeline has vectors for."""
    entries = (split_words(vocab.strings[key]) for key in vocab.vectors)
    return list(dict.fromkeys(words[0] for words in entries if len(words) == 1))[:limit]


def pipeline_vectors(vocab: Vocab, vocabulary: Vocabulary, width: int) -> tuple[Array, Array]:
    """The rows of the words that the pipeline has vectors for, and those vectors."""
    if vocab.vectors_length != width:
        raise InputError(
            f"The pipeline's vectors have width {vocab.vectors_length} and the CNN has {width}. "
            f"Set the model's width to {vocab.vectors_length}."
        )
    rows, vectors = [], []
    for row, word in enumerate(vocabulary.words, vocabulary.first_word):
        for form in (word, word.capitalize(), word.upper()):
            if vocab.has_vector(form):
                rows.append(row)
                vectors.append(get_current_ops().to_numpy(vocab.get_vector(form)))
                break
    return np.array(rows, np.int64), _standardise(np.array(vectors, np.float32).reshape(-1, width))


def _standardise(vectors: Array) -> Array:
    if not len(vectors):
        return vectors
    centred = vectors - vectors.mean(axis=0)
    return centred * (EMBEDDING_DEVIATION / (centred.std() or 1.0))


@dataclass
class _Sentences:
    """Reports as gensim reads them, which cuts off longer sentences without a word."""

    reports: list[Array]

    def __iter__(self) -> Iterator[list[int]]:
        for rows in self.reports:
            for start in range(0, len(rows), _GENSIM_SENTENCE_LIMIT):
                yield rows[start : start + _GENSIM_SENTENCE_LIMIT].tolist()
