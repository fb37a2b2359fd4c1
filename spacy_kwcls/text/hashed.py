"""Words that a model knows without holding them: each is a keyed hash.

The key is saved too. A word can't be read out or matched across models, but a guess can be tried.
"""

from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np

Array = np.ndarray


class HashedWords(NamedTuple):
    key: int = 0
    hashes: tuple[int, ...] = ()

    def hash(self, word_keys: Array) -> Array:
        """SplitMix64's scramble, cut to 40 bits so that it can't be undone."""
        mixed = word_keys ^ np.uint64(self.key)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
        return mixed >> np.uint64(24)

    def adding(self, word_keys: Array) -> Self:
        """These and more. The first words set the key, so that training can be repeated."""
        if not self.hashes and len(word_keys):
            digest = blake2b(word_keys.tobytes(), digest_size=8).digest()
            self = self._replace(key=int.from_bytes(digest))
        new = set(self.hash(word_keys).tolist()).difference(self.hashes)
        return self._replace(hashes=(*self.hashes, *sorted(new)))
