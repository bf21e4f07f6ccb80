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
from ipdsim.core.numbers import read_numbers
from ipdsim.games.cooperation import with_cooperation
from ipdsim.games.game import Cooperative, Game
from ipdsim.games.readers.cells import Grid, frame_grid, payoff_texts, sheet_grid, text_grid
from ipdsim.games.readers.data import game_from_data
from ipdsim.games.readers.layouts import Table, counts, find_tables, order, seat, words
from ipdsim.games.readers.solvers import read_solver

MAX_BYTES = 5 * files.MEGABYTE  # 100x100 pairs at full precision take a tenth of this
COLUMN = r"((?!\brow|player 1).)*\b(column|player 2)\b"  # named before the row player is
COLUMN_FIRST = rf"(?i){COLUMN}[^,;.]*\bfirst\b|{COLUMN}[^,()]*, (row|player 1).*\)|first {COLUMN}"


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


def _game(grids: list[Grid], told: dict[str, Any], framed: bool = False) -> tuple[Any, Any, Any]:
    """Both matrices and the actions. ``framed`` grids are DataFrames, one for each player."""
    found, separator = [table for grid in grids for table in find_tables(grid)], grids[0].separator
    if len(found) < (len(grids) if framed else 1):
        advice = "Give two or more rows, each with two or more payoffs or pairs such as (3, 0)."
        odd = (c for g in grids for c in g.cells.flat if not c.count and re.search(r"\d", c.plain))
        raise InputError(f"no payoff table was found ({next(odd, 'too few numbers')}). {advice}")
    split = [payoff_texts(list(table.body.flat), separator, told) for table in found]
    where = f"the payoffs at {' and '.join(table.body[0, 0].place for table in found)}"
    keep = "keep one table" + (", or add the setting sheet=NAME" if len(grids) > 1 else "")
    if sum(len(parts[0]) for parts in split) > 2:
        raise InputError(f"{where} are several tables, for more than two players: {keep}.")
    places = [cell.place for table in found for cell in table.body.flat for _ in split[0][0]]
    texts, (body, rows, columns, _) = np.concatenate(split, axis=None).tolist(), found[0]
    values = np.array(read_numbers(texts, places.__getitem__, told.get("decimal"), separator))
    if len(found) == 2:
        row, column, rows, columns = _both(found, values, where, keep, framed)
    else:
        row, column = values.reshape(*body.shape, -1).transpose(2, 0, 1)[[0, -1]]
    if same := order(rows, columns):
        row, column, columns = row[:, same], column[:, same], rows
    if len(values) == body.size:
        _check_symmetric(found[0]._replace(columns=columns), where)
        column = row.T
    notes = (", ".join(c.text for c in row if c and not c.count) for g in grids for row in g.cells)
    for note in (note for note in notes if split[0][0][1:] and re.match(COLUMN_FIRST, note[:300])):
        raise InputError(f"{note[:99]!r} puts the row player second. Swap it, and each pair.")
    if len(row) == len(row.T):
        rows, columns = rows or columns, columns or rows
    actions = [rows or np.arange(len(row)) + 1, columns or np.arange(len(row.T)) + 1]
    return row, column, actions if rows or columns else None


def _check_symmetric(table: Table, where: str) -> None:
    """Names agree in order, as 'I defect' and 'D' do, or only count, as R's V1 and V2 do."""
    (m, n), rows, columns = table.body.shape, table.rows, table.columns
    rule = f"{where} are one matrix, which means a symmetric game, but it has"
    if m != n:
        advice = "Mend it, write pairs as (3, 0), or add separator=comma if commas part its cells."
        raise InputError(f"{rule} {m} rows of {n} numbers. {advice}")
    for text in (text for text in table.captions if "payoff" in text.lower() and seat(text) == 1):
        raise InputError(f"{rule} the heading {text[:60]!r}. Give one for each player.")
    ends = [["".join(words(name)[-1:]) for name in names] for names in (rows, columns)]
    alike = [[a.startswith(b) or b.startswith(a) for b in ends[1]] for a in ends[0]]
    numbered = any(counts([name.lstrip("VX") for name in names]) for names in (rows, columns))
    agree = np.array_equal(alike, np.eye(m)) or (numbered and {*rows}.isdisjoint(columns))
    if rows != columns and not agree:
        raise InputError(f"{rule} the rows {rows} and columns {columns}. Use the same names.")


def _both(found: list[Table], values: Any, where: str, keep: str, framed: bool) -> Any:
    """The row player's matrix, the column player's in the same order, and the actions."""
    # A caption that speaks of payoffs outranks a player's name over the columns.
    ranked = [sorted(t.captions, key=lambda text: "payoff" not in text.lower()) for t in found]
    seats = [next((s for s in map(seat, each) if s is not None), None) for each in ranked]
    step = -1 if seats[0] != seats[1] and (seats[0] == 1 or seats[1] == 0) else 1
    (body, *ours, captions), (other, *theirs, others) = found[::step]
    axes = zip(ours, theirs, body.shape, strict=True)
    orders = [order(a, b) if a and b else range(size) for a, b, size in axes]
    corners = [re.split(r" ?[\\/] ?", texts[0]) for texts in (captions, others)]  # as Ann\Bob
    if body.shape != other.shape or not all(orders) or corners[1] != corners[0] == corners[1][::-1]:
        advice = "Make them match, both with the row player's actions as rows."
        raise InputError(f"{where} differ in size or in their names. {advice}")
    row, column = values.reshape(2, *body.shape)[::step]
    column, rows, columns = column[np.ix_(*orders)], ours[0] or theirs[0], ours[1] or theirs[1]
    if not framed and not np.array_equal(row, column.T):
        halved = not rows and max(row.shape) == 2 * min(row.shape)  # perhaps one square, with a gap
        if seats[0] == seats[1] and (halved or {*others} - {"", *captions}):
            advice = f"Head them 'row player' and 'column player', or {keep}."
            raise InputError(f"{where} are ambiguous: two players, or two games. {advice}")
        if len(row) == len(row.T) and {*rows} == {*columns} and np.array_equal(row, column):
            cause = "each player's own view of a symmetric game, or equal payoffs in every outcome"
            raise InputError(f"{where} are equal: {cause}. Keep one matrix, or write pairs.")
        if not rows and len(row.T) > 2 and [*row[:, 0]] == [*column[:, 0]] == sorted({*row[:, 0]}):
            raise InputError(f"{where} may begin with the rows' names. Name the rows in words.")
    return row, column, rows, columns
