"""A PyTorch network inside Thinc: its device, its optimiser step and its files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Self

import numpy as np
import safetensors.torch
import srsly
import torch
from spacy.vocab import Vocab
from thinc.api import Optimizer, Shim, get_torch_default_device, torch2xp, xp2torch

from ..compiled import borrowing_cores, in_forked_process
from ..errors import InputError
from ..io.outputs import Files
from ..text.vocabulary import Vocabulary, WordBatch
from .adam import SparseAdam
from .layout import LAYOUT, WEIGHTS, read_layout, write_layout
from .output import Output
from .pooled import PooledNetwork

Array = np.ndarray


class NetworkShim(Shim):
    """Holds the module, which can be built only once its words and classes are known.

    Thinc's `PyTorchShim` would pickle the module, and can't take a sparse gradient.
    """

    def __init__(self, settings: Any) -> None:
        super().__init__(None)
        self.settings = settings
        self.device = get_torch_default_device()

    def make_network(
        self, vocabulary: Vocabulary, class_counts: Sequence[int], saved: Files
    ) -> PooledNetwork:
        """A network on the CPU. `saved` has the files of one that is being loaded."""
        raise NotImplementedError

    def pretrain(self, texts: Sequence[str], vocab: Vocab, seed: int) -> None:
        """Give a new network what it can learn without labels."""

    def cores(self) -> AbstractContextManager[None]:
        """What PyTorch's arithmetic runs inside."""
        return borrowing_cores() if in_forked_process() else nullcontext()

    @property
    def network(self) -> PooledNetwork:
        if self._model is None:
            raise ValueError("The model has no weights yet: call nlp.initialize() first.")
        return self._model

    def build(
        self, vocabulary: Vocabulary, class_counts: Sequence[int], saved: Files | None = None
    ) -> None:
        with self.cores():
            network = self.make_network(vocabulary, class_counts, saved or {})
        self._model = network.to(self.device)

    def to_device(self, device_type: str, device_id: int) -> None:
        self.device = torch.device("cpu" if device_type == "cpu" else f"cuda:{device_id}")
        if self._model is not None:
            self._model.to(self.device).cache = None

    def predict(self, fwd_args: WordBatch) -> Output:
        with self.cores():
            return self.network.eval().predict(fwd_args)

    def begin_update(self, fwd_args: WordBatch, dropout: float = 0.0) -> tuple[Array, Callable]:
        """The logits, and a function that takes their gradient."""
        with self.cores():
            logits = self.network.train()(fwd_args, dropout)

        def backprop(d_logits: Array) -> None:
            with self.cores():
                logits.backward(torch.from_numpy(np.asarray(d_logits, np.float32)).to(self.device))

        return logits.detach().cpu().numpy(), backprop

    def scale_gradient(self, factor: float) -> None:
        with self.cores():
            for gradient in (p.grad for p in self.network.parameters() if p.grad is not None):
                gradient.mul_(factor)

    def finish_update(self, optimizer: Optimizer) -> None:
        with self.cores():
            for name, parameter in self.network.named_parameters():
                gradient, parameter.grad = parameter.grad, None
                if gradient is None:
                    continue
                key: Any = self.id, name
                weights = parameter.detach()
                if isinstance(optimizer, SparseAdam):
                    optimizer.step(key, weights, gradient)
                else:
                    stepped: Any = optimizer(key, torch2xp(weights), torch2xp(gradient.to_dense()))  # type: ignore[arg-type]
                    weights.copy_(xp2torch(stepped[0]))
        self.network.cache = None

    @contextmanager
    def use_params(self, params: dict[tuple[int, str], Any]) -> Iterator[None]:
        """Swap in an optimiser's averaged weights."""
        state = self.network.state_dict()
        own = {
            name: weights.clone() for name, weights in state.items() if (self.id, name) in params
        }
        self._load({name: xp2torch(params[self.id, name]) for name in own})
        try:
            yield
        finally:
            self._load(own)

    def to_files(self) -> Files:
        if self._model is None:
            return {}
        weights = {name: tensor.cpu() for name, tensor in self.saved_weights().items()}
        return {
            LAYOUT: write_layout(self.network.vocabulary, self.network.class_counts),
            WEIGHTS: safetensors.torch.save(weights),
        }

    def from_files(self, files: Files) -> None:
        if LAYOUT not in files:
            return
        with torch.random.fork_rng(devices=[]):
            self.build(*read_layout(files[LAYOUT]), files)
        weights = safetensors.torch.load(files[WEIGHTS])
        saved, own = ({n: w.shape for n, w in x.items()} for x in (weights, self.saved_weights()))
        if saved != own:
            raise InputError("The saved weights do not fit the network that config.cfg describes.")
        self._load(weights)

    def saved_weights(self) -> dict[str, torch.Tensor]:
        """Those that `network.safetensors` holds."""
        return self.network.state_dict()

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(self.to_files())

    def from_bytes(self, data: bytes) -> Self:
        self.from_files(srsly.msgpack_loads(data))
        return self

    def _load(self, weights: dict[str, torch.Tensor]) -> None:
        with self.cores():
            self.network.load_state_dict(weights, strict=False)
