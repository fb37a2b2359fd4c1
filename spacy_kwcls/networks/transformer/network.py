"""A transformer encoder that reads a text of any length in overlapping windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from ...errors import InputError
from ...text.markup import blank_markup
from ...text.vocabulary import Vocabulary, WordBatch
from ..pooled import PooledNetwork, first_greatest

Array = np.ndarray

# The place of a word piece that stands for no text.
NOWHERE = -1


@dataclass(frozen=True)
class EncoderSettings:
    name: str
    features: int
    window: int
    stride: int
    pieces_at_once: int
    mixed_precision: bool


class Window(NamedTuple):
    text: int
    pieces: Array
    places: Array
    """The offset in the text of each piece's last character."""


class WindowedEncoder(PooledNetwork):
    """Its features are projections of the encoder's output at each word piece."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        class_counts: Sequence[int],
        encoder: Any,
        tokenizer: Any,
        settings: EncoderSettings,
    ) -> None:
        super().__init__(vocabulary, settings.mixed_precision)
        self.settings = settings
        self.encoder = encoder
        self.tokenizer = tokenizer
        # A copy, since the tokenizer's own settings may cut a text short.
        backend = tokenizer.backend_tokenizer
        self._splitter = type(backend).from_str(backend.to_str())
        self._splitter.no_truncation()
        self._splitter.no_padding()
        sample = self._splitter.encode("a")
        first, last = sample.sequence_ids.index(0), sample.sequence_ids[::-1].index(0)
        self._opening, self._closing = sample.ids[:first], sample.ids[len(sample.ids) - last :]
        positions = getattr(encoder.config, "max_position_embeddings", 1 << 30)
        room = min(positions, tokenizer.model_max_length) - first - last
        if settings.window > room:
            raise InputError(f"The encoder reads {room} word pieces at most. Lower `window`.")
        self.projection = nn.Linear(encoder.config.hidden_size, settings.features, bias=False)
        self.add_tasks(settings.features, class_counts)

    def windows(self, texts: Sequence[str]) -> Iterator[Window]:
        size, stride = self.settings.window, self.settings.stride
        edges = len(self._opening), len(self._closing)
        for number, text in enumerate(texts):
            # The tokenizer refuses a lone surrogate, which JSON can hold.
            found = self._splitter.encode(
                blank_markup(text).encode(errors="replace").decode(), None, False, False
            )
            pieces, places = found.ids, np.array([end - 1 for _, end in found.offsets], np.int64)
            for start in range(0, max(len(pieces) - size + stride, 1), stride):
                own = [*self._opening, *pieces[start : start + size], *self._closing]
                marks = np.pad(places[start : start + size], edges, constant_values=NOWHERE)
                yield Window(number, np.array(own, np.int64), marks)

    def pool(self, batch: WordBatch) -> tuple[torch.Tensor, torch.Tensor]:
        """A winner is the offset of a character in its text."""
        windows = sorted(self.windows(batch.texts), key=lambda window: len(window.pieces))
        parts = self._parts(windows)
        # Only the last parts keep their activations. The backward pass runs the others again.
        # It draws the same dropout masks only on the device of a tensor argument: hence the bias.
        to_come = np.cumsum([len(part) * len(part[-1].pieces) for part in parts[::-1]])[::-1]
        results = [
            checkpoint(lambda own, _: self._pool_part(own), part, self.bias, use_reentrant=False)
            if pieces > self.settings.pieces_at_once and torch.is_grad_enabled()
            else self._pool_part(part)
            for part, pieces in zip(parts, to_come, strict=True)
        ]
        tops, places = map(torch.cat, zip(*results, strict=True))
        winners = first_greatest(tops.detach(), np.array([window.text for window in windows]))
        return tops.gather(0, winners), places.gather(0, winners)

    def credit_words(self, batch: WordBatch, lifts: Array, winners: Array) -> Array:
        credit = np.zeros(len(batch.rows), np.float32)
        for offsets, start, own, places in zip(
            batch.offsets, batch.bounds, lifts, winners, strict=False
        ):
            # A mark of punctuation speaks for the word before it.
            words = np.searchsorted(offsets[:, 0], places, side="right") - 1
            np.add.at(credit, start + words[words >= 0], own[words >= 0])
        return credit

    def inherit_features(self, other: Self) -> None:
        """The encoder itself was loaded from `other`'s files."""
        if self.projection.weight.shape != other.projection.weight.shape:
            raise InputError("The saved network has another number of features than this.")
        self.projection.load_state_dict(other.projection.state_dict())

    def _parts(self, windows: list[Window]) -> list[list[Window]]:
        """Runs of windows of like length, each of at most `pieces_at_once` when padded."""
        parts: list[list[Window]] = [[]]
        for window in windows:
            part, length = parts[-1], len(window.pieces)
            full = (len(part) + 1) * length > self.settings.pieces_at_once
            if part and (full or length > max(1.5 * len(part[0].pieces), 32)):
                parts.append(part := [])
            part.append(window)
        return parts

    def _pool_part(self, windows: list[Window]) -> tuple[torch.Tensor, torch.Tensor]:
        def padded(rows: list[Array], value: int) -> torch.Tensor:
            table = np.full((len(rows), max(len(rows[-1]), 1)), value)
            for target, row in zip(table, rows, strict=True):
                target[: len(row)] = row
            return torch.from_numpy(table).to(self.bias.device)

        pieces = padded([w.pieces for w in windows], self.tokenizer.pad_token_id or 0)
        real = padded([np.ones(max(len(w.pieces), 1)) for w in windows], 0)
        with self.precision():
            states = self.encoder(input_ids=pieces, attention_mask=real).last_hidden_state
            values = self.projection(states)
        tops, where = values.masked_fill(real[:, :, None] == 0, -torch.inf).max(dim=1)
        return tops.float(), padded([w.places for w in windows], NOWHERE).gather(1, where)
