"""The memory of a block of replicates, and the contract between the kernel and a family.

A replicate is a lane. Arrays are flat tables [row, lane] whose width is fixed when the kernel is
compiled, so a loop over lanes reads neighbouring addresses and becomes SIMD instructions.

- ``words``: the generator, each seat's latest action, the latest outcomes, the actions that a
  probe's prelude imposes, and the counts.
- ``reals``: for each seat its noise, one weight per action, and then its family's rows.
- ``store``: one for each seat, for rows whose number is known only at run time.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ipdsim.games import Game
from ipdsim.kernels.arithmetic import GENERATOR_ROWS
from ipdsim.kernels.compiler import inlined
from ipdsim.kernels.constants import Constants

Reals = NDArray[np.float64]
Words = NDArray[np.int64]

VECTOR = 8  # lanes in the widest SIMD register
# Enough lanes to hide the latency of a round, and few enough for the first-level cache. With 64,
# a lane's rows would lie a power of two apart, and their loads would get in each other's way.
WIDTH = 72

ACTION = GENERATOR_ROWS  # rows of ``words``
SEQUENCE = ACTION + 2
IMPOSED = SEQUENCE + 1  # each seat's action, or a negative number where it is free
COUNTS = IMPOSED + 2
NOISE = -1  # the row of ``reals``, counted from a seat's weights
FIRST_SEAT = 1
FAULT = 0  # among the rows of a family that can fail: not 0 once a lane has

# Up to this many alternatives, a chain of SIMD selects is faster than indexing lane by lane.
FEW = 9


@dataclass(frozen=True)
class Seat(Constants):
    """What is constant about one seat when the kernel is compiled."""

    number: int
    actions: int
    other_actions: int
    width: int
    weights: int  # the first of its rows in ``reals``
    rows: int  # the first of its family's rows


@dataclass(frozen=True)
class Sitting:
    """Where a player is to sit. ``memo`` is for a family's own use, and lasts for one run.

    If ``among_neighbours``, the neighbourhood is one opponent with one action, whose payoffs each
    round replaces by the means. A family that can fail may also flag lanes that are merely in
    doubt, unless it is to be ``careful``, which is how they are then played again.
    """

    game: Game
    seat: int
    width: int
    among_neighbours: bool = False
    careful: bool = False
    memo: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def payoffs(self) -> Reals:
        """[own action, other's]"""
        return self.game.own_payoffs(self.seat)[:, : self.other_actions]

    @property
    def other_actions(self) -> int:
        return 1 if self.among_neighbours else self.game.shape[1 - self.seat]


Lead = Callable[[Reals, Seat, int], float]


@intrinsic  # type: ignore[untyped-decorator]
def assume_lane(typing_context: Any, lane: Any) -> Any:
    """Tell the compiler that a lane's number is small and not negative.

    It does not always see so, and then tests every index for wrap-around instead of vectorising.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.assume(builder.icmp_unsigned("<", arguments[0], arguments[0].type(WIDTH)))
        return context.get_dummy_value()

    return types.none(types.int64), emit


@inlined
def skip(*arguments: Any) -> None:
    """The step of a family that has nothing to do there."""


class Family(NamedTuple):
    """One kind of player in the compiled engine.

    - ``start(player, sitting)`` gives one lane's first rows and store.
    - ``choose(reals, seat, lane)`` sets one lane's weights, in proportion to its policy.
    - ``update(reals, seat, lane, own, other)`` lets one lane learn from the actions carried out.
    - ``update_store(words, reals, store, seat, lanes, played)`` ends round ``played``, counted
      from 0, for all lanes. What needs the store goes here, so that the rest still vectorises.
      Without a store it must not read ``played``, as a lane may then begin late in its block.
    - ``payoffs`` is the first of its rows of payoffs, if it can play among neighbours.
    - ``explain(player, seat, rows)`` gives the error of a careful lane with a fault, if any can.
    - ``by_lane`` says that its store is [lane, row], so that one lane's numbers lie together.
    - ``lead(reals, seat, lane)`` gives log2 of the odds of action 1, never NaN. A softmax
      of two actions has it, and ``choose`` is then left out in most rounds (see ``screen``).
    """

    start: Callable[[Any, Sitting], tuple[Reals, Reals]]
    choose: Callable[[Reals, Seat, int], None] = skip
    update: Callable[[Reals, Seat, int, int, int], None] = skip
    update_store: Callable[[Words, Reals, Reals, Seat, int, int], None] = skip
    payoffs: int = 0
    explain: Callable[[Any, Seat, Reals], Exception] | None = None
    by_lane: bool = False
    lead: Lead | None = None

    @property
    def steps(self) -> tuple[Any, Any, Any]:
        return self.choose, self.update, self.update_store

    @property
    def name(self) -> str:
        """The same in every process, and different for different code."""
        steps = filter(None, (*self.steps, self.lead))
        return f"{[f'{step.__module__}.{step.__name__}' for step in steps]} {self.payoffs}"


@inlined
def actions_of(words: Words, seat: Seat, lane: int) -> tuple[int, int]:
    """The latest actions: the seat's own, then the other's."""
    own = words[(ACTION + seat.number) * seat.width + lane]
    return own, words[(ACTION + 1 - seat.number) * seat.width + lane]
