"""Where the payoff matrices of a sheet are, and what their rows and columns are called.

The sheet is cut along rows and columns that hold no payoff, until only blocks of payoffs are left.
The names of a block's actions are the text above it and to its left, or its own first row and
column if the names are numbers. All other text is a title or a note, unless it shows that a whole
row or column of payoffs is missing.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ipdsim.errors import InputError
from ipdsim.games.readers.cells import Cell, paired
from ipdsim.games.readers.labels import TOTAL, Table, key, keys, positions, seat_named
from ipdsim.games.readers.sheets import Sheet

MEAN = re.compile(r"mean|average|avg", re.IGNORECASE)
NOTES = re.compile(r"notes?|comments?|remarks?", re.IGNORECASE)

Grid = list[list[Cell]]
Block = tuple[list[int], list[int]]


def blocks(grid: Grid) -> list[Block]:
    """The rows and columns of each block of payoffs, in reading order."""
    if not grid:
        return []
    return list(_cut(grid, list(range(len(grid))), list(range(len(grid[0])))))


def _cut(grid: Grid, rows: list[int], columns: list[int]) -> Iterator[Block]:
    """Blocks, each cut along rows and then along columns until nothing changes."""
    for band in _runs(grid, rows, columns):
        across = [[grid[i][j] for i in band] for j in range(len(grid[0]))]
        for part in _runs(across, columns, list(range(len(band)))):
            if (band, part) == (rows, columns):
                yield rows, columns
            else:
                yield from _cut(grid, band, part)


def _runs(lines: Grid, indices: Sequence[int], span: Sequence[int]) -> list[list[int]]:
    """Runs of lines with payoffs. Text ends a run, and an empty line may."""
    runs: list[list[list[int]]] = [[]]
    for i in indices:
        if any(lines[i][j].is_payoff for j in span):
            if not runs[-1] or not any(lines[i - 1]):
                runs[-1].append([])
            runs[-1][-1].append(i)
        elif any(lines[i]) and runs[-1]:
            runs.append([])
    return [part for run in runs if run for part in _joined(lines, run, span)]


def _joined(lines: Grid, pieces: list[list[int]], span: Sequence[int]) -> list[list[int]]:
    """Pieces that only empty lines part: two matrices, or one with gaps, or one and a note."""

    def payoffs(i: int) -> list[Cell]:
        return [lines[i][j] for j in span if lines[i][j].is_payoff]

    def is_note(piece: list[int]) -> bool:
        return all(len(found) == 1 and found[0].only_number for found in map(payoffs, piece))

    notes = [piece for piece in pieces if is_note(piece)]
    parts = [piece for piece in pieces if not is_note(piece)]
    if len(parts) > 1 and len({len(piece) for piece in parts}) == 1 and len(parts[0]) > 1:
        names = [{key(c.text) for i in p for c in lines[i] if not c.is_payoff} for p in parts]
        first, second = (found - {""} for found in names[:2])
        if not (first or second) and sum(map(len, parts)) == len(span) == len(payoffs(parts[0][0])):
            raise InputError(
                f"the gap before {payoffs(parts[1][0])[0].place} is ambiguous: one matrix, or one "
                "for each player. Remove it, or name the actions."
            )
        if not (first and second) or first & second:
            return parts + notes
    return [[i for piece in parts for i in piece]] * bool(parts) + notes


def matrices(sheet: Sheet) -> list[Table]:
    grid = sheet.cells
    found = blocks(grid)
    large = []
    for rows, columns in found:
        if min(len(rows), len(columns)) > 1:
            half = len(columns) // 2
            touching = _players_level(grid, rows, columns) == 2
            parts = (columns[:half], columns[half:]) if touching else (columns,)
            large += [(rows, part) for part in parts]
    tables = [_table(sheet, *block) for block in large[:3]]  # the third is already one too many
    for rows, columns in found:
        if tables and min(len(rows), len(columns)) == 1 < max(len(rows), len(columns)):
            _check_stray(grid, rows, columns, tables[0])
    return tables


def _check_stray(grid: Grid, rows: list[int], columns: list[int], table: Table) -> None:
    """A lone line of numbers is a note, unless it has pairs or bears an action's name."""
    cells = [grid[i][j] for i in rows for j in columns]
    name = grid[rows[0]][columns[0] - 1].text if columns[0] and len(rows) == 1 else ""
    if key(name) in keys(table.rows) or any(cell.only_several for cell in cells):
        raise InputError(
            f"{max(cells, key=bool)}, in a line of payoffs outside the table at {table.place}. "
            "Join them, add what is missing, or remove the line."
        )


