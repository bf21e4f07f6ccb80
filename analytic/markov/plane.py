"""Compiled rounds of a 2x2 game in which each player's state is one axis of a plane.

Importing this module loads the compiler, so it waits until a match turns out to be hard.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, are_alike
from analytic.markov.assembly import LANES, OUTCOMES, ROWS, Band, compiled
from analytic.markov.chain import Leap

# A linear round is good to 1e-16 at best, so it skips the outcomes that are far rarer than that.
NEGLIGIBLE = 1e-22

Moves = Sequence[Floats]  # for each axis, [outcome, node, node where it lands]


class Plane:
    """``moves(stencil)`` interpolates from so many nodes, or with None as the chain does.

    ``log_policies`` are [outcome, node] for each axis: the log chance of that player's part in the
    outcome. If ``symmetric``, swapping the axes changes nothing but the names of outcomes.
    """

    def __init__(
        self, moves: Callable[[int | None], Moves], log_policies: Sequence[Floats], symmetric: bool
    ) -> None:
        self._moves, self._log_policies, self._symmetric = moves, log_policies, symmetric
        self._shape = rows, columns = tuple(len(policy.T) for policy in log_policies)
        self._padded = _rounded_up(rows, ROWS), _rounded_up(columns, ROWS)
        self._landings: dict[int, _Bands] = {}
        self._steps: dict[tuple[bool, bytes | None], Leap] = {}

    def leap(
        self, seed: Floats | None, forward: bool, pace: float = 1, weights: Floats | None = None
    ) -> Leap:
        factors = np.full(OUTCOMES + 1, pace, float)
        factors[-1] = 1 - pace
        if weights is not None:
            factors[:-1] *= weights
        bands = self._forward if forward else self._backward
        mirrored = factors[1] == factors[2] and self._is_symmetric(seed)
        return self._leap(False, bands, [factors] * 3, bool(mirrored))

    def step(self, vector: Floats, forward: bool, weights: Floats | None) -> Floats:
        """One round of any vector."""
        key = forward, None if weights is None else weights.tobytes()
        if key not in self._steps:
            self._steps[key] = self.leap(None, forward, weights=weights)
        return self._steps[key](vector, 1)

    def log_leap(self, seed: Floats, stencil: int, kept: Floats | None = None) -> Leap:
        if stencil not in self._landings:
            self._landings[stencil] = _Bands(self._moves(stencil), self._padded)
        arrays = [*(np.zeros((OUTCOMES, size)) for size in self._padded), np.zeros(self._padded)]
        for padded, policy in zip(arrays, self._log_policies, strict=False):
            padded[:, : len(policy.T)] = policy
        self._inside(arrays[-1])[:] = 1 if kept is None else kept.reshape(self._shape)
        mirrored = self._is_symmetric(seed) and (kept is None or self._is_symmetric(kept))
        return self._leap(True, self._landings[stencil], arrays, mirrored)

    def mirror(self, vector: Floats) -> Floats | None:
        """Of [..., state]."""
        if not self._symmetric:
            return None
        return vector.reshape(-1, *self._shape).swapaxes(1, 2).reshape(vector.shape)

    @cached_property
    def _weighted(self) -> Moves:
        """An outcome's chance is a product over the axes, so each move takes its own factor."""
        chances = (
            np.exp(policy) * (policy > math.log(NEGLIGIBLE)) for policy in self._log_policies
        )
        return [m * c[:, :, None] for m, c in zip(self._moves(None), chances, strict=True)]

    @cached_property
    def _backward(self) -> "_Bands":
        return _Bands(self._weighted, self._padded)

    @cached_property
    def _forward(self) -> "_Bands":
        return _Bands([move.transpose(0, 2, 1) for move in self._weighted], self._padded)

    @cached_property
    def _room(self) -> list[Floats]:
        return [
            _aligned(shape) for shape in (*[self._padded] * 2, (OUTCOMES * ROWS, self._padded[1]))
        ]

    def _leap(
        self, logarithmic: bool, bands: "_Bands", arrays: list[Floats], mirrored: bool
    ) -> Leap:
        rounds, owned = compiled(logarithmic), (*bands.arrays, *self._room, *arrays)
        given = *(array.ctypes.data for array in owned), *self._padded, mirrored
        planes, shape = [self._inside(plane) for plane in self._room[:2]], self._shape

        def leap(vector: Floats, times: int, alive: object = owned) -> Floats:
            """``alive`` keeps the memory that ``given`` points to."""
            planes[0][:] = vector.reshape(shape)
            rounds(*given, times)
            return planes[times % 2].flatten()

        return leap

    def _inside(self, plane: Floats) -> Floats:
        return plane[: self._shape[0], : self._shape[1]]

    def _is_symmetric(self, vector: Floats | None) -> bool:
        if vector is None or (image := self.mirror(vector)) is None:
            return False
        return are_alike(vector, image)


class _Bands:
    """Two moves [outcome, target, source], as the tables and weights that the rounds read."""

    def __init__(self, moves: Moves, padded: tuple[int, int]) -> None:
        rows, row_weights = _packed(moves[0], padded[0], ROWS)
        columns, column_weights = _packed(moves[1], padded[1], LANES)
        first, last = columns[..., Band.FIRST], columns[..., Band.LAST]
        first_read = np.where(first < last, first, padded[1]).min(axis=0)
        rows[..., Band.FIRST_READ] = first_read // LANES * LANES
        rows[..., Band.LAST_READ] = last.max(axis=0)
        diagonal = np.minimum(np.arange(1, len(rows) + 1) * ROWS // LANES, len(columns)) - 1
        rows[..., Band.LAST_READ_MIRRORED] = np.maximum.accumulate(last)[diagonal]
        rows[rows[..., Band.FIRST] == rows[..., Band.LAST], Band.LAST_READ :] = 0
        self.arrays = rows, columns, row_weights, column_weights


def _packed(move: Floats, targets: int, block: int) -> tuple[NDArray[np.int64], Floats]:
    sources = move.shape[2]
    whole = np.zeros((OUTCOMES, targets, sources))
    whole[:, : move.shape[1]] = move
    blocks = whole.reshape(OUTCOMES, -1, block, sources).transpose(1, 0, 3, 2)
    used = np.asarray(blocks.any(axis=3))
    first = used.argmax(axis=2)
    last = (sources - used[..., ::-1].argmax(axis=2)) * used.any(axis=2)
    inside = (first[..., None] <= np.arange(sources)) & (np.arange(sources) < last[..., None])
    table = np.zeros((*first.shape, len(Band)), np.int64)
    table[..., Band.FIRST], table[..., Band.LAST] = first, last
    ends = (last - first).cumsum().reshape(first.shape)
    table[..., Band.OFFSET] = block * (ends - (last - first))
    weights = _aligned((int(inside.sum()), block))
    weights[:] = blocks[inside]
    return table, weights


def _aligned(shape: tuple[int, int]) -> Floats:
    """Zeros in which no vector straddles two cache lines."""
    room = np.zeros(math.prod(shape) + 8)
    return room[-room.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


def _rounded_up(count: int, step: int) -> int:
    return count + -count % step
