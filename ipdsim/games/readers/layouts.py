"""The tables of payoffs in a grid: lists, or blocks with names above and beside them.

A block's rows and columns follow the same rules, so each is written once and run on the transpose.
"""

import re
from collections.abc import Iterable
from itertools import groupby, product, takewhile
from typing import NamedTuple

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.core.numbers import readings
from ipdsim.games.readers.cells import Field, Fields, Grid, paired

TOTAL = r"((row|column|grand) )?(totals?|sum|summe|gesamt):?"
SUMMARY = rf"(?i){TOTAL}|mean|average|avg|all"
NOTE = rf"{SUMMARY}|notes?|comments?|remarks?|rows?|columns?|.*([:#*]|player|payoff).*"
NO_PAYOFF = re.compile(rf"{SUMMARY}|id|index|n|count|weight|(freq|prob).*|")  # or no header
LETTERS = {"reward": "r", "sucker": "s", "temptation": "t", "punishment": "p"}
PLAYER = r"\b(player|prisoner|firm|p|u|payoffs?|action) ?"
OWN = r"( s)?( action| payoffs?)?$"
SEATS = (
    rf"\brows?\b|{PLAYER}(1|one|i|a)\b|\bfirst player|^a$|^(me|my|mine|own){OWN}",
    rf"\bcol(umn)?s?\b|{PLAYER}(2|two|ii|b)\b|\bsecond player|^b$|^(opponent|other|theirs?){OWN}",
)
AS_NOTE = " If the line is a note, begin it with '# '."


class Table(NamedTuple):
    """Fields [row action, column action], their names (or none), and the text above them."""

    body: Fields
    rows: list[str]
    columns: list[str]
    corner: str = ""
    captions: tuple[str, ...] = ()


def find_tables(grid: Grid) -> list[Table]:
    if listed := _four_letters(grid.cells) or _outcomes(grid.cells):
        return [listed]
    cells, found, strays = grid.cells.copy(), list[Table](), []
    cells[grid.remarks] = Field()
    for band in _runs(cells, least=2):
        for columns in _runs(cells[band].T, least=1):
            rows = [i for i in band if _held(cells[i, columns])]
            if len(rows) > 1 and len(columns) > 1:
                found += _block(grid, cells, rows, columns) if len(found) < 3 else []
            elif any(_held(cells[i, columns]) > 1 for i in rows):  # a lone number is a note's
                strays.append(cells[rows[0], columns[0]])
    if found and strays:
        raise InputError(f"{strays[0]}, apart from the other payoffs. Join them.{AS_NOTE}")
    return found


def _four_letters(cells: Fields) -> Table | None:
    """The table that gives R, S, T and P by name, each with its value beside or below it."""
    lines = [list(filter(None, line)) for line in cells if any(line)]
    below = [pair for pairs in map(zip, lines, lines[1:]) for pair in pairs]
    for pairs in ([line[:2] for line in lines if len(line) > 1], below):
        named = {"".join(words(name.text)[:1]): value for name, value in pairs if value.count}
        values = {LETTERS.get(word, word): value for word, value in named.items()}
        if sorted(values) == [*"prst"] and _held(cells.flat) == 4:
            return Table(np.reshape([values[key] for key in "rstp"], (2, 2)), [*"CD"], [*"CD"])
    return None


