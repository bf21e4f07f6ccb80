"""The mean map of two players, and its plainest form: sums over callables.

A state is the row's numbers, then the column's. An image of a state is one row of numbers: the
next state, then each action's chance of being chosen, then each action's weight or logit.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from analytic.core.arrays import Floats

SLACK = 1e-9  # by which rounding may take a chance below 0
STRAY = 1e-7  # of its size: a state that leaves a plane by more in one round is meant to
STEP = 1e-6  # of a central difference, whose rounding and curvature errors are then near 1e-10
PYTHON_COST = 2000  # operations of a compiled formula in the time of one call of a Python rule


@dataclass(frozen=True, eq=False)
class Side:
    """One player. ``values(state)`` are weights or logits, and ``learn(state, own, other)``."""

    opening: Floats
    actions: int
    noise: float
    by_logit: bool
    values: Callable[[Floats], Sequence[float]]
    learn: Callable[[Floats, int, int], Sequence[float]]

    @property
    def slip(self) -> float:
        """The chance of carrying out one particular action that was not chosen."""
        return self.noise / max(self.actions - 1, 1)

    def carried_out(self, chosen: Floats) -> Floats:
        return chosen * (1 - self.noise - self.slip) + self.slip


class MeanMap(ABC):
    """``cost`` is about the number of operations in one image, and bounds every search."""

    cost: float

    def __init__(self, sides: Sequence[Side]) -> None:
        self.sides = sides
        self.opening = np.concatenate([side.opening for side in sides])
        self.size, self.actions = len(self.opening), sum(side.actions for side in sides)
        self.seat_states = slice(len(sides[0].opening)), slice(len(sides[0].opening), None)
        self.seat_actions = slice(sides[0].actions), slice(sides[0].actions, None)

    @abstractmethod
    def images(
        self, states: Floats, directions: Floats | None = None, held: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """[state, number], and its derivatives along ``directions[coordinate, direction]``.

        With ``held[state, action]``, players who have a state carry out actions with those chances
        in place of their own. An image that is not defined has numbers that are not finite.
        """

    def run(
        self,
        state: Floats,
        tangent: Floats,
        rounds: int,
        hull: Floats,
        visible: Floats,
        held: Floats | None = None,
    ) -> tuple[Floats, Floats]:
        """Each round's image, and the logarithm by which it stretched ``tangent``.

        The tangent is changed in place. Each round it is multiplied by the projection ``visible``
        and rescaled. A state that rounding has carried off the projection ``hull`` is put back.
        """
        images, stretches = np.empty((rounds, self.size + 2 * self.actions)), np.empty(rounds)
        for time in range(rounds):
            image, slopes = self.images(state[None], tangent[:, None], held)
            state, moved = image[0, : self.size], visible @ slopes[0, : self.size, 0]
            back = self.opening + hull @ (state - self.opening)
            stray = (abs(back - state) / (abs(state) + abs(self.opening) + 1)).max(initial=0)
            if SLACK < stray < STRAY:
                state[:] = back
            length = float(np.linalg.norm(moved))
            if 0 < length < np.inf:
                tangent[:] = moved / length
            images[time], stretches[time] = image[0], np.log(max(length, 1e-300))
        return images, stretches

    def chances(self, images: Floats) -> Floats:
        """[..., action]: the chances of choosing the row's actions, then the column's."""
        return images[..., self.size : self.size + self.actions]

    def values(self, images: Floats) -> Floats:
        return images[..., self.size + self.actions :]

    def is_defined(self, images: Floats) -> NDArray[np.bool_]:
        defined = np.isfinite(images).all(axis=-1) & (self.chances(images) >= -SLACK).all(axis=-1)
        for side, part in zip(self.sides, self.seat_actions, strict=True):
            defined &= side.by_logit | (self.values(images)[..., part].sum(axis=-1) > 0)
        return np.asarray(defined)

    def frequencies(self, chances: Floats, weights: Floats | None = None) -> Floats:
        """[outcome]: the weighted mean over ``chances[round, action]``, with the noise."""
        row, column = (
            side.carried_out(np.atleast_2d(chances)[:, part].clip(0, 1))
            for side, part in zip(self.sides, self.seat_actions, strict=True)
        )
        weights = np.full(len(row), 1 / len(row)) if weights is None else weights
        return np.asarray(((row.T * weights) @ column).ravel())


class SummedMap(MeanMap):
    """Calls the players for every outcome, and differentiates by differences."""

    def __init__(self, sides: Sequence[Side]) -> None:
        super().__init__(sides)
        self.cost = PYTHON_COST * 2 * sides[0].actions * sides[1].actions

    def images(
        self, states: Floats, directions: Floats | None = None, held: Floats | None = None
    ) -> tuple[Floats, Floats]:
        directions = np.zeros((self.size, 0)) if directions is None else directions
        images = np.empty((len(states), self.size + 2 * self.actions))
        slopes = np.empty((*images.shape, directions.shape[1]))
        for index, state in enumerate(states):
            chances = None if held is None else held[index]
            here = images[index] = self._image(state, chances)
            for place, direction in enumerate(directions.T):
                step = STEP / (abs(direction) / (1 + abs(state))).max(initial=1e-300)
                ahead, behind = (self._image(state + s * direction, chances) for s in (step, -step))
                # At the edge of the states that a rule accepts, only one side is there.
                choices = (ahead - behind) / 2, ahead - here, here - behind
                slope = next((one for one in choices if np.isfinite(one).all()), choices[0])
                slopes[index, :, place] = slope / step
        return images, slopes

    def _image(self, state: Floats, held: Floats | None) -> Floats:
        own = [state[part] for part in self.seat_states]
        values = [np.array(side.values(one)) for side, one in zip(self.sides, own, strict=True)]
        chosen, played, after = [], [], []
        for side, value, part in zip(self.sides, values, self.seat_actions, strict=True):
            chosen.append(softmax(value) if side.by_logit else value / value.sum())
            free = side.carried_out(chosen[-1])
            played.append(held[part] if held is not None and len(side.opening) else free)
        for seat, side in enumerate(self.sides):
            joint, mean = np.outer(played[seat], played[1 - seat]), np.zeros(len(own[seat]))
            for i, j in np.argwhere(joint).tolist():
                mean += joint[i, j] * (side.learn(own[seat], i, j) - own[seat])
            after.append(own[seat] + mean)
        return np.concatenate([*after, *chosen, *values])
