"""The wells of a chain: the regions that play enters quickly and leaves slowly.

With m wells, L has m eigenvalues near 1. Once the other modes have died, every function of the
state is a combination of m *memberships* (the chance of falling into each well), and every
distribution a mixture of m distributions, one in each well. Random functions are run backward until
one adds no new direction, so a well is found even if play from the opening would never meet it.

Each well has an *anchor*, its most visited state. Membership i is 1 at anchor i and 0 at the
others. This basis makes the reduction to m states exact, and not only right for deep wells.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, Indices, unit
from analytic.core.effort import Meter, watched
from analytic.core.errors import UnresolvedError
from analytic.markov.averages import advance
from analytic.markov.chain import Chain
from analytic.markov.leaps import PACE, Lazy, each_once, mirror
from analytic.markov.orbit import Orbit, backward_orbit, with_stride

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

    def anchored(self, places: Floats) -> "Wells":
        """In the basis whose anchors are these ``places[well, state]``, between the nodes."""
        chances = self.memberships @ places.T
        memberships = np.asarray(np.linalg.solve(chances, self.memberships), float)
        return replace(self, memberships=memberships, distributions=chances.T @ self.distributions)


def find_wells(chain: Chain) -> Wells:
    lazy, meter = Lazy(chain), Meter()
    with watched(meter):
        search = _Search(lazy)
        features, corners = search.completed()
        rough = _memberships(features, corners)
        # A corner is only the most extreme state of its basin, and may be a ripple of the grid.
        starts = _starts(chain, corners, rough)
        landed = each_once(chain, lambda start: advance(lazy, start, search.rounds), starts)
    inside = rough.argmax(axis=0) == np.arange(len(corners))[:, None]
    anchors = np.where(inside, landed, -np.inf).argmax(axis=1)
    memberships = _memberships(features, anchors)
    distributions = np.asarray(np.linalg.solve(starts @ memberships.T, landed), float)
    return Wells(memberships, distributions, anchors, search.fast_time, meter.spent)


def has_several_wells(chain: Chain) -> bool:
    """By the first of the orbits that it takes to find them."""
    return len(_Search(Lazy(chain)).corners) > 1


def _settling(fast_time: float) -> int:
    return int(SETTLING * fast_time / PACE)


def _fast_time(chain: Chain, rates: NDArray[np.complex128]) -> float:
    """The time of the slowest mode below the first wide gap. A mode that turns is never a well."""
    fast = 1.5 * chain.memory
    for rate in rates[np.argsort(-rates.real)]:
        time = 1 / max(rate.real, 1e-300)
        if time < LONGEST_FAST and (time < GAP * fast or abs(rate.imag) > rate.real / 10):
            fast = max(fast, time)
    return fast


class _Search:
    """Gathers a basis [function, state] of what lasts, and as many states that tell it apart.

    If the seats can be swapped, the even and the odd part of a function each last, so one probe
    can give two functions. Once no odd one is left, the probes are even, which is cheaper.
    """

    def __init__(self, lazy: Lazy) -> None:
        self.lazy, self.generator = lazy, np.random.default_rng(1)
        self.features, self.corners = np.ones((1, lazy.size)), np.zeros(1, np.intp)
        self.more_even = self.more_odd = True
        orbit, stride = with_stride(lazy, self._probed)
        self.fast_time = _fast_time(lazy.chain, orbit.decay_rates(stride) / PACE)
        self.rounds = _settling(self.fast_time)
        self._take(orbit, stride)

    def completed(self) -> tuple[Floats, Indices]:
        while self.more_even or self.more_odd:
            self._take(*with_stride(self.lazy, self._probed))
        return self.features, self.corners

    def _probed(self, stride: int) -> tuple[Orbit, int]:
        probe = self.lazy.chain.probe(self.generator)
        if not self.more_odd and (image := mirror(self.lazy, probe)) is not None:
            probe = (probe + image) / 2
        return backward_orbit(self.lazy, probe, stride, residual=1e-10), stride

    def _take(self, orbit: Orbit, stride: int) -> None:
        feature = orbit.at(-(-self.rounds // stride)) @ orbit.basis
        if (image := mirror(self.lazy, feature)) is None:
            self.more_even = self.more_odd = self._added(feature)
            return
        self.more_even = self.more_even and self._added((feature + image) / 2)
        self.more_odd = self.more_odd and self._added((feature - image) / 2)

    def _added(self, feature: Floats) -> bool:
        new = feature - feature[self.corners] @ _memberships(self.features, self.corners)
        # Fast modes leave 1e-10, and a well shows at about 0.1 unless the probe is very unlucky.
        if np.abs(new).max() < 1e-6:
            return False
        if len(self.features) == MAX_WELLS:
            raise UnresolvedError(f"play can lock into more than {MAX_WELLS} states.")
        self.features = np.vstack([self.features, new / np.abs(new).max()])
        self.corners = corners = np.append(self.corners, np.abs(new).argmax())
        for well in [*range(len(corners))] * 3:  # each swap enlarges the simplex of the corners
            corners[well] = np.abs(_memberships(self.features, corners)[well]).argmax()
        return True


def _starts(chain: Chain, corners: Indices, memberships: Floats) -> Floats:
    """[well, state]: the corners, made as symmetric as the wells are."""
    starts = np.array([unit(chain.size, corner) for corner in corners])
    for well, start in enumerate(starts):
        if (image := mirror(chain, start)) is not None:
            chances = memberships @ image
            if chances[twin := chances.argmax()] > 0.9:
                starts[twin] = (start + image) / 2 if twin == well else image
    return starts


def _memberships(features: Floats, anchors: Indices) -> Floats:
    return np.asarray(np.linalg.inv(features[:, anchors]) @ features)
