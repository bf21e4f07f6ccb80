"""One game from the tables of a file: pairs, or one matrix for both players, or one for each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ipdsim.errors import InputError
from ipdsim.games.cooperation import with_cooperation
from ipdsim.games.game import Cooperative, Game
from ipdsim.games.readers.cells import Cell, read_payoffs
from ipdsim.games.readers.labels import Table, keys, likely_positions, positions, seat_named
from ipdsim.games.readers.layout import matrices
from ipdsim.games.readers.long import dilemma_table, long_table
from ipdsim.games.readers.sheets import Sheet

A_PLAYER = re.compile(r"\w['\u2019]s (payoff|profit|utilit)|\b(player|firm)\b", re.IGNORECASE)
HEADING = re.compile(
    r"(\S+ ){1,3}payoffs?:?|payoffs?:? ((to|of|for) )?\S+( \S+){0,2}", re.IGNORECASE
)
COLUMN_FIRST = re.compile(
    r"^(?!.*\b(row|player 1)\b.*\b(column|player 2)\b).*\b(column|player 2)\b[^,;.]*\bfirst\b"
    r"|\bfirst\b[^,;.]*\b(payoff|number|entry)\b((?!row|player 1)[^,;.])*\b(column|player 2)\b"
    r"|\((column|player 2)[^,()]*, (row|player 1)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Payoffs:
    """Values [row action, column action, player], with one player or two, and the names."""

    values: NDArray[np.float64]
    rows: list[str]
    columns: list[str]


def game_from_sheets(
    sheets: Sequence[Sheet],
    cooperative: Cooperative | None,
    cells: str | None,
    name: str,
    certain: bool = False,
) -> Game:
    """``certain`` says that two sheets are the row and column players', both [row][column]."""
    found = [(sheet, table) for sheet in sheets for table in _tables(sheet)]
    tables = [table for _, table in found]
    if not tables or (certain and len(tables) < len(sheets)):
        raise _nothing_found(sheets)
    read = [_read(table, cells) for table in tables]
    apart = found[0][0] is not found[-1][0]
    if len(read) > 2 or (len(read) == 2 and any(each.values.shape[2] > 1 for each in read)):
        raise InputError(
            f"there are several tables, at {' and '.join(t.place for t in tables[:3])}. A game "
            "has two players: keep one table of pairs, or one matrix for each"
            + (", or add :sheet=NAME to the path." if apart else ".")
        )
    if len(read) == 2:
        payoffs = _both(tables, read, apart, certain)
    elif read[0].values.shape[2] == 1:
        payoffs = _symmetric(tables[0], read[0])
        _check_one_matrix_is_meant(sheets)
    else:
        _check_order_of_pairs(found[0][0])
        payoffs = read[0]
    return _game(payoffs, cooperative, name)


def _tables(sheet: Sheet) -> list[Table]:
    listed = dilemma_table(sheet) or long_table(sheet)
    return [listed] if listed else matrices(sheet)


def _nothing_found(sheets: Sequence[Sheet]) -> InputError:
    """The error for a file with no block of 2x2 payoffs, naming the likeliest cause."""
    lines = [line for sheet in sheets for line in sheet.cells if sum(map(bool, line)) > 1]
    for line in lines:
        for cell in line:
            if cell.problem or (cell.is_spoilt and any(other.is_payoff for other in line)):
                cell.refuse()
    for sheet in sheets:
        for above, line, below in zip(sheet.cells, sheet.cells[1:], sheet.cells[2:], strict=False):
            for before, cell, after in zip(above, line, below, strict=True):
                if any(line) and before.is_payoff and after.is_payoff and not cell.is_payoff:
                    cell.refuse()
    cells = [cell for sheet in sheets for line in sheet.cells for cell in line if cell]
    if payoffs := [cell for cell in cells if cell.is_payoff]:
        cause = f"the payoffs from {payoffs[0].place} on do not fill two rows and two columns"
    else:
        cause = f"no cell is a number ({cells[-1]})" if cells else "it is empty"
    return InputError(
        f"no payoff table was found: {cause}. Give a row for each action, with a payoff or a pair "
        "such as (3, 0) for each of the other player's actions."
    )


def _read(table: Table, cells: str | None) -> Payoffs:
    values = np.array(read_payoffs(table.body, table.separator, cells))
    return Payoffs(values, table.rows, table.columns)


def _check_order_of_pairs(sheet: Sheet) -> None:
    for line in sheet.cells:
        text = ", ".join(cell.text for cell in line if cell and not cell.is_payoff)
        if COLUMN_FIRST.search(text[:300]):
            raise InputError(
                f"{next(filter(None, line))}, but a pair must have the row player's payoff first. "
                "Swap each pair, and remove that note."
            )


