"""The random numbers of a replicate, which both engines use alike.

Replicate i of a seed owns words 4i to 4i + 3 of ``numpy.random.PCG64(seed)``. The first three are
the state of its SFC64 generator. The fourth is spare: it serves draws made outside the rounds:
the length of a match that ends at random, and the seed of a Mesa model's own ``rng``.

Every round takes two uniform numbers from the generator: the row player's, then the column
player's. A player carries out the first action whose cumulative probability, noise included,
exceeds its number.
"""

import secrets

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import options

WORDS = 4
SPARE = 3


def resolve_seed(seed: int | None) -> int:
    """The checked seed, or a new one that is short enough to type again."""
    return secrets.randbits(32) if seed is None else options.SEED(seed)


def stream_words(seed: int, count: int, first: int = 0) -> NDArray[np.uint64]:
    """The words of ``count`` replicates, indexed [replicate - first, word]."""
    return np.random.PCG64(seed).advance(WORDS * first).random_raw((count, WORDS))


def generator_state(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SFC64's a, b, c and counter, along the last axis."""
    state = words.copy()
    state[..., SPARE] = 1
    return state


def generator(words: NDArray[np.uint64]) -> np.random.Generator:
    """The NumPy generator of the replicate that owns these words."""
    bits = np.random.SFC64(0)
    bits.state = {**bits.state, "state": {"state": generator_state(words)}}
    return np.random.Generator(bits)


def random_lengths(seed: int, count: int, continuation: float) -> NDArray[np.int64]:
    """Each replicate's rounds, if every round is followed by another with this chance."""
    if continuation == 0:
        return np.ones(count, np.int64)
    uniform = (stream_words(seed, count)[:, SPARE] >> np.uint64(11)) * 2.0**-53
    return np.asarray(1 + np.log1p(-uniform) // np.log(continuation), np.int64)