def _outcomes(cells: Fields) -> Table | None:
    """The table whose lines are: row action, column action, and one payoff or both."""
    cells = cells[[0, *np.flatnonzero(cells.astype(bool).any(axis=1))]]
    listed = [i for i, line in enumerate(cells) if _held(line) and sum(map(bool, line)) > 2]
    used = np.flatnonzero(cells[listed].astype(bool).any(axis=0)).tolist()
    lines = cells[[i for i in listed if cells[i, used[1]]]]  # a line of totals has no action there
    if len(lines) < 3:
        return None
    used = used[1:] if len(used) > 3 and counts(_texts(lines[:, used[0]])) else used  # an index
    header = _texts(cells[listed[0] - 1])
    worded = [j for j in used if all(lines[:, j]) and not _held(lines[:, j])]
    a, b = worded if len(worded) == 2 else used[:2]
    outcomes = {(x.text.casefold(), y.text.casefold()) for x, y in lines[:, [a, b]]}
    rows, columns = map(set, zip(*outcomes, strict=True))
    declared = b in worded or {seat(header[a]), seat(header[b])} == {0, 1}
    # Where the actions are numbers, only their pattern tells a list from a matrix.
    fits = declared or len(outcomes) == len(lines) == len(rows) * len(columns)
    if not (fits and all(all(own) and 1 < len(own) < len(lines) for own in (rows, columns))):
        return None
    others = (j for j in range(used[0], len(header)) if j not in (a, b))
    paid = [j for j in others if _held(lines[:, j]) or seat(header[j]) == 1]
    square = not declared and len(lines) == len(used) and not all(header[j] for j in used)
    stacked = {header[j].casefold() for j in paid} in (rows, columns)
    third = len(paid) not in (1, 2) or any(j < paid[0] for j in worded[2:])
    if square or stacked or third or not (seated := _seated(header, [a, b], paid)):
        raise InputError(
            f"the table at {lines[0, used[0]].place} is not clearly a matrix, or a list for two "
            "players. Name its actions, or give it the columns row,column,row payoff,column payoff."
        )
    return _pivoted(cells[listed[0] :, seated], rows | columns)


def _seated(header: list[str], actions: list[int], paid: list[int]) -> list[int]:
    """A list's columns with the row player's first, or none if one of ``paid`` may be no payoff."""
    if seat(header[actions[0]]) == 1:
        actions, paid = actions[::-1], paid[::-1]
    row, column = ({*words(header[j])} for j in actions)
    names, owners = [header[j] for j in sorted(paid)], []
    for j in paid:
        shared = {*words(header[j])} & (row ^ column)  # as "Bob gets" shares with "Bob"
        owners.append(int(shared <= column) if shared else seat(header[j]))
    if owners == [1] or (len(paid) == 2 and names[0] and any(map(NO_PAYOFF.fullmatch, names))):
        return []
    return actions + (paid[::-1] if owners[0] == 1 or owners[-1] == 0 else paid)


def _pivoted(entries: Fields, known: set[str]) -> Table:
    found, rows, columns = {}, dict[str, str](), dict[str, str]()
    for a, b, *paid in entries:
        first, second = a.text.casefold(), b.text.casefold()
        if first and second and (first in known or second in known):  # else it is a note
            pair = rows.setdefault(first, a.text), columns.setdefault(second, b.text)
            if pair in found:
                raise InputError(f"{'/'.join(pair)} is listed again at {a.place}. Keep one.")
            found[pair] = paired(*paid) if len(paid) == 2 else paid[0]
    if lost := [pair for pair in product(rows.values(), columns.values()) if pair not in found]:
        raise InputError(f"a payoff is missing: no line lists {'/'.join(lost[0])}. Add one.")
    body = np.array([[found[a, b] for b in columns.values()] for a in rows.values()])
    return Table(body, [*rows.values()], [*columns.values()])


def _runs(cells: Fields, least: int) -> list[list[int]]:
    """The rows of payoffs between rows of text. Each row, or one beside it, has ``least``."""
    paid = list(map(_held, cells))
    filled = [i for i, line in enumerate(cells) if any(line)]
    runs = groupby(filled, lambda i: paid[i] > 0 and max(paid[i - 1 : i + 2]) >= least)
    return [list(rows) for inside, rows in runs if inside]


def _before(cells: Fields) -> int:
    """The last row that is not empty if it holds no payoffs, and else an empty one."""
    last = next((i for i in reversed(range(len(cells))) if any(cells[i])), 1)
    return 1 if _held(cells[last]) else last


