"""One game from the tables of a file: pairs, or one matrix for both players, or one for each."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.errors import InputError
from ipdsim.games.cooperation import with_cooperation
from ipdsim.games.game import Cooperative, Game
from ipdsim.games.readers.cells import Notation, read_payoffs
from ipdsim.games.readers.grid import Grid
from ipdsim.games.readers.layout import matrices
from ipdsim.games.readers.lists import dilemma_table, outcome_table
from ipdsim.games.readers.names import PayoffTable, counts, positions, seat_named, words

Values = NDArray[np.float64]  # [row action, column action, player], with one player or two

HEADING = re.compile(r"(\S+ ){1,3}payoffs?:?|payoffs?:? (\S+ ?){1,4}", re.IGNORECASE)
COLUMN_FIRST = re.compile(
    r"^(?!.*\b(row|player 1)\b.*\b(column|player 2)\b).*\b(column|player 2)\b[^,;.]*\bfirst\b"
    r"|\bfirst\b[^,;.]*\b(payoff|number|entry)\b((?!row|player 1)[^,;.])*\b(column|player 2)\b"
    r"|\((column|player 2)[^,()]*, (row|player 1)",
    re.IGNORECASE,
)


def game_from_grids(
    grids: Sequence[Grid],
    notation: Notation,
    cooperative: Cooperative | None,
    name: str,
    certain: bool = False,
) -> Game:
    """``certain`` says that two grids are the row and column players', both [row][column]."""
    found = [(grid, table) for grid in grids for table in _tables(grid)]
    if not found or (certain and len(found) < len(grids)):
        raise _nothing_found(grids)
    tables = [table for _, table in found[:3]]
    payoffs = read_payoffs([list(t.body.flat) for t in tables], grids[0].separator, notation)
    read = [np.reshape(p, (*t.body.shape, -1)) for p, t in zip(payoffs, tables, strict=True)]
    pick = ", or add the setting sheet=NAME." if found[0][0] is not found[-1][0] else "."
    if sum(values.shape[2] for values in read) > 2:
        raise InputError(
            f"there are several tables, at {' and '.join(t.place for t in tables)}. A game "
            f"has two players: keep one table of pairs, or one matrix for each{pick}"
        )
    if len(read) == 2:
        table, values = _both(tables, read, pick, certain)
    else:
        _check_notes(grids, pairs=read[0].shape[2] == 2)
        table, values = tables[0], read[0]
        if values.shape[2] == 1:
            table, values = _symmetric(table, values)
    rows, columns, (m, n, _) = table.rows, table.columns, values.shape
    if order := positions(rows, columns):
        values, columns = values[:, order], rows
    if m == n:
        rows, columns = rows or columns, columns or rows
    actions = [names or [str(i + 1) for i in range(k)] for names, k in ((rows, m), (columns, n))]
    named = actions if rows or columns else None
    return with_cooperation(values[..., 0], values[..., 1], named, cooperative, name)


def _tables(grid: Grid) -> list[PayoffTable]:
    listed = dilemma_table(grid) or outcome_table(grid)
    return [listed] if listed else matrices(grid)


def _nothing_found(grids: Sequence[Grid]) -> InputError:
    """The error for a file with no block of 2x2 payoffs, naming the likeliest cause."""
    for cells, _, _ in grids:
        for (i, j), cell in np.ndenumerate(cells[:-1]):
            between = cells[i - 1, j].count and cells[i + 1, j].count and any(cells[i])
            marred = cells[i, j - 1] and re.match(r"[=(\[]|-?\d", cell.text)
            if (between or marred) and not (cell.count or cell.is_remark or cell.is_name):
                cell.refuse()
    cell = max((c for grid in grids for c in grid.cells.flat), key=lambda c: (c.count, bool(c)))
    return InputError(
        f"no payoff table was found ({cell if cell else 'the file is empty'}). Give two or more "
        "rows, each with a payoff or a pair such as (3, 0) for two or more actions."
    )