def _table(sheet: Sheet, rows: list[int], columns: list[int]) -> Table:
    grid = sheet.cells
    top = next((i for i in reversed(range(rows[0])) if any(grid[i])), None)
    left = next((j for j in reversed(range(columns[0])) if any(grid[i][j] for i in rows)), None)
    if top is not None and any(grid[top][j].is_payoff for j in columns):
        top = None
    if left is not None and all(grid[i][left].is_payoff for i in rows):
        left = None
    named_top, named_left = _numeric_names(grid, rows, columns, top, left)
    if named_top:
        top, *rows = rows
    if named_left:
        left, *columns = columns
    down = [[grid[i][j] for i in rows] for j in columns]
    if left is not None and _sums_up(grid[rows[-1]][left], down):
        rows = rows[:-1]
    across = [[grid[i][j] for j in columns] for i in rows]
    if top is not None and _sums_up(grid[top][columns[-1]], across):
        columns = columns[:-1]
    if top and _players_level(grid, rows, columns) == 1:
        top -= 1
    body = [[grid[i][j] for j in columns] for i in rows]
    row_names = [] if left is None else _names([grid[i][left] for i in rows])
    header = [] if top is None else _header(grid, top, rows, columns, row_names)
    if header and 2 * len(header) == len(columns):
        body = [[paired(*line[j : j + 2]) for j in range(0, len(line), 2)] for line in body]
    column_names = _names(header)
    if top is not None and left is not None and row_names:
        _check_empty_columns(grid, top, rows, left, columns, header)
    row_names = row_names or _names_at_right(grid, rows, columns[-1] + 1, column_names)
    if left is not None and row_names:
        _check_rows_around(grid, rows, columns, left, top, row_names, column_names)
    edge = left if left is not None and row_names else columns[0]
    start = top if top is not None and header else rows[0]
    corner = grid[start][edge].text if header and row_names else ""
    _check_sides(grid, start, rows, edge, columns)
    captions = (*_captions(grid, start, edge, columns[-1]), sheet.name)
    return Table(body, row_names, column_names, sheet.separator, captions, corner)


def _numeric_names(
    grid: Grid, rows: list[int], columns: list[int], top: int | None, left: int | None
) -> tuple[bool, bool]:
    """Whether the block's first row, and its first column, are names that happen to be numbers."""
    corner = grid[rows[0]][columns[0]]
    across, down = [grid[rows[0]][j] for j in columns], [grid[i][columns[0]] for i in rows]
    inner = [grid[i][j] for i in rows[1:] for j in columns[1:]]
    pairs = any(cell.only_several for cell in inner) or all(cell.several for cell in inner)
    if len(rows) > 2 and len(columns) > 2 and not corner.is_payoff:
        same = positions([cell.text for cell in across[1:]], [cell.text for cell in down[1:]])
        if same or (pairs and not any(cell.several for cell in across + down)):
            return True, True
    if left is not None:
        unnamed = not grid[rows[0]][left] and all(grid[i][left] for i in rows[1:])
        plain = pairs and not any(cell.several for cell in across)
        headed = top is not None and all(grid[top][j] for j in columns)
        return len(rows) > 2 and not headed and (unnamed or plain), False
    if top is not None and all(grid[top][j] for j in columns[1:]) and len(columns) > 2:
        counting = [cell.number for cell in down] in (
            [*range(first, first + len(rows))] for first in (0, 1)
        )
        plain = pairs and not any(cell.several for cell in down)
        square = len(columns) == len(rows) + 1
        return False, plain or (square and (counting or not grid[top][columns[0]]))
    return False, False


