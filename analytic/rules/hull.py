"""The affine hull of some states: which coordinates move, and how the others follow from them.

A rule may store constants, or every action's chance though they sum to 1. Such coordinates add no
dimension. The hull's own coordinates are a few of the state's, so they keep their meaning.
"""

from dataclasses import dataclass

import numpy as np

from analytic.core.arrays import Floats, Indices

ROUNDING = 1e-12  # of a coordinate's size: what thousands of roundings can add up to
FLAT = 1e-9  # of a coordinate's range: a departure from a plane that is put down to rounding


@dataclass(frozen=True, eq=False)
class Hull:
    origin: Floats  # a state
    moving: Indices  # the coordinates from which the others follow
    directions: Floats  # [moving coordinate, coordinate]
    tolerances: Floats  # [coordinate]

    @classmethod
    def of(cls, states: Floats) -> "Hull":
        """From ``states[state, coordinate]``."""
        offsets, ranges = states - states[0], np.ptp(states, axis=0)
        tolerances = FLAT * ranges + ROUNDING * np.abs(states).max(axis=0) + 1e-300
        left, moving = offsets / tolerances, []
        while left.size and np.abs(left).max() > 1:
            sizes = np.linalg.norm(left, axis=0) * (np.abs(left).max(axis=0) > 1)
            # The first of the large ones, so that rounding does not choose between p and 1 - p.
            moving.append(int((sizes > sizes.max() / 2).argmax()))
            direction = left[:, moving[-1]] / sizes[moving[-1]]
            for _ in range(2):
                left -= np.outer(direction, direction @ left)
        chosen = np.array(sorted(moving), np.intp)
        directions = np.linalg.lstsq(offsets[:, chosen] / ranges[chosen], offsets, rcond=None)[0]
        return cls(states[0], chosen, directions / ranges[chosen, None], tolerances)

    @property
    def dimension(self) -> int:
        return len(self.moving)

    def coordinates(self, states: Floats) -> Floats:
        """[..., moving coordinate] from [..., coordinate]."""
        return states[..., self.moving]

    def states(self, coordinates: Floats) -> Floats:
        """The inverse of ``coordinates``."""
        return self.origin + (coordinates - self.origin[self.moving]) @ self.directions

    def holds(self, states: Floats) -> bool:
        """With room for the rounding of states that were not seen."""
        gaps = np.abs(self.states(self.coordinates(states)) - states)
        return bool((gaps <= 100 * self.tolerances).all())
