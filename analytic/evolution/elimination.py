"""The stationary distribution of a large sparse irreducible chain, with nothing subtracted.

An ordinary sparse solver loses the rare crossings that decide between two stable states. This is
the elimination of ``analytic.markov.gth``, by blocks and in the order of a nested dissection: a
layer of states that parts the rest in two is removed after both parts. Each block is then a dense
matrix of its own states and of the later states that they touch, its border.

The work is done in floats. If some state turns out too rare for them, it is redone in logarithms.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from analytic.core.arrays import Floats, Indices, log
from analytic.core.errors import UnsolvableError

MAX_NUMBERS = 420_000_000  # held at once: 3.4 GB
UNCUT_STATES = 96  # a part of this size is not worth cutting
LOOP_STATES = 32  # a block of this size is eliminated state by state
# Underflow loses flows under 1e-308, which is harmless if every move carries at least this.
LOG_LEAST_FLOW = -280 * np.log(10)
# Factors under e^-350 are dropped from a product of logarithms, so that none is subnormal. A sum
# over e^-310 then loses nothing that a float could show.
LOG_DROPPED, LOG_TRUSTED = -350.0, -310.0
BATCH_TERMS = 500_000


class Moves(NamedTuple):
    """Each move between two different states, once, with the log of its chance."""

    sources: Indices
    targets: Indices
    logs: Floats


class Arithmetic(NamedTuple):
    """Sums and products of numbers of at least 0, held as floats or as their logarithms."""

    zero: float
    one: float
    add: Any
    multiply: Any
    divide: Any
    product: Callable[[Floats, Floats], Floats]


def _log_product(left: Floats, right: Floats) -> Floats:
    """The matrix product: in scaled floats, and term by term where those would underflow."""
    rows, columns = (
        np.nan_to_num(side.max(axis=axis, keepdims=True), neginf=0)
        for side, axis in ((left, 1), (right, 0))
    )
    first, second = (
        np.exp(side, out=np.zeros_like(side), where=side > LOG_DROPPED)
        for side in (left - rows, right - columns)
    )
    logs = log(first @ second)
    doubtful = logs < LOG_TRUSTED
    logs += rows
    logs += columns
    if doubtful.any():
        doubtful &= np.isfinite(left).astype("f4") @ np.isfinite(right).astype("f4") > 0
        places, across = np.argwhere(doubtful), np.ascontiguousarray(right.T)
        batch = 1 + BATCH_TERMS // len(right)
        for begin in range(0, len(places), batch):
            i, j = places[begin : begin + batch].T
            terms = left[i] + across[j]
            top = terms.max(axis=1)
            terms -= top[:, None]
            logs[i, j] = top + np.log(np.exp(np.maximum(terms, -60, out=terms), out=terms).sum(1))
    return logs


FLOATS = Arithmetic(0.0, 1.0, np.add, np.multiply, np.divide, np.matmul)
LOGS = Arithmetic(-np.inf, 0.0, np.logaddexp, np.add, np.subtract, _log_product)


class Block(NamedTuple):
    """States ``begin`` to ``end`` in the order of elimination, which follow ``parts`` blocks."""

    begin: int
    end: int
    parts: int
    border: Indices
    moves: slice


def sparse_log_stationary(moves: Moves, levels: Indices) -> Floats:
    """The log of each state's long-run share.

    ``levels[state, cut]`` are whole numbers from 0 that no move changes by more than 1, so that the
    states at one level part those below from those above.
    """
    place, ordered, blocks = _planned(moves, levels)
    with np.errstate(all="ignore"):
        chances = np.exp(ordered.logs)
        logs = _normalised(np.log(_eliminated(ordered, chances, blocks, FLOATS)))
        flows = logs[ordered.sources] + ordered.logs
    if not (np.isfinite(logs).all() and flows.min() > LOG_LEAST_FLOW):
        logs = _normalised(_eliminated(ordered, ordered.logs, blocks, LOGS))
    return logs[place]


def dense_log_stationary(logs: Floats) -> Floats:
    """The same for the finite logs [state, next state], whose diagonal is ignored."""
    visits = _visits(logs[:-1, :-1], logs[:-1, -1:], LOGS)
    return _normalised(np.append(_log_product(logs[-1:, :-1], visits), 0))


def _normalised(logs: Floats) -> Floats:
    logs = logs - logs.max()
    return np.asarray(logs - np.log(np.exp(logs).sum()))


def _dissected(states: Indices, levels: Indices, found: list[tuple[Indices, int]]) -> None:
    """Append each block's states, and the number of parts that it separates."""
    if len(states) > UNCUT_STATES:
        own, cuts = levels[states], levels.shape[1]
        width = int(own.max()) + 1
        at = np.bincount((own + width * np.arange(cuts)).ravel(), minlength=width * cuts)
        at = at.reshape(cuts, width)
        below = at.cumsum(axis=1) - at
        merit = below * (len(states) - below - at) / (at + 1)
        cut, level = divmod(int(merit.argmax()), width)
        if merit[cut, level] > 0 and at[cut, level]:
            _dissected(states[own[:, cut] < level], levels, found)
            _dissected(states[own[:, cut] > level], levels, found)
            found.append((states[own[:, cut] == level], 2))
            return
    found.append((states, 0))


