"""The wells of a chain: the regions that play enters quickly and leaves slowly.

With m wells, L has m eigenvalues near 1. Once the other modes have died, every function of the
state is a combination of m *memberships* (the chance of falling into each well), and every
distribution a mixture of m distributions, one in each well. Random functions are run backward until
one adds no new direction, so a well is found even if play from the opening would never meet it.

Each well has an *anchor*, its most visited state. Membership i is 1 at anchor i and 0 at the
others. This basis makes the reduction to m states exact, and not only right for deep wells.
"""

from dataclasses import dataclass

import numpy as np

from analytic.core.arrays import Floats, Indices, unit
from analytic.core.effort import Meter, watched
from analytic.core.errors import UnresolvedError
from analytic.markov.averages import advance, decay_rates
from analytic.markov.chain import Chain
from analytic.markov.leaps import PACE, Lazy
from analytic.markov.orbit import backward_orbit, with_stride

MAX_WELLS = 12
GAP = 20  # a well lasts this many times longer than any mode that is not one
LONGEST_FAST = 1e5
SETTLING = 25  # in times of the slowest fast mode, which leaves e^-25 of it


@dataclass(frozen=True, eq=False)
class Wells:
    memberships: Floats  # [well, state]
    distributions: Floats  # [well, state]: ``settling`` lazy rounds after the anchor
    anchors: Indices
    fast_time: float  # of the slowest mode that is no well
    work: float  # the transitions that were followed to find them

    def __len__(self) -> int:
        return len(self.anchors)

    @property
    def settling(self) -> int:
        return _settling(self.fast_time)

    def reordered(self, order: Indices) -> "Wells":
        arrays = self.memberships[order], self.distributions[order], self.anchors[order]
        return Wells(*arrays, self.fast_time, self.work)


def find_wells(chain: Chain) -> Wells:
    lazy, meter = Lazy(chain), Meter()
    with watched(meter):
        fast_time = _fast_time(lazy)
        rounds = _settling(fast_time)
        features, corners = _slow_functions(lazy, rounds)
        # A corner is only the most extreme state of its basin, and may be a ripple of interpolation.
        landed = np.array([advance(lazy, unit(chain.size, corner), rounds) for corner in corners])
    rough = _memberships(features, corners)
    inside = rough.argmax(axis=0) == np.arange(len(corners))[:, None]
    anchors = np.where(inside, landed, -np.inf).argmax(axis=1)
    memberships = _memberships(features, anchors)
    distributions = np.linalg.solve(memberships[:, corners].T, landed)
    return Wells(memberships, distributions, anchors, fast_time, meter.spent)


def _settling(fast_time: float) -> int:
    return int(SETTLING * fast_time / PACE)


def _fast_time(lazy: Lazy) -> float:
    """The time of the slowest mode below the first wide gap. A mode that turns is never a well."""
    fast = 1.5 * lazy.chain.memory
    rates = decay_rates(lazy, lazy.chain.probe(np.random.default_rng(0))) / PACE
    for rate in rates[np.argsort(-rates.real)]:
        time = 1 / max(rate.real, 1e-300)
        if time < LONGEST_FAST and (time < GAP * fast or abs(rate.imag) > rate.real / 10):
            fast = max(fast, time)
    return fast


def _slow_functions(lazy: Lazy, rounds: int) -> tuple[Floats, Indices]:
    """A basis [function, state] of what lasts this long, and as many states that tell it apart."""
    generator = np.random.default_rng(1)
    features, corners = np.ones((1, lazy.size)), np.zeros(1, np.intp)

    def lasting(stride: int) -> Floats:
        orbit = backward_orbit(lazy, lazy.chain.probe(generator), stride, residual=1e-10)
        return orbit.at(-(-rounds // stride)) @ orbit.basis

    while len(features) <= MAX_WELLS:
        feature = with_stride(lazy, lasting)
        new = feature - feature[corners] @ _memberships(features, corners)
        # Fast modes leave 1e-10, and a well shows at about 0.1 unless the probe is very unlucky.
        if np.abs(new).max() < 1e-6:
            return features, corners
        features = np.vstack([features, new / np.abs(new).max()])
        corners = np.append(corners, np.abs(new).argmax())
        for well in [*range(len(corners))] * 3:  # each swap enlarges the simplex of the corners
            corners[well] = np.abs(_memberships(features, corners)[well]).argmax()
    raise UnresolvedError(f"play can lock into more than {MAX_WELLS} states.")


def _memberships(features: Floats, anchors: Indices) -> Floats:
    return np.asarray(np.linalg.solve(features[:, anchors], features))