def _block(grid: Grid, cells: Fields, rows: list[int], columns: list[int]) -> list[Table]:
    """A block of payoffs with its names, as one matrix or two."""
    top, left = _before(cells[: rows[0], columns]), _before(cells.T[: columns[0], rows])
    header, upper = _texts(cells[top, columns]), _texts(cells[top - 1, columns])
    if order(header, _texts(cells[rows, columns[-1] + 1])):  # the rows' names follow them
        left = columns[-1] + 1
    names = _texts(cells[rows, left])
    alternates = len(header) > 2 and header[2:] == header[:-2] and not order(names, header[:2])
    players = seat(header[0]) == 0 and header[0] != "A"
    if alternates and (players or (seat(header[0]) != 1 and order(names, upper[::2]))):
        top -= 1  # the two players are named below each action
    for cell in cells[rows, left - 1]:
        if seat(cell.text) == 1 and 0 in map(seat, upper):
            raise InputError(f"{cell} beside the rows, which is ambiguous. Put player 1 there.")
    _check_no_row_is_lost(cells, rows, columns, top, left)
    _check_no_row_is_lost(cells.T, columns, rows, left, top)
    down, across = _halves(rows, names), _halves(columns, _texts(cells[top, columns]))
    return [_table(grid, [top, *some], [left, *others]) for some in down for others in across]


def _halves(rows: list[int], names: list[str]) -> list[list[int]]:
    """A block is two matrices if its names repeat, or it has none and a gap in the middle."""
    half, gaps = len(rows) // 2, np.flatnonzero(np.diff(rows) > 1).tolist()
    parted = names[:half] == names[half:] if all(names[1:]) else gaps == [half - 1]
    return [rows[:half], rows[half:]] if parted and len(rows) == 2 * half > 2 else [rows]


def _check_no_row_is_lost(
    cells: Fields, rows: list[int], columns: list[int], top: int, left: int
) -> None:
    """Refuse a row with a name and no payoffs, which would pass for a note, a gap or the header."""
    names, header = _texts(cells[rows, left]), _texts(cells[top, columns])
    if not all(names) or order(names, header):
        return
    longest = max(len(name.split()) for name in names)
    upper = _texts(cells[top - 1, columns])  # a full header there makes top a row
    titled = cells[top - 1, columns[-1] + 1] or seat(" ".join(upper)) is not None
    first = top if len({*upper} - {""}) == len(upper) and not titled else top + 1
    for i in sorted({*range(first, rows[-1] + min(*np.diff(rows), 2) + 1)} - {*rows}):
        name, line = cells[i, left].text, _texts(cells[i, columns])
        next_header = i > rows[-1] and order(header, line)
        prose = cells[i, columns[-1] + 1] and not cells[rows[-1], columns[-1] + 1]  # it runs on
        lost = all(line) or name in header or (all(header) and len(name.split()) <= longest)
        if name and lost and not (next_header or prose or re.fullmatch(NOTE, name)):
            min(cells[i, columns], key=lambda cell: cell.count).refuse(AS_NOTE)


def _table(grid: Grid, rows: list[int], columns: list[int]) -> Table:
    """The matrix in these rows and columns, of which the first may hold names."""
    table = _with_numeric_names(grid.cells[np.ix_(rows, columns)])
    table = _without_total(_without_total(table).T).T
    over = table[0, 1:]
    even = len(over) > 2 and len(over) % 2 == 0
    if even and all(a and b.text in ("", a.text) for a, b in over.reshape(-1, 2)):  # merged names
        pairs = np.vectorize(paired, [object])(table[1:, 1::2], table[1:, 2::2])
        table = np.column_stack([table[:, 0], np.vstack([over[::2], pairs])])
    side, header, spaced = table[1:, 0], table[0, 1:], grid.separator == " "
    prose = spaced and (grid.cells[rows[0], columns[-1] + 1] or not all(header))
    titled = not any(side) and (prose or rows[0] + 1 < rows[1] == rows[2] - 1)  # or set apart
    row_names, column_names = _names(side, header), [] if titled else _names(header, side)
    first = columns[1] - 1 if all(side) else columns[1]
    above = grid.cells[rows[1] - 1 :: -1, first : columns[-1] + 1]
    lines = [_texts(line) for line in takewhile(lambda line: _held(line) < 2, above)]
    captions = [" ".join(s for s in line if s and s not in column_names) for line in lines]
    if spaced and any(captions) and _held(np.delete(grid.cells[rows[-1]], columns)) > 1:
        raise InputError("spaces do not show each matrix's heading. Put one below the other.")
    corner = table[0, 0].text if all(side) else ""
    return Table(table[1:, 1:], row_names, column_names, corner, (corner, grid.name, *captions))