def _check_one_matrix_is_meant(sheets: Sequence[Sheet]) -> None:
    for sheet in sheets:
        name = Cell(sheet.name, "a sheet's name")
        for cell in (name, *(cell for line in sheet.cells for cell in line)):
            if HEADING.fullmatch(cell.text) and seat_named(cell.text) == 1:
                raise InputError(
                    f"{cell}, but there is only one whole matrix. Give one for each player, or "
                    "remove that heading if the game is symmetric."
                )


def _symmetric(table: Table, read: Payoffs) -> Payoffs:
    m, n, _ = read.values.shape
    if m != n:
        raise InputError(
            f"the table at {table.place} has {m} rows of {n} numbers. One matrix means a symmetric "
            "game, so it must be square. Look for a missing or extra payoff, or write pairs such "
            'as "(3, 0)".'
        )
    matrix, columns = read.values[..., 0], read.columns
    if read.rows and columns:
        order = positions(read.rows, columns) or likely_positions(read.rows, columns)
        matched = [j for j in order if j is not None]
        if len(set(matched)) == n:
            matrix, columns = matrix[:, matched], read.rows
        elif {*keys(read.rows)} & {*keys(columns)} or any(
            j not in (None, i) for i, j in enumerate(order)
        ):
            raise InputError(
                f"one matrix means a symmetric game, but the rows at {table.place} are "
                f"{read.rows} and the columns {columns}. Use the same names for both."
            )
    return Payoffs(np.dstack([matrix, matrix.T]), read.rows, columns)


def _both(tables: list[Table], read: list[Payoffs], apart: bool, certain: bool) -> Payoffs:
    """The row player's matrix and the column player's, which may be ordered or turned otherwise."""
    seats = [_seat(table) for table in tables]
    if seats[0] != seats[1] and (seats[0] == 1 or seats[1] == 0):
        tables, read = tables[::-1], read[::-1]
    first, second = read
    places = f"the matrices at {tables[0].place} and {tables[1].place}"
    row, column = first.values[..., 0], second.values[..., 0]
    rows, columns = second.rows, second.columns
    if turned := _is_turned(tables, first, second):
        column, rows, columns = column.T, columns, rows
    orders = [
        positions(ours, theirs) if ours and theirs else list(range(size))
        for ours, theirs, size in zip(
            (first.rows, first.columns), (rows, columns), column.shape, strict=True
        )
    ]
    if row.shape != column.shape or orders[0] is None or orders[1] is None:
        raise InputError(f"{places} differ in size or in their actions' names. Make them match.")
    column = column[np.ix_(orders[0], orders[1])]
    if not certain and not np.array_equal(row, column.T):
        if not turned and not _are_players(tables, seats, apart):
            raise InputError(
                f"{places} are ambiguous: two players, or two games. Head them 'row player' and "
                "'column player', or keep one"
                + (", or add :sheet=NAME to the path." if apart else ".")
            )
        alike = len(row) == len(row.T) and sorted(first.rows) == sorted(first.columns)
        if alike and not turned and np.array_equal(row, column):
            raise InputError(
                f"{places} are equal, which is ambiguous: each player's own view of a symmetric "
                "game, or equal payoffs in every outcome. Keep one matrix, or write pairs."
            )
    return Payoffs(np.dstack([row, column]), first.rows or rows, first.columns or columns)


def _seat(table: Table) -> int | None:
    """Whose matrix this is. A caption that speaks of payoffs outranks a name over the columns."""
    *captions, sheet = table.captions or ("",)
    texts = [table.corner, sheet, *reversed(captions)]
    texts.sort(key=lambda text: "payoff" not in text.lower())
    return next((seat for seat in map(seat_named, texts) if seat is not None), None)


def _are_players(tables: list[Table], seats: list[int | None], apart: bool) -> bool:
    if seats[0] != seats[1]:
        return True
    first, second = ({table.corner, *table.captions} for table in tables)
    if all(any(map(A_PLAYER.search, own)) for own in (first - second, second - first)):
        return seats[0] is None
    return not apart and not second - first


def _is_turned(tables: list[Table], first: Payoffs, second: Payoffs) -> bool:
    """Whether the second matrix has the column player's actions as its rows."""
    if first.rows and second.rows and not positions(first.rows, second.rows):
        return positions(first.columns, second.rows) is not None
    corners = [[part.strip() for part in re.split(r"[\\/]", table.corner)] for table in tables]
    return corners[0] != corners[1] and corners[0] == corners[1][::-1]


def _game(payoffs: Payoffs, cooperative: Cooperative | None, name: str) -> Game:
    values, rows, columns = payoffs.values, payoffs.rows, payoffs.columns
    if order := positions(rows, columns):
        values, columns = values[:, order], rows
    m, n, _ = values.shape
    if m == n:
        rows, columns = rows or columns, columns or rows
    actions = [
        names or [str(i + 1) for i in range(size)] for names, size in ((rows, m), (columns, n))
    ]
    return with_cooperation(
        values[..., 0], values[..., 1], actions if rows or columns else None, cooperative, name
    )
