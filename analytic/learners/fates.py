"""What can become of learners who forget nothing (alpha = 1), found from the drifts alone.

Their leads are random walks. A *margin* g is the score of one action minus that of another, and a
learner whose margins are all large plays that action, apart from noise. It departs from this with
chance under e^-g a round. So if a round adds the step s to g, and M = E exp(-theta s) < 1 for some
theta in (0, 1], the chance that it ever departs is under

    exp(-theta g) / (1 - M).

A *trap* is a region of the leads where that risk is negligible. There are three kinds:

- one seat's margins grow whatever the other does;
- a corner: both seats' margins grow while both keep to their actions;
- an edge: one seat's margins grow while the other, with two actions, keeps changing. The other's
  lead stays bounded, so its mean step is 0, and that gives the frequencies in closed form.

Corners and edges are *fates*, since they fix the long-run frequencies.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, log
from analytic.learners.scores import ScoreLearner
from analytic.markov.finite import Machine, with_noise

THETAS = np.geomspace(1e-50, 1, 600)
LEVEL = 1e-13  # a drift under this share of its terms may be rounding, so its sign is unknown
UNDECIDED = 5  # a lead that chance alone brings about


@dataclass(frozen=True, eq=False)
class Trap:
    """The leads d of both seats, the row's first, with normals @ d >= offsets."""

    actions: dict[int, int]  # what each settled seat plays for ever
    normals: Floats
    offsets: Floats
    frequencies: Floats | None = None  # of a fate

    def holds(self, leads: Floats) -> NDArray[np.bool_]:
        """For each column of ``leads``."""
        return np.asarray((self.normals @ leads >= self.offsets[:, None]).all(axis=0))


