"""Many rounds in one call: compiled if the chain has a ``plane``, and else one by one.

A leap is made for one ``seed``, and serves for whatever rounds and sums make of that vector. So it
may use a symmetry that the seed has. With None it serves for any vector.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from analytic.core.arrays import Floats, are_alike
from analytic.core.effort import spend
from analytic.markov.chain import Chain, Leap, Step, Walk, cost

if TYPE_CHECKING:
    from analytic.markov.plane import Plane

PACE = 0.75  # the chance that the lazy chain plays a round
EASY = 1.5e5  # the cost up to which a solve is over about as soon as the compiler would be ready
PIECE = 50_000_000  # transitions between two looks at the allowance, the progress bar and Ctrl-C


class Planar(ABC):
    """A chain whose rounds can be compiled. That depends on the chain alone, so answers repeat."""

    is_hard = False  # to be set by whoever will follow it for much longer than its cost suggests

    @abstractmethod
    def plane(self) -> "Plane | None":
        """None if it has another shape."""


class Lazy:
    """The chain that sometimes skips a round. It has the same wells, and no cycle lasts in it."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.size, self.outcomes, self.memory = chain.size, chain.outcomes, chain.memory / PACE

    def forward(self, distribution: Floats, weights: Floats | None = None) -> Floats:
        return PACE * self.chain.forward(distribution) + (1 - PACE) * distribution

    def backward(self, values: Floats, weights: Floats | None = None) -> Floats:
        return PACE * self.chain.backward(values) + (1 - PACE) * values

    @property
    def chances(self) -> Floats:
        return self.chain.chances

    def start(self) -> Floats:
        return self.chain.start()


def plane_of(chain: Walk) -> "Plane | None":
    chain = chain.chain if isinstance(chain, Lazy) else chain
    if isinstance(chain, Planar) and (chain.is_hard or cost(chain) > EASY):
        return chain.plane()
    return None


def leap(chain: Walk, seed: Floats | None, *, forward: bool, weights: Floats | None = None) -> Leap:
    """Rounds of the chain, or of the sum of weights[x] K_x."""
    if plane := plane_of(chain):
        pace = PACE if isinstance(chain, Lazy) else 1
        return _counted(plane.leap(seed, forward, pace, weights), chain)
    step: Step = chain.forward if forward else chain.backward
    if weights is not None:
        step = partial(chain.forward if forward else chain.backward, weights=weights)
    return _counted(partial(repeat, step), chain)


def log_leap(chain: Chain, seed: Floats, stencil: int, kept: Floats | None = None) -> Leap:
    """Backward rounds of a function's logarithm, after each of which it is 0 where not ``kept``."""
    if plane := plane_of(chain):
        return _counted(plane.log_leap(seed, stencil, kept), chain)
    landing, log_chances = chain.landing(stencil), chain.log_chances

    def step(logs: Floats) -> Floats:
        terms = landing(logs)
        terms += log_chances
        top = terms.max(axis=0)
        terms -= top
        np.exp(np.maximum(terms, -100, out=terms), out=terms)  # denormal numbers are slow
        logs = top + np.log(terms.sum(axis=0))
        return logs if kept is None else np.asarray(logs * kept)

    return _counted(partial(repeat, step), chain)


def mirror(chain: Walk, vector: Floats) -> Floats | None:
    """The vector with the seats swapped, if the chain is known to be the same that way."""
    plane = plane_of(chain)
    return None if plane is None else plane.mirror(vector)


def is_symmetric(chain: Walk, vector: Floats) -> bool:
    return (image := mirror(chain, vector)) is not None and are_alike(vector, image)


def each_once(chain: Walk, question: Callable[[Floats], Floats], vectors: Floats) -> Floats:
    """``question(vector)[..., state]`` for each. A mirror image has the mirrored answer."""
    answers: list[Floats] = []
    for index, vector in enumerate(vectors):
        image = mirror(chain, vector)
        twins = (i for i in range(index) if image is not None and are_alike(image, vectors[i]))
        twin = next(twins, None)
        found = None if twin is None else mirror(chain, answers[twin])
        answers.append(question(vector) if found is None else found)
    return np.array(answers)


def repeat(step: Step, vector: Floats, times: int) -> Floats:
    for _ in range(times):
        vector = step(vector)
    return vector


def _counted(rounds: Leap, chain: Walk) -> Leap:
    transitions = chain.size * chain.outcomes
    most = max(1, PIECE // transitions)

    def counted(vector: Floats, times: int) -> Floats:
        for done in range(0, times, most):
            spend(transitions * min(most, times - done))
            vector = rounds(vector, min(most, times - done))
        return vector

    return counted
