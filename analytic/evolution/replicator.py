"""The replicator dynamics dx_i/dt = x_i ((A x)_i - x . A x) of an infinite population.

At a rest point all kinds that are present earn the same, so each set of kinds is one linear system.
Payoffs that differ by no more than ``tolerance`` count as equal.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.integrate import LSODA
from scipy.optimize import linprog
from scipy.special import softmax

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import UnsolvableError

MAX_KINDS = 16  # 65,535 sets of kinds
ROUNDING = 1e-12  # of the payoffs' spread: what a small linear solve may lose
LEAST_SHARE = 1e-9  # a kind with less is absent, and the point belongs to a smaller set
MAX_STEPS = 5000  # of the integrator: some fifty cycles
AT_REST = 1e-11  # of the payoffs' spread: the speed at which a path has ended
CREEP = 1e-5  # speed times time. A share that falls like a power of time has about this left to go
NEAR = 1e-4  # how far from its rest point such a path may therefore end


class RestPoint(NamedTuple):
    """``stability`` is ``stable``, ``unstable``, or ``neutral`` where first order cannot tell.

    A point that is not ``isolated`` stands for a line or face of rest points with the same kinds,
    and is one that no absent kind can invade if there is such a one.
    ``error`` is how far the payoffs' errors could move a share.
    """

    shares: Floats
    eigenvalues: Floats
    stability: str
    evolutionarily_stable: bool
    isolated: bool
    error: float = 0.0


def check_kinds(kinds: int) -> None:
    if kinds > MAX_KINDS:
        raise UnsolvableError(
            f"rest points can be listed for {MAX_KINDS} kinds, got {kinds:,}. "
            "Use fewer kinds, or a finite size."
        )


def rest_points(payoffs: Floats, error: float = 0, sampling_error: float = 0) -> list[RestPoint]:
    """All of them, the pure ones first and in order. ``error`` bounds that of each payoff.

    A ``sampling_error`` is too wide to say which points rest, or whole edges would seem to. It
    counts in their errors and their stability.
    """
    check_kinds(kinds := len(payoffs))
    scaled, spread = _scaled(payoffs)
    tolerance = ROUNDING + 2 * (error + float(np.spacing(abs(payoffs).max()))) / spread
    wide, points = tolerance + 2 * sampling_error / spread, []
    for size in range(1, kinds + 1):
        for present, own, isolated, shift in _balanced(scaled, size, tolerance):
            shares = np.zeros(kinds)
            shares[present] = own / own.sum()
            point, shift = _classified(scaled, shares, isolated, wide), shift * wide / tolerance
            points.append(point._replace(eigenvalues=point.eigenvalues * spread, error=shift))
    return points


def path(payoffs: Floats, start: Floats, until: float = np.inf) -> tuple[Floats, Floats, bool]:
    """Times, ``shares[time, kind]``, and whether they came to rest, from shares above 0.

    The shares are followed as logarithms, so a kind that nearly dies out can still come back.
    """
    scaled, spread = _scaled(payoffs)

    def growth(time: float, logs: Floats) -> Floats:
        shares = softmax(logs)
        earned = scaled @ shares
        return np.asarray(earned - shares @ earned)

    solver = LSODA(
        growth, 0, np.log(start), min(until * spread, 1e15), first_step=0.01, rtol=1e-10, atol=1e-10
    )
    times, shares, resting = [0.0], [start], False
    while not resting and solver.status == "running" and len(times) < MAX_STEPS:
        solver.step()
        times.append(solver.t / spread)
        shares.append(softmax(solver.y))
        rates = growth(0, solver.y)
        speed = abs(rates * shares[-1]).max()
        resting = rates.max() < AT_REST**0.75 and speed < min(AT_REST, CREEP / solver.t)
    return np.array(times), np.array(shares), bool(resting)


def snapped(end: Floats, points: list[RestPoint]) -> tuple[Floats, float, RestPoint | None]:
    """Where a path ended, the error of that, and the rest point if it is an isolated one."""
    nearest = min(points, key=lambda point: abs(point.shares - end).max())
    if nearest.isolated and abs(nearest.shares - end).max() < NEAR:
        return nearest.shares, nearest.error, nearest
    end = np.where(end > LEAST_SHARE, end, 0)
    return end / end.sum(), NEAR, None


def ties(payoffs: Floats, errors: Floats) -> Indices:
    """[own, other]: in each column, payoffs that their errors cannot tell apart share a number."""
    order = payoffs.argsort(axis=0)
    values = np.take_along_axis(payoffs, order, axis=0)
    room = np.take_along_axis(errors + np.spacing(abs(payoffs)), order, axis=0)
    apart = np.diff(values, axis=0) > room[1:] + room[:-1]
    numbers = np.zeros(payoffs.shape, np.intp)
    np.put_along_axis(numbers, order[1:], apart.cumsum(axis=0), axis=0)
    return numbers


def levelled(payoffs: Floats, numbers: Indices) -> Floats:
    """With the payoffs that are tied made equal. Else, given time, any rounding would win."""
    tied = np.where(numbers[:, None] == numbers[None], payoffs, np.nan)
    return np.asarray((np.nanmin(tied, axis=1) + np.nanmax(tied, axis=1)) / 2)


def leanings(payoffs: Floats, errors: Floats) -> Iterator[Floats]:
    """For each kind, the payoffs with all errors in its favour, and then with all against it."""
    room = errors + ROUNDING * _scaled(payoffs)[1]
    for favoured in 2 * np.eye(len(payoffs)) - 1:
        yield payoffs + favoured[:, None] * room
        yield payoffs - favoured[:, None] * room


def _scaled(payoffs: Floats) -> tuple[Floats, float]:
    """The same dynamics with payoffs from 0 to 1: a constant in a column changes nothing."""
    shifted = payoffs - payoffs.min(axis=0)
    spread = float(shifted.max()) or 1.0
    return shifted / spread, spread


def _balanced(
    payoffs: Floats, size: int, tolerance: float
) -> Iterator[tuple[Indices, Floats, bool, float]]:
    """Sets of kinds, shares above 0 at which they earn alike, if no others do, and their error."""
    sets = np.array(list(combinations(range(len(payoffs)), size)))
    own = payoffs[sets[:, :, None], sets[:, None, :]]
    systems = np.concatenate([np.ones((len(sets), 1, size)), own[:, 1:] - own[:, :1]], axis=1)
    left, values, right = np.linalg.svd(systems)
    kept = (values > size * tolerance) | (np.arange(size) == 0)
    solved = np.einsum("sk,skj->sj", left[:, 0] * kept / np.where(kept, values, 1), right)
    regular = kept.all(axis=1)
    consistent = (abs(left[:, 0]) * ~kept).max(axis=1) <= 4 * size * tolerance
    for index in np.flatnonzero(np.where(regular, solved.min(axis=1) > LEAST_SHARE, consistent)):
        shares, free = solved[index], right[index][~kept[index]].T
        if not regular[index]:
            leads = payoffs[:, sets[index]] - own[index, :1]
            shares = _among_many(shares, free, np.delete(leads, sets[index], axis=0))
        if shares.min() > LEAST_SHARE:
            shift = np.sqrt(size - 1) * tolerance / values[index][kept[index]].min()
            yield sets[index], shares, bool(regular[index]), float(shift)


def _among_many(shares: Floats, free: Floats, leads: Floats) -> Floats:
    """Of the points ``shares + free @ t``, that with the greatest least share.

    It is sought first among those at which no absent kind has a lead, ``leads @ point``.
    """
    gain = np.append(np.zeros(free.shape[1]), -1)
    inside = np.column_stack([-free, np.ones(len(shares))])
    for rivals in (leads, leads[:0]):
        limits = np.vstack([inside, np.column_stack([rivals @ free, np.zeros(len(rivals))])])
        best = linprog(gain, limits, np.append(shares, -rivals @ shares), bounds=(None, 2))
        if best.success and best.x[-1] > LEAST_SHARE:
            return np.asarray(shares + free @ best.x[:-1])
    return 0 * shares


def _classified(payoffs: Floats, shares: Floats, isolated: bool, tolerance: float) -> RestPoint:
    present, absent = np.flatnonzero(shares), np.flatnonzero(shares == 0)
    earned = payoffs @ shares
    invading = earned[absent] - shares @ earned
    own, x = payoffs[np.ix_(present, present)], shares[present]
    jacobian = x[:, None] * (own - x @ own - x @ own @ x)
    # Within the face, the first share is whatever the others leave.
    within = np.linalg.eigvals(jacobian[1:, 1:] - jacobian[1:, :1])
    eigenvalues = np.concatenate([within, invading]).astype(complex)
    greatest, margin = eigenvalues.real.max(), len(present) * tolerance
    resists = (
        isolated
        and greatest <= margin
        and _resists(payoffs, present, absent[invading >= -margin], margin)
    )
    stable = resists or (isolated and greatest < -margin)
    stability = "stable" if stable else "unstable" if greatest > margin else "neutral"
    return RestPoint(shares, eigenvalues, stability, bool(resists), isolated)


def _resists(payoffs: Floats, present: Indices, tied: Indices, tolerance: float) -> bool:
    """Maynard Smith's second condition, against every mixture of the best replies.

    z . A z must be below 0 for every change z of the shares that adds only tied kinds. Once the
    free directions are eliminated, that is strict copositivity, which Kaplan's test decides: no
    principal submatrix has a positive eigenvector whose eigenvalue is 0 or less.
    """
    moved, free = np.concatenate([present[1:], tied]), len(present) - 1
    changes = np.eye(len(payoffs))[moved] - np.eye(len(payoffs))[present[0]]
    form = -changes @ (payoffs + payoffs.T) @ changes.T / 2
    if free and np.linalg.eigvalsh(form[:free, :free])[0] <= tolerance:
        return False
    across = form[:free, free:]
    form = form[free:, free:] - across.T @ np.linalg.solve(form[:free, :free], across)
    for size in range(1, len(tied) + 1):
        for chosen in combinations(range(len(tied)), size):
            values, vectors = np.linalg.eigh(form[np.ix_(chosen, chosen)])
            if ((values <= tolerance) & (abs(np.sign(vectors).sum(axis=0)) == size)).any():
                return False
    return True
