"""The continuation probabilities at which two automata are an equilibrium.

The set is closed, but it may have several parts, and a part may be a single point. A seat plays a
best reply if, with its own actions fixed where it plays them and the best ones taken elsewhere, no
advantage is positive and those of its own actions are 0. So the set can begin or end only at a root
of an advantage.

A policy's advantages are rational in the continuation d, with no pole inside the unit circle. On
panels that halve towards 1 they are therefore Chebyshev series of a fixed low degree, whose roots
are all found at once. The verdict is then checked directly at each root and between them.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np
from numpy.polynomial import chebyshev

from analytic.core.arrays import Floats
from analytic.core.errors import UnsolvableError
from analytic.repeated.long_run import long_run_optimum
from analytic.repeated.process import (
    MAX_CONTINUATION,
    Appraisal,
    Flags,
    Process,
    discounted_optimum,
    evaluate,
    improve,
)
from analytic.repeated.profile import Profile

Interval = tuple[float, float]

PANELS = list(pairwise((1 - 2.0 ** -np.arange(21)).tolist()))
# A pole is at least a panel's width away, so each term is 3 + sqrt(8) times less than the last.
NODES = chebyshev.chebpts1(22)
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1))
# The middles of 64 cells, and the most that each term can differ within one (Markov's inequality).
ON_GRID = chebyshev.chebvander((np.arange(64) + 0.5) / 32 - 1, len(NODES) - 1)
GRID_MARGINS = np.arange(len(NODES)) ** 2 / 64
INSIDE = 2**0.5 - 1  # of the way along an interval: irrational, so that it is no root itself
SAME_ROOT = 1e-11
DOUBLE_ROOT = 1e-6  # rounding moves a double root off the real line by about its square root
NEARLY = 1e4  # ties, within which a root is worth checking directly
MAX_WORK = 100_000  # states, summed over the policies that are expanded: several seconds
MAX_RANDOM_STATES = 400  # beyond, elimination fills in and one expansion takes seconds


def equilibrium_continuations(profile: Profile, *, perfect: bool) -> list[Interval]:
    """Closed intervals in rising order. One that ends at 1 holds as far as MAX_CONTINUATION."""
    seats = [(profile.processes[seat], profile.plays(seat, perfect=perfect)) for seat in (0, 1)]

    def holds(continuation: float) -> bool:
        # At 0 there is no second round in which a deviation could pay.
        rounds = 1 if continuation == 0 and not perfect else None
        for seat, (process, plays) in enumerate(seats):
            optimum = discounted_optimum(process, continuation, plays.argmax(axis=1))
            if profile.mistake(seat, optimum, perfect=perfect, rounds=rounds):
                return False
        return True

    points = [0.0]
    for root in sorted(_simplest(root) for seat in seats for root in _suspects(*seat)):
        if root - points[-1] > SAME_ROOT and root < MAX_CONTINUATION:
            points.append(root)
    pieces: list[tuple[bool, float, float]] = []
    for low, high in pairwise([*points, 1.0]):
        between = holds(min(low + INSIDE * (high - low), MAX_CONTINUATION))
        closed = between or (pieces and pieces[-1][0])
        pieces += [(bool(closed or holds(low)), low, low), (between, low, high)]
    runs = (list(run) for held, run in groupby(pieces, key=lambda piece: piece[0]) if held)
    return [(run[0][1], run[-1][2]) for run in runs]


def may_hold_later(profile: Profile) -> bool:
    """Whether a pair that is no Nash equilibrium at MAX_CONTINUATION may become one above it.

    It may if its actions are best in the long run, and a deviation that still pays is not.
    """
    fading = False
    for seat, process in enumerate(profile.processes):
        plays = profile.plays(seat, perfect=False)
        try:
            lasting = long_run_optimum(process).best[0]
        except UnsolvableError:
            return False
        if (plays & ~lasting).any():
            return False
        best = discounted_optimum(process, MAX_CONTINUATION, plays.argmax(axis=1)).best[0]
        fading |= bool(((plays & ~best).any(axis=1) & ~(best & lasting).any(axis=1)).any())
    return fading


def _suspects(process: Process, plays: Flags) -> Iterator[float]:
    """Every continuation at which these actions may begin or cease to be the best."""
    free, actions = np.asarray(~plays.any(axis=1)), plays.argmax(axis=1)
    branches = np.count_nonzero(process.other, axis=1) * np.count_nonzero(process.slips[0])
    random = np.count_nonzero(branches > 1)
    pending, work = [(panel, panel) for panel in reversed(PANELS)], 0
    while pending:
        (low, high), panel = pending.pop()
        work += process.size
        if work > MAX_WORK or random > MAX_RANDOM_STATES:
            raise UnsolvableError(f"a search over {process.size:,} states would take too long.")
        point = low + INSIDE * (high - low)
        if free.any():
            actions = improve(process, point, actions, free)[0]
        curves = _Curves(evaluate(process, actions, _at(NODES, panel)), panel)
        # The policy stays the best until an advantage in a free state changes sign.
        switches = curves.roots(free[:, None])
        left = max([low, *(root for root in switches if root < point)])
        right = min([high, *(root for root in switches if root >= point)])
        for root in (*curves.roots(~free[:, None] & curves.decisive(plays)), *switches):
            if left - SAME_ROOT <= root <= right + SAME_ROOT and curves.nearly_best(plays, root):
                yield root
        pending += [(rest, panel) for rest in ((right, high), (low, left)) if _is_wide(rest)]


class _Curves:
    """The advantages[state, action] of one policy, as functions of the continuation on a panel."""

    def __init__(self, at_nodes: Appraisal, panel: Interval) -> None:
        self.series = np.tensordot(TO_SERIES, at_nodes.advantages, 1)
        self.panel = panel
        self.tie = at_nodes.tie.max(axis=0)

    def decisive(self, plays: Flags) -> Flags:
        """Which may be 0 at a place where no other surely rules out that ``plays`` are best."""
        values = np.tensordot(ON_GRID, self.series, 1)
        margin = np.tensordot(GRID_MARGINS, abs(self.series), 1) + NEARLY * self.tie
        open_cells = (np.where(plays, abs(values), values) <= margin).all(axis=(1, 2))
        return np.asarray((abs(values[open_cells]) <= margin).any(axis=0))

    def roots(self, among: Flags) -> list[float]:
        among = np.broadcast_to(among, self.tie.shape)
        series, ties = self.series[:, among], self.tie[among]
        mean, swing = np.abs(series[0]), np.abs(series[1:]).sum(axis=0)
        roots: list[float] = []
        crossing = (mean <= swing + ties) & (mean + swing > ties)
        for terms, tie in zip(series.T[crossing], ties[crossing], strict=True):
            found = chebyshev.chebroots(chebyshev.chebtrim(terms, 1e-15 * np.abs(terms).max()))
            real = found.real[(abs(found.imag) < DOUBLE_ROOT) & (abs(found.real) < 1 + DOUBLE_ROOT)]
            if self.panel[0] == 0:  # rounding splits a multiple root at 0 into false ones near it
                real = real[abs(chebyshev.chebval(INSIDE * (real + 1) - 1, terms)) > tie]
            roots.extend(_at(_polished(terms, real), self.panel).tolist())
        return roots

    def nearly_best(self, plays: Flags, continuation: float) -> bool:
        low, high = self.panel
        advantages = chebyshev.chebval(2 * (continuation - low) / (high - low) - 1, self.series)
        return bool((np.where(plays, abs(advantages), advantages) <= NEARLY * self.tie).all())


def _polished(terms: Floats, roots: Floats) -> Floats:
    """One step of Newton's method, as eigenvalues lose digits where the last term is tiny."""
    values, slopes = (chebyshev.chebval(roots, c) for c in (terms, chebyshev.chebder(terms)))
    simple = abs(slopes) > 100 * DOUBLE_ROOT * np.abs(terms).max()
    return np.asarray(roots - np.divide(values, slopes, out=np.zeros(len(roots)), where=simple))


def _at(places: Floats, panel: Interval) -> Floats:
    """The continuations at these places in [-1, 1]."""
    return panel[0] + (places + 1) / 2 * (panel[1] - panel[0])


def _is_wide(interval: Interval) -> bool:
    return interval[1] - interval[0] > SAME_ROOT


def _simplest(root: float) -> float:
    """2/3 for a root within rounding of it."""
    simple = float(Fraction(root).limit_denominator(1000))
    return simple if abs(simple - root) < 1e-13 else root
