"""Games from users' files and DataFrames. Whatever has two readings is refused, with its place.

A sheet becomes a grid of ``cells``, in which ``layouts`` finds tables. They make one game: pairs,
or one matrix for both players, or one for each. Other files go to ``data`` or ``solvers``.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ipdsim.core import files, tables
from ipdsim.core.errors import InputError
from ipdsim.games.cooperation import with_cooperation
from ipdsim.games.game import Cooperative, Game
from ipdsim.games.readers import cells
from ipdsim.games.readers.cells import Grid, Matrix, Payoffs, frame_grid, sheet_grid, text_grid
from ipdsim.games.readers.data import game_from_data
from ipdsim.games.readers.layouts import Table, counts, find_tables, order, seat, words
from ipdsim.games.readers.solvers import read_solver

MAX_BYTES = 5 * files.MEGABYTE  # 100x100 pairs at full precision take a tenth of this
COLUMN = r"((?!\brow|player 1).)*\b(column|player 2)\b"  # named before the row player is
# Notes such as "column player first", "in each cell: (column, row)" and "first the column player".
COLUMN_FIRST = rf"(?i){COLUMN}[^,;.]*\bfirst\b|{COLUMN}[^,()]*, (row|player 1).*\)|first {COLUMN}"
AS_ROWS = "both with the row player's actions as rows"
KEEP_ONE = "keep one table (in a workbook, with the setting sheet=NAME)"


def read_file(path: files.PathLike, cooperative: Cooperative | None, **told: str | None) -> Game:
    """Read by the suffix. A file of no known suffix is another solver's text, or a table."""
    name, suffix = Path(path).name, files.suffix(path)
    with files.naming(path):
        if suffix in (".efg", ".gbt", ".agg", ".bagg", ".yaml", ".yml"):
            raise InputError(f"{suffix} files cannot be read. Save it as .csv, .toml or .nfg.")
        if told["sheet"] is not None or not tables.is_text(path):
            found = _game(list(map(sheet_grid, tables.read_sheets(path, MAX_BYTES, **told))), told)
        elif suffix in (".toml", ".json"):
            return game_from_data(files.read_data(path, MAX_BYTES), cooperative, name)
        else:
            text = files.read_text(path, MAX_BYTES)
            found = read_solver(text, suffix) or _game([text_grid(text, told["separator"])], told)
        return with_cooperation(*found, cooperative, name)


def read_frames(row: Any, column: Any, cooperative: Cooperative | None) -> Game:
    frames = {"": row} if column is None else {"row player": row, "column player": column}
    grids = [frame_grid(frame, name) for name, frame in frames.items()]
    return with_cooperation(*_game(grids, {}, framed=True), cooperative)


def _game(grids: list[Grid], told: dict[str, str | None], framed: bool = False) -> Payoffs:
    """``framed`` grids are DataFrames, one for each player."""
    found = [table for grid in grids for table in find_tables(grid)]
    if len(found) == 2 and _is_headed(found[1], found[0]):
        found.reverse()
    if len(found) < (len(grids) if framed else 1):
        odd = (c for g in grids for c in g.cells.flat if not c.count and re.search(r"\d", c.plain))
        advice = "Give two or more rows, each with two or more payoffs or pairs such as (3, 0)."
        raise InputError(f"no payoff table was found ({next(odd, 'too few numbers')}). {advice}")
    matrices = cells.read_matrices([table.body for table in found], grids[0].separator, told)
    where = f"the payoffs at {' and '.join(table.body[0, 0].place for table in found)}"
    if len(matrices) > 2:
        raise InputError(f"{where} are several tables, for more than two players: {KEEP_ONE}.")
    row, column = matrices[0], matrices[-1]
    rows, columns = found[0].rows or found[-1].rows, found[0].columns or found[-1].columns
    if len(found) == 2:
        column = _aligned(column, found[0], found[1], where)
        if not framed and not np.array_equal(row, column.T):
            _check_one_game(row, column, found[0], found[1], where)
    elif len(matrices) == 2:
        _check_order_of_pairs(grids)
    else:
        _check_symmetric(found[0], where)
    if same := order(rows, columns):
        row, column, columns = row[:, same], column[:, same], rows
    m, n = row.shape
    if m == n:
        rows, columns = rows or columns, columns or rows
    actions = [rows or range(1, m + 1), columns or range(1, n + 1)] if rows or columns else None
    return row, row.T if len(matrices) == 1 else column, actions