def _sums_up(name: Cell, lines: Grid) -> bool:
    """Whether these lines end in their totals. Total and Mean are also names of actions."""
    count = len(lines[0]) - 1
    if count < 2 or not (TOTAL.fullmatch(name.text) or MEAN.fullmatch(name.text)):
        return False
    share = 1 if TOTAL.fullmatch(name.text) else 1 / count
    fits = [_ends_in_sum(line, share) for line in lines if line[-1].is_payoff]
    if any(fits) and (share < 1 or not all(fits)):
        raise InputError(
            f"{name}, which is ambiguous: an action or a summary. Rename or remove it."
        )
    return any(fits)


def _ends_in_sum(line: Sequence[Cell], share: float) -> bool:
    """Whether the last cell is that share of the others' sum, read as numbers or as pairs."""
    numbers = [math.nan if cell.number is None else cell.number for cell in line]
    pairs = [sum(cell.several) if cell.several else cell.number or 0 for cell in line]
    rounding = 0.005 * len(line)  # each may be shown to two decimals
    return any(abs(last - share * sum(rest)) <= rounding for *rest, last in (numbers, pairs))


def _players_level(grid: Grid, rows: list[int], columns: list[int]) -> int | None:
    """Where a header such as X, Y, X, Y has the players: in that line (1), or in the one above (2).

    The other line then has the actions. None if there is no such header, or no telling.
    """
    top, left = rows[0] - 1, columns[0] - 1
    if min(top, left) < 0 or len(columns) < 4:
        return None
    lower = [grid[top][j].text for j in columns]
    upper = list(dict.fromkeys(grid[top - 1][j].text for j in columns if top and grid[top - 1][j]))
    actions, half = [grid[i][left].text for i in rows], len(columns) // 2
    seats = [[seat_named(name) for name in names] for names in (lower[:2], upper)]
    if lower == lower[:half] * 2 and (positions(actions, lower[:half]) or {*seats[1]} == {0, 1}):
        return 2
    named = seats[0] == [0, 1] or (positions(actions, upper) and seats[0][0] != 1)
    return 1 if top and all(lower) and lower == lower[:2] * half and named else None


def _names(cells: Sequence[Cell]) -> list[str]:
    """The names in these cells. One lone word is the player's name, and no action's."""
    if sum(map(bool, cells)) <= 1:
        return []
    counts = Counter(cell.text for cell in cells)
    for cell in cells:
        if not cell:
            raise InputError(f"an action has no name: {cell}. Name every action, or none.")
    for cell in reversed(cells):
        if counts[cell.text] > 1:
            raise InputError(f"{cell}, the name of another action too. Give each its own name.")
    return [cell.text for cell in cells]


def _names_at_right(grid: Grid, rows: list[int], j: int, column_names: list[str]) -> list[str]:
    """Text to the right of a table is notes, unless it repeats the columns' names."""
    names = [grid[i][j].text for i in rows] if j < len(grid[0]) else []
    return names if positions(names, column_names) else []


def _header(
    grid: Grid, top: int, rows: list[int], columns: list[int], row_names: list[str]
) -> list[Cell]:
    """The cells that name the columns: one for each, or one for every two, or none."""
    line = grid[top]
    above = [line[j] for j in columns]
    filled = [cell for cell in line[max(columns[0] - 1, 0) : columns[-1] + 1] if cell]
    spaced = not any(grid[rows[0] + 1])  # then an empty line does not set a title apart
    if not row_names and not any(grid[rows[0] - 1]) and not spaced:
        return []
    if positions(row_names, [cell.text for cell in filled]) and len(filled) == len(columns):
        above = filled  # the corner may have been left out, which moves the names to the left
    half, odd = divmod(len(columns), 2)
    if half > 1 and not odd and all(grid[i][j].only_number for i in rows for j in columns):
        merged = all(a and b.text in ("", a.text) for a, b in list(pairwise(above))[::2])
        if merged or (all(above[:half]) and not any(above[half:])):
            return above[::2] if merged else above[:half]
    if sum(map(bool, above)) < 2 and not any(key(c.text) in keys(row_names) for c in above):
        return []  # a title, or the column player's name
    for name, j in zip(above, columns, strict=True):
        if not name:
            cell = max((grid[i][j] for i in rows), key=bool)
            raise InputError(
                f"{cell}, an extra payoff with no action's name above it. "
                'Remove it or name its column; put quotes around a pair such as "3, 0".'
            )
    if columns[-1] + 1 < len(line):
        _check_next_column(grid, top, rows, columns[-1] + 1, row_names)
    return above


