"""The state from which each lane of a match starts, and the layout that matches may share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ipdsim.core.errors import UnsolvableError
from ipdsim.kernels.factory import family_of
from ipdsim.kernels.lanes import FIRST_SEAT, NOISE, WIDTH, Family, Reals, Seat, Sitting
from ipdsim.players import Player, QLearner
from ipdsim.specifications.jobs import table_entries
from ipdsim.specifications.match import Match

NARROW, MANY_ENTRIES = 16, 2000  # a full block of so many entries take 1 MB
MAX_STORE = 3_500_000  # numbers per lane and seat, as in the largest Q-table: 2 GB for a block

_Shared = tuple[tuple[int, int], tuple[int, int], int]  # the shape, cooperative actions, and width
_Kind = tuple[Family, int, int]  # a seat's family, and the lengths of its rows and its store


class Layout(NamedTuple):
    """What the lanes of a block have in common."""

    families: tuple[Family, Family]
    seats: tuple[Seat, Seat]
    cooperative: tuple[int, int]
    sizes: tuple[int, int]  # of the stores


class Starts(NamedTuple):
    """Those ``members`` of a list of matches that have one layout, with [member, row] for each."""

    layout: Layout
    members: list[int]
    reals: Reals
    stores: tuple[Reals, Reals]


def width_for(match: Match) -> int:
    """Large Q-tables are played in narrow blocks, which stay in the second-level cache."""
    row, column = match.seated
    tabular = isinstance(row, QLearner) or isinstance(column, QLearner)
    return NARROW if tabular and table_entries(match) > MANY_ENTRIES else WIDTH


def starts_of(
    matches: Sequence[Match], lone: bool, careful: bool, memo: dict[Any, Any]
) -> list[Starts]:
    """The matches by layout. A ``lone`` lane has a block to itself. ``memo`` is the families'."""
    groups: dict[tuple[_Shared, _Kind, _Kind], tuple[list[int], list[Any]]] = {}
    game, width = None, 0
    for member, match in enumerate(matches):
        if (wanted := 1 if lone else width_for(match)) != width or match.game is not game:
            game, width = match.game, wanted
            sittings = [Sitting(game, seat, width, careful=careful, memo=memo) for seat in (0, 1)]
            shared, symmetric = (game.shape, game.cooperative, width), _is_mirror(*sittings)
        first, second = match.seated
        row = _seated(first, sittings[0])
        column = row if symmetric and second is first else _seated(second, sittings[1])
        members, parts = groups.setdefault((shared, row[0], column[0]), ([], []))
        members.append(member)
        parts.append((match.noises, *row[1], *column[1]))
    return [_stacked(*key, *group) for key, group in groups.items()]


def _is_mirror(row: Sitting, column: Sitting) -> bool:
    """Whether a player would start alike in either seat."""
    game = row.game
    alike = game.actions[0] == game.actions[1] and game.cooperative[0] == game.cooperative[1]
    return alike and row.payoffs.tobytes() == column.payoffs.tobytes()


def _seated(player: Player, sitting: Sitting) -> tuple[_Kind, tuple[Reals, Reals]]:
    family = family_of(player, sitting)
    rows, store = start = family.start(player, sitting)
    if len(store) > MAX_STORE:
        raise UnsolvableError(
            f"a player's memory takes {len(store):,} numbers, and the compiled engine holds "
            f"{MAX_STORE:,}. Shorten the memory, or use the mesa engine."
        )
    return (family, len(rows), len(store)), start


def _stacked(
    shared: _Shared,
    row: _Kind,
    column: _Kind,
    members: list[int],
    parts: list[Any],
) -> Starts:
    """``parts`` has each member's noises, then each seat's rows and store."""
    (m, n), cooperative, width = shared
    noises, row_rows, row_store, column_rows, column_store = map(np.array, zip(*parts, strict=True))
    middle = FIRST_SEAT + m + row[1] + FIRST_SEAT
    seats = (
        Seat(0, m, n, width, FIRST_SEAT, FIRST_SEAT + m),
        Seat(1, n, m, width, middle, middle + n),
    )
    reals = np.ones((len(members), middle + n + column[1]))  # the weights stay 1
    for seat, rows in zip(seats, (row_rows, column_rows), strict=True):
        reals[:, seat.weights + NOISE] = noises[:, seat.number]
        reals[:, seat.rows : seat.rows + rows.shape[1]] = rows
    layout = Layout((row[0], column[0]), seats, cooperative, (row[2], column[2]))
    stores = row_store.astype(float, copy=False), column_store.astype(float, copy=False)
    return Starts(layout, members, reals, stores)
