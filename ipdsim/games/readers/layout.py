"""Where the payoff matrices of a grid are, and what their rows and columns are called.

A matrix is a block of payoffs, with names in the row above it and in the column to its left.
Rows and columns follow the same rules, so each rule is written for rows and run on the transpose.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.core.numbers import readings
from ipdsim.games.readers.cells import Field, paired
from ipdsim.games.readers.grid import Cells, Grid
from ipdsim.games.readers.names import TOTAL, PayoffTable, counts, positions, seat_named, texts

NOTE = re.compile(rf"notes?|comments?|remarks?|.*[:#*].*|{TOTAL.pattern}", re.IGNORECASE)
SPOILT = re.compile(r".{0,9}[\d,;].{0,9}|[^a-z]*|.{1,3}")  # more like a payoff than like words
NOWHERE = 1  # a row of the empty frame, which stands for names that are not given


class Block(NamedTuple):
    """The rows and columns with payoffs, and the row ``top`` and column ``left`` with names."""

    cells: Cells
    rows: list[int]
    columns: list[int]
    top: int
    left: int

    def turned(self) -> "Block":
        return Block(self.cells.T, self.columns, self.rows, self.left, self.top)

    def body(self) -> Cells:
        return self.cells[np.ix_(self.rows, self.columns)]


def matrices(grid: Grid) -> list[PayoffTable]:
    cells, found, strays = grid.cells, list[PayoffTable](), []
    for band in _runs(cells, least=2):
        earlier = len(found)
        for columns in _runs(cells[band].T, least=1):
            rows = [i for i in band if _held(cells[i, columns])]
            if len(rows) > 1 < len(columns) and len(found) < 3:  # the third is one too many
                top, left = _before(cells[: rows[0], columns]), _before(cells.T[: columns[0], rows])
                block = _without_total(_numeric_names(Block(cells, rows, columns, top, left)))
                found += _tables(grid, _without_total(block.turned()).turned())
            else:
                strays.append((cells[rows[0], columns[0] - 1], cells[np.ix_(rows, columns)]))
        beside = found[earlier:] if grid.separator == " " else []
        if len(beside) > 1 and any(any(table.captions) for table in beside):
            raise InputError(
                f"spaces do not show which heading the matrix at {beside[1].place} has. "
                "Put one matrix below the other."
            )
    for name, body in strays if found else ():  # a lone line of numbers is mostly a note
        like_a_row = len(body) == 1 and (name.text in found[0].rows or not (name or found[0].rows))
        if (like_a_row and body.size > 1) or any(cell.count > 1 for cell in body.flat):
            raise InputError(f"{body[0, 0]}, outside the table at {found[0].place}. Join them.")
    return found


def _held(cells: Iterable[Field]) -> int:
    return sum(cell.count for cell in cells)


def _has_text(cells: Iterable[Field]) -> bool:
    return any(cell and not cell.is_remark for cell in cells)


def _runs(cells: Cells, least: int) -> Iterator[list[int]]:
    """Rows of payoffs, up to a row of text. Empty rows part only matrices of one size."""
    held, pieces = list(map(_held, cells)), []
    for (_, text), group in groupby(
        range(len(cells)), lambda i: (not held[i], _has_text(cells[i]))
    ):
        piece = list(group)
        if max(held[i] for i in piece) >= least:
            pieces.append(piece)
        elif pieces and (text or piece[-1] == len(cells) - 1):
            names = [{c.text for c in cells[p].flat if c and not c.count} for p in pieces[:2]]
            apart = len(pieces) > 1 and {*map(len, pieces)} == {len(pieces[0])} != {1}
            square = sum(map(len, pieces)) == sum(c.is_number for c in cells[pieces[0][0]])
            if apart and square and not any(names):
                raise InputError(
                    f"the gap before {max(cells[pieces[1][0]], key=bool).place} is ambiguous: one "
                    "matrix, or one for each player. Remove it, or name the actions."
                )
            apart = apart and not (all(names) and names[0].isdisjoint(names[1]))
            yield from pieces if apart else [[i for piece in pieces for i in piece]]
            pieces = []


def _before(cells: Cells) -> int:
    """The last row that is not empty, if it can hold names."""
    last = next((i for i in reversed(range(len(cells))) if _has_text(cells[i])), NOWHERE)
    return NOWHERE if _held(cells[last]) else last


def _numeric_names(block: Block) -> Block:
    """The block less its first row and column, where those are names that happen to be numbers."""
    body = block.body()
    over, down = body[0, 1:], body[1:, 0]
    if len(over) > 1 < len(down) and not body[0, 0].count:
        pairs = all(c.parts for c in body[1:, 1:].flat) and not any(c.parts for c in (*over, *down))
        names = texts(over), texts(down)
        if pairs or positions(*names) or all(map(counts, names)):
            (top, *rows), (left, *columns) = block.rows, block.columns
            return Block(block.cells, rows, columns, top, left)
    return _numeric_header(_numeric_header(block).turned()).turned()


def _numeric_header(block: Block) -> Block:
    cells, rows, columns, top, left = block
    first, *rest = block.body()
    if len(rest) < 2 or all(cells[top, columns]) or any(cell.count != 1 for cell in first):
        return block
    unnamed = not cells[rows[0], left] and all(cells[rows[1:], left])
    if all(cell.parts for line in rest for cell in line):
        named = not any(cell.parts for cell in first)
    else:  # any two signs of a header
        named = unnamed + counts(texts(first)) + (len(rest) == len(first)) >= 2
    return Block(cells, rows[1:], columns, rows[0], left) if named else block


def _without_total(block: Block) -> Block:
    """The block less a last row called Total that adds up. Total and Mean also name actions."""
    name = block.cells[block.rows[-1], block.left]
    if len(block.rows) < 3 or not (found := TOTAL.fullmatch(name.text)):
        return block

    def adds_up(column: Sequence[Field], split: bool, mark: str) -> bool:
        each = [(split and cell.parts) or [cell.plain] for cell in column]
        *rest, last = (sum(readings(p).get(mark, math.nan) for p in parts) for parts in each)
        total = sum(rest) / (len(rest) if found["mean"] else 1)
        return abs(last - total) <= 0.005 * len(column)  # each may be shown to two decimals

    ways = [(split, mark) for split in (False, True) for mark in ("point", "comma")]
    fits = [any(adds_up(column, *way) for way in ways) for column in block.body().T if column[-1]]
    if any(fits) and (found["mean"] or not all(fits)):
        raise InputError(f"{name}, which is ambiguous: an action or a summary. Rename or drop it.")
    return block._replace(rows=block.rows[:-1]) if any(fits) else block


def _tables(grid: Grid, block: Block) -> list[PayoffTable]:
    """Under a header such as X, Y, X, Y, one line has the actions and the other the players."""
    cells, rows, columns, top, left = block
    names, lower, half = _names(cells[rows, left]), texts(cells[top, columns]), len(columns) // 2
    upper = list(dict.fromkeys(filter(None, texts(cells[top - 1, columns]))))
    seats = [list(map(seat_named, level)) for level in (lower[:2], upper)]
    twice = half > 1 and all(lower) and lower == lower[:half] * 2
    if twice and (positions(names, lower[:half]) or {*seats[1]} == {0, 1}):
        parts = columns[:half], columns[half:]
        return [_table(grid, block._replace(columns=part), names, part[0]) for part in parts]
    if half > 1 and all(lower) and lower == lower[:2] * half:
        top -= seats[0] == [0, 1] or bool(positions(names, upper) and seats[0][0] != 1)
    apart = not any(cells[top + 1]) and any(cells[rows[0] + 1]) and not names
    prose = grid.separator == " " and (cells[top, columns[-1] + 1] or not all(lower))
    block = block._replace(top=NOWHERE if (apart or prose) and not positions(names, lower) else top)
    table = _table(grid, block, names, left if names else columns[0])
    _check_edges(block, table.rows, table.columns)
    _check_edges(block.turned(), table.columns, table.rows)
    return [table]


def _table(grid: Grid, block: Block, names: list[str], start: int) -> PayoffTable:
    cells, rows, columns, top, left = block
    body, above, half = block.body(), cells[top, columns], len(columns) // 2
    if half > 1 and len(columns) == 2 * half and all(cell.is_number for cell in body.flat):
        merged = all(a and b.text in ("", a.text) for a, b in above.reshape(-1, 2))
        if merged or (names and all(above[:half]) and not any(above[half:])):
            above = above[::2] if merged else above[:half]
            unquoted = not merged and grid.separator == ","  # so 3,200 may be one number
            body = np.vectorize(paired, [object])(body[:, ::2], body[:, 1::2], unquoted)
    if not all(above) and (sum(map(bool, above)) > 1 or {*texts(above)} & {*names}):
        raise InputError(
            f"{max(body[:, texts(above).index('')], key=bool)}, an extra payoff with no action's "
            'name above it. Remove it or name its column; put quotes around a pair such as "3, 0".'
        )
    header, beyond = _names(above), texts(cells[rows, columns[-1] + 1])
    for cell in cells[rows, left - 1]:
        if seat_named(cell.text) == 1 and 0 in map(seat_named, texts(cells[top - 1, columns])):
            raise InputError(f"{cell} beside the rows, which is ambiguous. Put player 1 there.")
    over = cells[: top if header else rows[0], start : columns[-1] + 1]
    since = max((i for i, line in enumerate(over) if _held(line) > 1), default=0) + 1
    corner = cells[top, start].text if header and start == left else ""
    captions = corner, grid.name, *(" ".join(texts(line)).strip() for line in over[since:])
    return PayoffTable(
        body, names or (beyond if positions(beyond, header) else []), header, captions
    )


def _names(cells: Cells) -> list[str]:
    """The names in these cells. One lone word is a title or a player's name."""
    seen: dict[str, Field] = {}
    for cell in cells if sum(map(bool, cells)) > 1 else ():
        if not cell:
            raise InputError(f"an action has no name: {cell}. Name every action, or none.")
        if seen.setdefault(cell.text, cell) is not cell:
            raise InputError(f"{cell}, the name of another action too. Give each its own name.")
        if re.fullmatch(r"[^\W\d]+,-?[\d.]+", cell.text):
            raise InputError(f"{cell}, a name and a payoff. Add the setting separator=comma.")
    return list(seen)


def _check_edges(block: Block, names: list[str], header: list[str]) -> None:
    """Refuse a row with a name and no payoffs, which would pass for a note, a gap or the header."""
    cells, rows, columns, top, left = block
    closed, longest = positions(names, header), max(map(len, map(str.split, names)), default=0)
    double_spaced = min(np.diff(rows)) > 1 and not any(cells[rows[-1] + 1])
    below = rows[-1] + 1 + int(double_spaced)
    around = {below, *range(top + 1 if header else rows[0], rows[-1])} - {*rows}
    if header and not closed and len({*texts(cells[top - 1, columns])} - {""}) == len(columns):
        around.add(top)
    for i in sorted(around) if names else ():
        name, line = cells[i, left], cells[i, columns]
        heads_next = i != top and positions(header, texts(line))
        if name and not (name.is_remark or NOTE.fullmatch(name.text) or heads_next):
            spoilt = any(line) and all(map(SPOILT.fullmatch, texts(line)))
            unfilled = header and not (any(line) or closed) and len(name.text.split()) <= longest
            if spoilt or unfilled or name.text in {*header} - {*names}:
                min(line, key=lambda cell: cell.count).refuse()