def _check_empty_columns(
    grid: Grid, top: int, rows: list[int], left: int, columns: list[int], header: list[Cell]
) -> None:
    """Refuse a column with a name and no payoffs, which would pass for a gap or for names."""
    names = [grid[i][left] for i in rows]
    further = {grid[i][left - 1].text for i in rows} - {""} if left else set()
    unread = grid[top][left] and len(further) == len(rows) and all(c.is_unread for c in names)
    if unread and not positions([c.text for c in names], [c.text for c in header]):
        names[0].refuse()
    for j in range(left + 1, columns[-1]):
        if header and j not in columns and grid[top][j] and grid[top][j] not in header:
            grid[rows[0]][j].refuse()


def _check_next_column(grid: Grid, top: int, rows: list[int], j: int, names: list[str]) -> None:
    """A column with a name and no payoffs may hold notes, or begin the next table."""
    name, cells = grid[top][j], [grid[i][j] for i in rows]
    if not name or cells[0].is_payoff or NOTES.fullmatch(name.text) or TOTAL.fullmatch(name.text):
        return
    unfilled = key(name.text) in keys(names) or all(cell.is_unread or not cell for cell in cells)
    if unfilled and not positions(names, [cell.text for cell in cells]):
        cells[0].refuse()


def _check_rows_around(
    grid: Grid,
    rows: list[int],
    columns: list[int],
    left: int,
    top: int | None,
    row_names: list[str],
    column_names: list[str],
) -> None:
    """Refuse a row with a name and no payoffs, which would otherwise pass for a note."""
    missing = set(keys(column_names)) - set(keys(row_names))
    below = rows[-1] + (2 if rows[1] - rows[0] == 2 else 1)  # the rows may be double-spaced
    if below < len(grid) and (name := grid[below][left]) and not TOTAL.fullmatch(name.text):
        cells = [grid[below][j] for j in columns]
        short = len(name.text.split()) <= max(len(other.split()) for other in row_names)
        remark = NOTES.fullmatch(name.text) or re.search("[:#*]", name.text)
        closed = not column_names or positions(row_names, column_names)
        unfilled = short and not (any(cells) or remark or closed)
        heads_next = positions(column_names, [cell.text for cell in cells])
        spoilt = all(cell.is_unread for cell in cells) and not heads_next
        if key(name.text) in missing or spoilt or unfilled:
            next((cell for cell in cells if not cell.is_payoff), cells[0]).refuse()
    if top and grid[top][left] and all(grid[top - 1][j] for j in columns):
        higher = keys([grid[top - 1][j].text for j in columns])
        cells = [grid[top][j] for j in columns]
        unread = all(c.is_unread or not c for c in cells) and not positions(row_names, column_names)
        if key(grid[top][left].text) in higher or unread:
            cells[0].refuse()


def _check_sides(grid: Grid, top: int, rows: list[int], left: int, columns: list[int]) -> None:
    """Refuse player 2 on the rows and player 1 on the columns: whose payoff comes first?"""
    beside = [grid[i][left - 1] for i in rows] if left else []
    over = [grid[top - 1][j] for j in columns] if top else []
    second = next((cell for cell in beside if seat_named(cell.text) == 1), None)
    if second and any(seat_named(cell.text) == 0 for cell in over):
        raise InputError(
            f"{second} beside the rows, so it is ambiguous whose payoff comes first. "
            "Put player 1 on the rows."
        )


def _captions(grid: Grid, top: int, left: int, right: int) -> Iterator[str]:
    """The lines of text over a table, from the nearest up to the previous table."""
    for line in reversed(grid[:top]):
        cells = line[left : right + 1]
        if sum(cell.is_payoff for cell in cells) > 1:
            return
        if text := " ".join(cell.text for cell in cells if cell):
            yield text