class Drifts:
    """Of two players, of whom each is a learner with alpha 1 or a machine."""

    def __init__(self, row: ScoreLearner | Machine, column: ScoreLearner | Machine) -> None:
        players = row, column
        self.rules = {seat: p for seat, p in enumerate(players) if isinstance(p, ScoreLearner)}
        self.shape = row.actions, column.actions
        self.noises = row.noise, column.noise
        self.pushes = np.hstack([rule.pushes for rule in self.rules.values()])  # [outcome, lead]
        carried = [
            np.exp(with_noise(log(np.eye(n)), noise))
            for n, noise in zip(self.shape, self.noises, strict=True)
        ]
        # [row's choice, column's choice, outcome]
        self.mixes = np.asarray(np.kron(carried[0], carried[1]), float).reshape(*self.shape, -1)

    def traps(self, risk: float) -> list[Trap]:
        """Play leaves each with at most about this chance."""
        choices = [(seat, action) for seat in self.rules for action in range(self.shape[seat])]
        found = [self._settled(seat, action, risk) for seat, action in choices]
        if len(self.rules) == 2:
            found += [self._corner(i, j, risk) for i, j in np.ndindex(self.shape)]
            found += [self._edge(seat, action, risk) for seat, action in choices]
        return [trap for trap in found if trap is not None]

    def fates(self) -> list[Trap]:
        return [trap for trap in self.traps(1e-9) if trap.frequencies is not None]

    def is_decided(self) -> bool:
        """Whether play must meet a fate or, if there is none, keep returning to small leads.

        This is known for two actions each, when no drift is 0 and play does not spiral outward.
        """
        if self.shape != (2, 2) or len(self.rules) < 2 or not self.slowest():
            return False
        outward = self._drift(self.mixes, self.pushes) * _OUTWARD
        inward = outward < 0
        if (inward == _ROUND).all() or (inward != _ROUND).all():
            # Each quarter turn multiplies the distance by its speed outward over its speed inward.
            return bool(np.log(np.abs(outward)).ravel() @ np.sign(outward).ravel() < -1e-9)
        return True

    def slowest(self) -> float:
        """The least drift, per round, of a lead in a corner or along an edge."""
        return min(abs(drift) for drift, _, _ in self._faces())

    def extent(self, risk: float) -> float:
        """In a decided match, how large a lead gets before it turns back or is trapped."""
        tails = [
            self._safe(np.sign(drift) * lead, mixes, risk)[0]
            for drift, lead, mixes in self._faces()
        ]
        start = max(np.abs(rule.opening).max() for rule in self.rules.values()) + UNDECIDED
        # While one lead comes back the other may grow, and the four corners may follow each other.
        outward = (self._drift(self.mixes, self.pushes) * _OUTWARD).reshape(4, 2)
        gains = -outward.max(axis=1) / outward.min(axis=1)
        gain = gains[gains > 1].prod()
        return float(max(tails) + start * gain + np.abs(self.pushes).max())

    def _faces(self) -> Iterator[tuple[float, Floats, Floats]]:
        """For two actions each, every lead that drifts in a corner or along an edge.

        Each comes with its drift, as a function of the leads, and with the mixes that it meets.
        """
        for mix, lead in product(self.mixes.reshape(4, 1, 4), np.eye(2)[:, None]):
            yield self._drift(mix, self.pushes @ lead.T).item(), lead, mix
        for seat, action in product(range(2), range(2)):
            if (balance := self._balance(seat, action)) is not None:
                lead = self._margins(seat, action)
                tilted = lead + self._tilts(seat, action) * self._margins(1 - seat, 0)
                drift = self._drift(balance, self.pushes @ lead.T).item()
                yield drift, tilted, self._given(seat, action)

    def _given(self, seat: int, action: int) -> Floats:
        """[the other's choice, outcome]."""
        return np.asarray(self.mixes[:, action] if seat else self.mixes[action])

    def _margins(self, seat: int, action: int) -> Floats:
        """[other action, lead]: the margins of this action, as functions of the leads."""
        actions = np.eye(self.shape[seat])
        margins = np.delete(actions[action] - actions, action, axis=0)[:, :-1]
        before = self.shape[0] - 1 if seat and 0 in self.rules else 0
        return np.pad(margins, ((0, 0), (before, self.pushes.shape[1] - before - len(margins))))

    def _settled(self, seat: int, action: int, risk: float) -> Trap | None:
        normals = self._margins(seat, action)
        offsets = self._safe(normals, self._given(seat, action), risk)
        return Trap({seat: action}, normals, offsets) if np.isfinite(offsets).all() else None

    def _corner(self, row: int, column: int, risk: float) -> Trap | None:
        normals = np.vstack([self._margins(0, row), self._margins(1, column)])
        offsets = self._safe(normals, self.mixes[row, column][None], risk)
        if not np.isfinite(offsets).all() and not any(self.noises):
            offsets = self._safe_at_rest(normals, row, column, risk)
        trap = Trap({0: row, 1: column}, normals, offsets, self.mixes[row, column])
        return trap if np.isfinite(offsets).all() else None

    def _safe_at_rest(self, normals: Floats, row: int, column: int, risk: float) -> Floats:
        """For a corner whose own outcome leaves margins as they are, such as DD when P = 0.

        Let no outcome with at most one departure lower a margin, and let each margin gain u or
        more from the corner's outcome or from its own departure. With V the sum of the n terms
        e^-g, two departures come together with chance under V^2 / 4, while V falls on average by
        (1 - e^-u) (1 - V) V^2 / n. So they ever do with chance under n V / (1 - e^-u), for small V.
        """
        steps = (self.pushes @ normals.T).reshape(*self.shape, -1)
        alone = np.vstack([np.delete(steps[:, column], row, 0), np.delete(steps[row], column, 0)])
        gain = np.maximum(steps[row, column], alone.diagonal()).min()
        if min(steps[row, column].min(), alone.min()) < 0 or gain == 0:
            return np.full(len(normals), np.inf)
        return np.full(len(normals), math.log(len(normals) ** 2 / risk) - log(-math.expm1(-gain)))

    def _edge(self, seat: int, action: int, risk: float) -> Trap | None:
        if (balance := self._balance(seat, action)) is None:
            return None
        mixes, margins = self._given(seat, action), self._margins(seat, action)
        other, tilts = self._margins(1 - seat, 0), self._tilts(seat, action)
        # The other's lead has many rounds in which to stray, so each gets a smaller risk.
        sides = ((-other, mixes[:1]), (other, mixes[1:]))
        wander = max(self._safe(*side, risk**1.25)[0] for side in sides)
        wander += np.abs(self.pushes @ other.T).max()
        offsets = self._safe(margins + tilts * other, mixes, risk) + np.abs(tilts[:, 0]) * wander
        normals = np.vstack([margins + tilts * other, margins - tilts * other])
        trap = Trap({seat: action}, normals, np.tile(offsets, 2), balance)
        return trap if np.isfinite(offsets).all() else None

    def _tilts(self, seat: int, action: int) -> Floats:
        """Adding this much of the other's lead gives a margin one drift whatever the other does."""
        first, second = self._given(seat, action) @ self.pushes
        change = (first - second)[:, None]
        other = (self._margins(1 - seat, 0) @ change).item()
        return np.asarray(-self._margins(seat, action) @ change / other)

    def _balance(self, seat: int, action: int) -> Floats | None:
        """The frequencies while this seat keeps to its action, if the other's lead is bounded."""
        if self.shape[1 - seat] != 2:
            return None
        mixes = self._given(seat, action)
        first, second = self._drift(mixes, self.pushes @ self._margins(1 - seat, 0)[0])
        if not first < 0 < second:
            return None
        return np.asarray((second * mixes[0] - first * mixes[1]) / (second - first))

    def _safe(self, normals: Floats, mixes: Floats, risk: float) -> Floats:
        """The margins from which the risk is this small, whichever of the mixes each round has."""
        steps = self.pushes @ normals.T
        losses = -np.expm1(np.minimum(-THETAS[:, None, None] * steps, 700))
        gaps = (mixes @ losses).min(axis=1)  # [theta, margin]: 1 - M
        safe = (math.log(len(normals) / risk) - log(np.maximum(gaps, 0))) / THETAS[:, None]
        return np.where((self._drift(mixes, steps) > 0).all(axis=0), safe.min(axis=0), np.inf)

    @staticmethod
    def _drift(mixes: Floats, steps: Floats) -> Floats:
        drift = mixes @ steps
        return np.where(np.abs(drift) > LEVEL * (mixes @ np.abs(steps)), drift, 0)


# [row's choice, column's choice, lead]: the sign of each lead, and which one falls in a cycle.
_OUTWARD = np.array([[[1, 1], [1, -1]], [[-1, 1], [-1, -1]]])
_ROUND = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]]], bool)
