"""Generators with a streak of extreme luck, for probes.

An agent may draw its temper from ``self.rng`` or ``self.random``, at birth or as it plays. No
imposed outcome shows what a rare draw would do, so some probes begin with draws near 0, and others
with draws near 1.
"""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

WORDS = 624  # the state of a Mersenne Twister, and so the streak: 312 uniform numbers
EXTREME_BITS = 24  # of each word, which puts a uniform number within 6e-8 of its end
SEATS = (0,), (1,), (0, 1)


class Streak:
    """Low or high draws for some ``seats``. Six consecutive numbers give every combination."""

    def __init__(self, number: int) -> None:
        self.seats = SEATS[number % len(SEATS)]
        words = np.random.default_rng(0).integers(2 ** (32 - EXTREME_BITS), size=WORDS, dtype="u4")
        key = _untempered(~words if number % 2 else words)
        twister = np.random.MT19937(0)
        twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 0}}
        self._idle = np.random.Generator(twister), (random.Random.VERSION, (*key.tolist(), 0), None)

    def during(self, model: Any, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function, with this streak in place of the model's generators while it runs."""

        def lucky(*arguments: Any, **keywords: Any) -> Any:
            self._swap(model)
            found = function(*arguments, **keywords)
            self._swap(model)
            return found

        return lucky

    def _swap(self, model: Any) -> None:
        (rng, state), self._idle = self._idle, (model.rng, model.random.getstate())
        model.rng = rng
        model.random.setstate(state)


def _untempered(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The state that a Mersenne Twister turns into these words: its four steps, undone."""
    for shift, mask in (-18, 0xFFFFFFFF), (15, 0xEFC60000), (7, 0x9D2C5680), (-11, 0xFFFFFFFF):
        tempered = words
        for _ in range(32 // abs(shift)):  # each pass makes that many more bits right
            moved = words << shift if shift > 0 else words >> -shift
            words = (tempered ^ (moved & mask)).astype(np.uint32)
    return words