def _planned(moves: Moves, levels: Indices) -> tuple[Indices, Moves, list[Block]]:
    """Each state's place in the order, the moves between places, and the blocks."""
    count = len(levels)
    groups: list[tuple[Indices, int]] = []
    _dissected(np.arange(count), levels, groups)
    place = np.argsort(np.concatenate([states for states, _ in groups]))
    sources, targets = place[moves.sources], place[moves.targets]
    earlier = np.minimum(sources, targets)
    order = np.argsort(earlier)
    earlier, later = earlier[order], np.maximum(sources, targets)[order]
    blocks: list[Block] = []
    waiting: list[Indices] = []
    begin = kept = 0
    for states, parts in groups:
        end = min(begin + len(states), count - 1)  # the last state stays
        own = slice(*np.searchsorted(earlier, [begin, end]))
        touched = np.concatenate([later[own], *(waiting.pop() for _ in range(parts))])
        waiting.append(np.unique(touched[touched >= end]))
        blocks.append(Block(begin, end, parts, waiting[-1], own))
        size, border = end - begin, len(waiting[-1])
        kept += size * border
        working = (size + border) ** 2 + 2 * size**2 + sum(len(one) ** 2 for one in waiting)
        if kept + working > MAX_NUMBERS:
            raise UnsolvableError(
                f"the {count:,} states of this chain are so closely linked that solving it would "
                "take over 4 GB. Use a smaller size or fewer kinds, leave out mutation for the "
                "limit of rare mutations, or simulate."
            )
        begin = end
    return place, Moves(sources[order], targets[order], moves.logs[order]), blocks


def _eliminated(moves: Moves, chances: Floats, blocks: list[Block], using: Arithmetic) -> Floats:
    """Each state's share, relative to that of the last."""
    local = np.zeros(blocks[-1].end + 1, np.intp)
    waiting: list[tuple[Indices, Floats]] = []
    entries = []  # [border, own state]: the time there, for each unit of time on the border
    for begin, end, parts, border, own in blocks:
        size, width = end - begin, end - begin + len(border)
        local[begin:end], local[border] = np.arange(size), np.arange(size, width)
        table = np.full((width, width), using.zero)
        table[local[moves.sources[own]], local[moves.targets[own]]] = chances[own]
        for _ in range(parts):
            _add_onto(table, local, *waiting.pop(), using)
        if size:
            leaving = using.add.reduce(table[:size, size:], axis=1, keepdims=True)
            entry = using.product(table[size:, :size], _visits(table[:size, :size], leaving, using))
            onward = using.product(entry, table[:size, size:])
            waiting.append((border, using.add(onward, table[size:, size:], out=onward)))
            entries.append((begin, end, border, entry))
            del onward
        del table
    shares = np.full(len(local), using.one)
    for begin, end, border, entry in reversed(entries):
        shares[begin:end] = using.product(shares[None, border], entry)
    return shares


def _add_onto(
    table: Floats, local: Indices, border: Indices, moves: Floats, using: Arithmetic
) -> None:
    """Add the moves among a part's border, a few rows at a time, which bounds the copies."""
    places, flat = local[border], table.reshape(-1)
    batch = 1 + BATCH_TERMS // len(places)
    for first in range(0, len(places), batch):
        cells = places[first : first + batch, None] * len(table) + places
        flat[cells] = using.add(flat[cells], moves[first : first + batch])


def _visits(moves: Floats, leaving: Floats, using: Arithmetic) -> Floats:
    """[state, state]: the expected steps at the second, from the first, until the set is left."""
    size, add, product = len(moves), using.add, using.product
    if size <= LOOP_STATES:
        table = np.hstack([moves, leaving, np.where(np.eye(size), using.one, using.zero)])
        for state in range(size):
            row = table[state]
            onward = using.divide(row, add.reduce(row[state + 1 : size + 1]))
            add(table, using.multiply(table[:, state, None], onward), out=table)
            table[state], table[:, state] = onward, using.zero
        return table[:, size + 1 :]
    first, second = slice(size // 2), slice(size // 2, None)
    across = add.reduce(moves[first, second], axis=1, keepdims=True)
    within = _visits(moves[first, first], add(leaving[first], across), using)
    exits, entries = product(within, moves[first, second]), product(moves[second, first], within)
    visits = np.empty((size, size))
    visits[second, second] = _visits(
        add(moves[second, second], product(moves[second, first], exits)),
        add(leaving[second], product(entries, leaving[first])),
        using,
    )
    visits[second, first] = product(visits[second, second], entries)
    visits[first, second] = product(exits, visits[second, second])
    visits[first, first] = add(within, product(exits, visits[second, first]))
    return visits