def _names(cells: Fields, others: Fields) -> list[str]:
    """The names in these cells. One lone word is a title or a player's name."""
    names = _texts(cells)
    if sum(map(bool, names)) < 2 and not {*names} & {*_texts(others)} - {""}:
        return []
    for i, name in enumerate(names):
        if not name or name in names[:i]:
            advice = 'Give each action its own name, or none, and put quotes around a pair: "3, 0".'
            raise InputError(f"{cells[i]}, so a payoff is extra or a name is missing. {advice}")
    return names


def _with_numeric_names(table: Fields) -> Fields:
    """The table whose first row or column of numbers are its names, where two signs say so."""
    if min(table.shape) > 3 and not table[1, 1].count:  # both, around a corner with no payoff
        over, down = _texts(table[1, 2:]), _texts(table[2:, 1])
        pairs = _heads_pairs(table[1:, 2:]) and _heads_pairs(table[2:, 1:].T)
        if order(over, down) or (counts(over) and counts(down)) or pairs:
            return table[1:, 1:]
    for _ in ("rows", "columns"):
        first, unnamed = table[1, 1:], not table[1, 0] and all(table[2:, 0])
        signs = [unnamed, counts(_texts(first)), len(table[2:]) == len(first)]  # the rest is square
        single = len(table) > 3 and not all(table[0, 1:]) and all(c.count == 1 for c in first)
        if single and (_heads_pairs(table[1:, 1:]) or signs.count(True) > 1):
            table = table[1:]
        table = table.T
    return table


def _heads_pairs(rows: Fields) -> bool:
    return all(c.count and not c.parts for c in rows[0]) and all(c.parts for c in rows[1:].flat)


def _without_total(table: Fields) -> Fields:
    """The table less a last row called Total that adds up. Total and Mean also name actions."""
    if len(table) < 4 or not re.fullmatch(SUMMARY, name := table[-1, 0].text):
        return table
    body = table[1:, 1:][:, table[-1, 1:].astype(bool)]
    pairs = all(cell.parts for cell in body[:-1].flat)  # a pair counts as its sum
    texts = [(pairs and cell.parts) or [cell.plain] for cell in body.flat]
    values = [sum(next(iter(readings(s).values()), np.nan) for s in parts) for parts in texts]
    *rows, last = np.reshape(values, body.shape)
    slack = 0.005 * len(table)  # each may be shown to two decimals
    adds, averages = (abs(last - way(rows, axis=0)) <= slack for way in (np.sum, np.mean))
    if (is_total := re.fullmatch(TOTAL, name.lower())) and all(adds):
        return table[:-1]
    if any(adds) if is_total else all(adds) or all(averages):
        raise InputError(f"{table[-1, 0]}, which may be an action or a summary. Rename or drop it.")
    return table


def _texts(cells: Iterable[Field]) -> list[str]:
    return [cell.text for cell in cells]


def _held(cells: Iterable[Field]) -> int:
    return sum(cell.count for cell in cells)


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def counts(names: list[str]) -> bool:
    """Whether the names count from 0 or 1, as an index does."""
    return any(all(name == str(i) for i, name in enumerate(names, first)) for first in (0, 1))


def seat(text: str) -> int | None:
    """The seat that a caption or a column's header names, if it names just one."""
    seats = [i for i in (0, 1) if re.search(SEATS[i], " ".join(words(text)))]
    return seats[0] if len(seats) == 1 else None


def order(wanted: list[str], names: list[str]) -> list[int]:
    """Where each wanted name stands in ``names``, if both list the same actions in any case."""
    for fold in (str, str.casefold):
        places = {fold(name): j for j, name in enumerate(names)}
        if len(places) == len(names) and sorted(map(fold, wanted)) == sorted(places):
            return [places[fold(name)] for name in wanted]
    return []
