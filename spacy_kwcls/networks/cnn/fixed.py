"""The word CNN with fixed weights, on a CPU. It needs no PyTorch, which is slow to import."""

from collections.abc import Mapping, Sequence

import numpy as np
import safetensors.numpy

from ...io.outputs import Files
from ...text.vocabulary import Vocabulary, WordBatch
from ..layout import LAYOUT, WEIGHTS, read_layout, write_layout
from ..output import Output
from . import kernels
from .blocks import pack
from .cache import CachedConvolution
from .lanes import LANES, empty_lanes

Array = np.ndarray


class FixedCNN:
    def __init__(self, vocabulary: Vocabulary, weights: Mapping[str, Array]) -> None:
        """`weights` are named as in `WordCNN.state_dict`."""

        def numbered(pattern: str) -> list[Array]:
            names = map(pattern.format, range(len(weights)))
            return [weights[name] for name in names if name in weights]

        banks, self._layers = numbered("filters.{}"), numbered("tasks.{}.weight")
        self.vocabulary, self._bias = vocabulary, weights["bias"]
        self._convolution = CachedConvolution(weights["embeddings"], banks)
        self._widths = np.concatenate([np.full(len(bank), bank.shape[1]) for bank in banks])
        self._min_words = int(self._widths.max())
        # The tasks' layers, side by side.
        joined = np.concatenate(self._layers)
        self._class_bias = np.concatenate(numbered("tasks.{}.bias"))
        self._packed = empty_lanes(-(-len(joined) // LANES), joined.shape[1])
        for i in range(len(self._packed)):
            pack(joined[i * LANES : (i + 1) * LANES, None], self._packed[i : i + 1])

    def encode(self, texts: Sequence[str]) -> WordBatch:
        return self.vocabulary.encode(texts, self._min_words)

    def predict(self, batch: WordBatch) -> Output:
        best, winners = self._convolution(batch)
        features = np.maximum(best + self._bias, 0)
        lanes = np.empty((len(features), len(self._packed), LANES), np.float32)
        kernels.project(features, np.arange(len(features)), self._packed, lanes)
        logits = lanes.reshape(len(features), -1)[:, : len(self._class_bias)] + self._class_bias
        return Output(logits, features, winners)

    def word_credit(self, batch: WordBatch, output: Output, task: int, classes: Array) -> Array:
        lifts = output.lifts(self._layers[task], classes)
        return kernels.spread_credit(lifts, output.winners, self._widths, batch.rows, batch.bounds)


class SavedCNN:
    """Stands in for a `NetworkShim` where a saved model only predicts."""

    def from_files(self, files: Files) -> None:
        vocabulary, class_counts = read_layout(files[LAYOUT])
        self._files = {LAYOUT: write_layout(vocabulary, class_counts), WEIGHTS: files[WEIGHTS]}
        self.network = FixedCNN(vocabulary, safetensors.numpy.load(files[WEIGHTS]))

    def to_files(self) -> Files:
        return self._files

    def predict(self, batch: WordBatch) -> Output:
        return self.network.predict(batch)
