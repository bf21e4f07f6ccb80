"""Settles a round between two softmax choices of two actions in single precision, if that is sure.

Most draws lie far from the chance that they are held against. A rough exponential then gives the
action that the exact one would, for twice as many lanes in a vector. If any draw of a block lies
within ``MARGIN`` of its chance, the round is left to the exact steps, so no count ever differs.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ipdsim.kernels.arithmetic import Word, next_word, step_back
from ipdsim.kernels.compiler import inlined, inlined_for_any_size, spliced
from ipdsim.kernels.lanes import NOISE, WIDTH, Lead, Reals, Seat, Words, assume_lane

Single = np.float32
Half = np.int32

# 2^r to 7.5e-5 of itself for |r| up to 1/2. A chance is then off by at most a quarter of that.
_C0, _C1, _C2, _C3 = map(Single, (0.99992807, 0.69326099, 0.24261112, 0.05517167))
MARGIN = Single(2.5e-5)
_LARGEST_LEAD, _ROUNDER = Single(60), Single(1.5 * 2**23)
_HIGH_HALF = Word(2**64 - 2**32)


class Screen(NamedTuple):
    """Tables [lane, seat] on the stack. A word of one holds both seats' numbers."""

    noises: Any
    leads: Any
    draws: Any  # the high halves of the generator's words
    gaps: Any  # negative for action 0


@intrinsic  # type: ignore[untyped-decorator]
def _table(typing_context: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = cgutils.alloca_once(builder, context.get_value_type(types.float32), 2 * WIDTH)
        table.align = 64
        return table

    return types.CPointer(types.float32)(), emit


def _reinterpreting(kind: Any) -> Any:
    """A function that gives the same bits as that type."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(kind))

    return intrinsic(lambda typing_context, value: (kind(value), emit))


_bits, _single = _reinterpreting(types.int32), _reinterpreting(types.float32)
_halves, _words = (_reinterpreting(types.CPointer(kind)) for kind in (types.uint32, types.int64))


@spliced  # as a helper's own stack ends with it
def new_screen(reals: Reals, row: Seat, column: Seat, lanes: int) -> Screen:
    screen = Screen(_table(), _table(), _table(), _table())
    for lane in range(lanes):
        assume_lane(lane)
        row_noise = reals[(row.weights + NOISE) * row.width + lane]
        _put(screen.noises, lane, row_noise, reals[(column.weights + NOISE) * row.width + lane])
    return screen


@inlined_for_any_size
def _put(table: Any, lane: int, row: float, column: float) -> None:
    table[2 * lane], table[2 * lane + 1] = row, column


@inlined
def _put_draws(screen: Screen, lane: int, row: Word, column: Word) -> None:
    _words(screen.draws)[lane] = row >> Word(32) | column & _HIGH_HALF


@inlined_for_any_size
def gap(lead: Single, draw: np.uint32, noise: Single) -> tuple[Single, Any]:
    """A multiple of the draw less the chance of action 0, and whether its sign is in doubt."""
    lead = max(min(lead, _LARGEST_LEAD), -_LARGEST_LEAD)
    rounded = lead + _ROUNDER
    rest = lead - (rounded - _ROUNDER)
    power = _bits(_C0 + rest * (_C1 + rest * (_C2 + rest * _C3)))
    total = _single(Half(power + Half(_bits(rounded) << 23))) + Single(1)
    uniform = Single(Half(draw >> np.uint32(1))) * Single(2.0**-31)
    found = (uniform - noise) * total + (Single(2) * noise - Single(1))
    return found, abs(found) < MARGIN * total


@inlined_for_any_size
def _find_gaps(screen: Screen, lanes: int) -> bool:
    """And say whether any is in doubt."""
    doubt = False
    for i in range(2 * lanes):
        screen.gaps[i], near = gap(screen.leads[i], _halves(screen.draws)[i], screen.noises[i])
        doubt |= near
    return doubt


@spliced
def settles(
    screen: Screen,
    words: Words,
    reals: Reals,
    row: Seat,
    column: Seat,
    row_lead: Lead,
    column_lead: Lead,
    lanes: int,
) -> bool:
    """Draw the actions of all lanes. If any is in doubt, say so and take the draws back."""
    for lane in range(lanes):
        assume_lane(lane)
        _put(screen.leads, lane, row_lead(reals, row, lane), column_lead(reals, column, lane))
        first = next_word(words, lane, row.width)
        _put_draws(screen, lane, first, next_word(words, lane, row.width))
    doubt = _find_gaps(screen, lanes)
    if doubt:
        for lane in range(lanes):
            assume_lane(lane)
            step_back(words, lane, row.width)
            step_back(words, lane, row.width)
    return not doubt


@inlined
def overrule(screen: Screen, lane: int, row_action: int, column_action: int) -> None:
    _words(screen.gaps)[lane] = (1 - row_action) << 31 | (1 - column_action) << 63


@inlined
def settled_actions(screen: Screen, lane: int) -> tuple[int, int]:
    both = _words(screen.gaps)[lane]
    return int(both << 32 >= 0), int(both >= 0)