def _is_headed(first: Table, second: Table) -> bool:
    """Whether the captions that these do not share make the first one the row player's."""
    ours, theirs = {*first.captions}, {*second.captions}
    seats = [{*map(seat, own)} - {None} for own in (ours - theirs, theirs - ours)]
    return seats in ([{0}, {1}], [{0}, set()], [set(), {1}])


def _aligned(column: Matrix, first: Table, second: Table, where: str) -> Matrix:
    """The second table's matrix, with its actions in the order of the first."""
    axes = zip(
        (first.rows, first.columns), (second.rows, second.columns), column.shape, strict=True
    )
    orders = [order(ours, own) if ours and own else range(size) for ours, own, size in axes]
    turned = first.corner != second.corner and re.search(r"[\\/]", second.corner)  # as Bob\Ann
    if first.body.shape != column.shape or not all(orders) or turned:
        raise InputError(f"{where} differ in size or in their names. Make them match, {AS_ROWS}.")
    return column[np.ix_(*orders)]


def _check_one_game(row: Matrix, column: Matrix, first: Table, second: Table, where: str) -> None:
    halved = not first.rows and max(row.shape) == 2 * min(row.shape)  # or a square, with a gap
    if not _is_headed(first, second) and (halved or {*second.captions} - {"", *first.captions}):
        advice = f"Head them 'row player' and 'column player', {AS_ROWS}, or {KEEP_ONE}."
        raise InputError(f"{where} are ambiguous: two players, or two games. {advice}")
    if len(row) == len(row.T) and {*first.rows} == {*first.columns} and np.all(row == column):
        cause = "each player's own view of a symmetric game, or equal payoffs in every outcome"
        raise InputError(f"{where} are equal: {cause}. Keep one matrix, or write pairs.")
    left = list(row[:, 0])
    if not first.rows and len(row.T) > 2 and left == list(column[:, 0]) == sorted({*left}):
        raise InputError(f"{where} may begin with the rows' names. Name the rows in words.")


def _check_order_of_pairs(grids: list[Grid]) -> None:
    for line in (line for grid in grids for line in grid.cells):
        note = ", ".join(cell.text for cell in line if cell and not cell.count)
        if re.match(COLUMN_FIRST, note[:300]):
            raise InputError(f"{note[:99]!r} puts the row player second. Swap it, and each pair.")


def _check_symmetric(table: Table, where: str) -> None:
    """Names are the same, or agree in order as 'I defect' and 'D' do, or count as R's V1 does."""
    (m, n), rows, columns = table.body.shape, table.rows, table.columns
    rule = f"{where} are one matrix, which means a symmetric game, but it has"
    if m != n:
        advice = "Mend it, write pairs as (3, 0), or add separator=comma if commas part its cells."
        raise InputError(f"{rule} {m} rows of {n} numbers. {advice}")
    for text in table.captions:
        if "payoff" in text.lower() and seat(text.replace("Column Labels", "")) == 1:  # Excel's
            advice = "Give one for each player, or remove a heading that means something else."
            raise InputError(f"{rule} the heading {text[:60]!r}. {advice}")
    if not rows or not columns or order(rows, columns):
        return
    left, above = (["".join(words(name)[-1:]) for name in names] for names in (rows, columns))
    alike = [[a.startswith(b) or b.startswith(a) for b in above] for a in left]
    numbered = any(counts([name.lstrip("VX") for name in names]) for names in (rows, columns))
    if not (np.array_equal(alike, np.eye(m)) or (numbered and {*rows}.isdisjoint(columns))):
        raise InputError(f"{rule} the rows {rows} and columns {columns}. Use the same names.")