def _check_notes(grids: Sequence[Grid], pairs: bool) -> None:
    """Refuse a table beside a note which says that its payoffs are the other player's."""
    for grid in grids:
        notes = [[cell for cell in line if cell and not cell.count] for line in grid.cells]
        texts = {", ".join(c.text for c in note)[:300]: str(note[0]) for note in notes if note}
        for text, place in (texts | {grid.name: f"a sheet is called {grid.name!r}"}).items():
            if pairs and COLUMN_FIRST.search(text):
                raise InputError(
                    f"{place}, but a pair must have the row player's payoff first. "
                    "Swap each pair, and remove that note."
                )
            heading = text.partition(",")[0][:60]
            if not pairs and HEADING.fullmatch(heading) and seat_named(heading) == 1:
                raise InputError(
                    f"{place}, but there is only one whole matrix. Give one for each player, or "
                    "remove that heading if the game is symmetric."
                )


def _symmetric(table: PayoffTable, values: Values) -> tuple[PayoffTable, Values]:
    m, n, _ = values.shape
    if m != n:
        raise InputError(
            f"the table at {table.place} has {m} rows of {n} numbers. One matrix means a symmetric "
            'game, so it must be square. Mend a missing or extra payoff, or write pairs: "(3, 0)".'
        )
    rows, columns = table.rows, table.columns
    if order := positions(rows, columns):
        values, table = values[:, order], table._replace(columns=rows)
    elif rows and columns and not _correspond(rows, columns):
        raise InputError(
            f"one matrix means a symmetric game, but the rows at {table.place} are "
            f"{rows} and the columns {columns}. Use the same names for both."
        )
    return table, np.dstack([values[..., 0], values[..., 0].T])


def _correspond(rows: list[str], columns: list[str]) -> bool:
    """Whether names agree in order, as 'I defect' and 'D' do, or only count, as R's V1, V2 do."""
    ends = [["".join(words(name)[-1:]) for name in names] for names in (rows, columns)]
    alike = [[a.startswith(b) or b.startswith(a) for b in ends[1]] for a in ends[0]]
    numbered = any(counts(name.lstrip("VX") for name in names) for names in (rows, columns))
    return np.array_equal(alike, np.eye(len(rows))) or (numbered and {*rows}.isdisjoint(columns))


def _both(
    tables: list[PayoffTable], read: list[Values], pick: str, certain: bool
) -> tuple[PayoffTable, Values]:
    """The row player's matrix and the column player's, each perhaps in its own order."""
    seats = [_seat(table) for table in tables]
    step = -1 if seats[0] != seats[1] and (seats[0] == 1 or seats[1] == 0) else 1
    (first, second), (row, column) = tables[::step], (values[..., 0] for values in read[::step])
    places = f"the matrices at {first.place} and {second.place}"
    orders = [
        positions(ours, theirs) if ours and theirs else list(range(size))
        for ours, theirs, size in zip(
            (first.rows, first.columns), (second.rows, second.columns), column.shape, strict=True
        )
    ]
    corners = [re.split(r" ?[\\/] ?", table.captions[0]) for table in tables]
    turned = corners[0] != corners[1] and corners[0] == corners[1][::-1]
    if row.shape != column.shape or orders[0] is None or orders[1] is None or turned:
        raise InputError(
            f"{places} differ in size or in their names. Make them match, both with the row "
            "player's actions as rows."
        )
    column = column[np.ix_(orders[0], orders[1])]
    if not certain and not np.array_equal(row, column.T):
        if seats[0] == seats[1] and {*tables[1].captions} - {"", *tables[0].captions}:
            raise InputError(
                f"{places} are ambiguous: two players, or two games. Head them 'row player' and "
                f"'column player', or keep one{pick}"
            )
        alike = len(row) == len(row.T) and sorted(first.rows) == sorted(first.columns)
        if alike and np.array_equal(row, column):
            raise InputError(
                f"{places} are equal, which is ambiguous: each player's own view of a symmetric "
                "game, or equal payoffs in every outcome. Keep one matrix, or write pairs."
            )
    names = first.rows or second.rows, first.columns or second.columns
    return PayoffTable(first.body, *names), np.dstack([row, column])


def _seat(table: PayoffTable) -> int | None:
    """Whose matrix this is. A caption that speaks of payoffs outranks a name over the columns."""
    texts = sorted(table.captions, key=lambda text: "payoff" not in text.lower())
    return next((seat for seat in map(seat_named, texts) if seat is not None), None)
