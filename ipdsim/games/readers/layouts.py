"""The tables of payoffs in a grid: lists, or blocks with names above and beside them.

A block's rows and columns follow the same rules, so each is written once and run on the transpose.
"""

import re
from collections.abc import Iterable
from itertools import groupby, product, takewhile
from typing import Any, NamedTuple

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.core.numbers import readings
from ipdsim.games.readers.cells import Field, Grid, paired

TOTAL = r"(?i)((row|column|grand) )?(totals?|sum):?|(?P<mean>mean|average|avg)"
NOTE = rf"{TOTAL}|notes?|comments?|remarks?|rows?|columns?|.*([:#*]|player|payoff).*"
SPOILT = r".{0,9}[\d,;].{0,9}|[^a-z]*|.{1,3}"  # more like a payoff than like words
LETTERS = {"reward": "r", "sucker": "s", "temptation": "t", "punishment": "p"}
PLAYER = r"\b(player|p|u|payoffs?|firm|action) ?"
SEATS = (
    rf"\brows?\b|{PLAYER}(1|one|i|a)\b|\bfirst player|^a$",
    rf"\bcol(umn)?s?\b|{PLAYER}(2|two|ii|b)\b|\bsecond player|^b$",
)


class Table(NamedTuple):
    """Fields [row action, column action], their names (or none), and the text above them."""

    body: Any
    rows: list[str]
    columns: list[str]
    captions: tuple[str, ...] = ("",)  # the first stands in the corner


def find_tables(grid: Grid) -> list[Table]:
    if listed := _four_letters(grid.cells) or _outcomes(grid.cells):
        return [listed]
    cells, found, strays = grid.cells.copy(), list[Table](), []
    cells[grid.remarks] = Field()
    for band in _runs(cells, least=2):
        for columns in _runs(cells[band].T, least=1):
            rows = [i for i in band if _held(cells[i, columns])]
            if len(rows) < 2 or len(columns) < 2:
                strays.append((cells[rows[0], columns[0] - 1], cells[np.ix_(rows, columns)]))
            elif len(found) < 3:  # the third is one too many
                found += _block(grid, cells, rows, columns)
    for name, body in strays if found else ():  # a lone line of numbers is mostly a note
        like_a_row = body.shape[1] > 1 and name.text in (found[0].rows or [""])
        if like_a_row or any(cell.count > 1 for cell in body.flat):
            raise InputError(f"{body[0, 0]}, apart from the other payoffs. Join them.")
    return found


def _four_letters(cells: Any) -> Table | None:
    """The table that gives R, S, T and P by name, each with its value beside or below it."""
    lines = [list(filter(None, line)) for line in cells if any(line)]
    below = [pair for pairs in map(zip, lines, lines[1:]) for pair in pairs]
    for pairs in ([line[:2] for line in lines if line[1:]], below) if _held(cells.flat) < 5 else ():
        named = {"".join(words(name.text)[:1]): value for name, value in pairs if value.count}
        if sorted(values := {LETTERS.get(word, word): named[word] for word in named}) == [*"prst"]:
            return Table(np.reshape([values[key] for key in "rstp"], (2, 2)), [*"CD"], [*"CD"])
    return None


def _outcomes(cells: Any) -> Table | None:
    """The table whose lines are: row action, column action, and one payoff or both."""
    cells = cells[[0, *np.flatnonzero(cells.astype(bool).any(axis=1))]]
    listed = [i for i, line in enumerate(cells) if _held(line) and sum(map(bool, line)) > 2]
    used = np.flatnonzero(cells[listed].astype(bool).any(axis=0)).tolist()
    listed = [i for i in listed if cells[i, used[1]] or not re.match(TOTAL, cells[i, used[0]].text)]
    if len(lines := cells[listed]) < 3:
        return None
    used = used[1:] if len(used) > 3 and counts(_texts(lines[:, used[0]])) else used  # an index
    worded = [j for j in used if all(lines[:, j]) and not _held(lines[:, j])]
    acts, header = worded if len(worded) == 2 else used[:2], _texts(cells[listed[0] - 1])
    outcomes = {(a.text.casefold(), b.text.casefold()) for a, b in lines[:, acts]}
    rows, columns = map(set, zip(*outcomes, strict=True))
    declared = acts[1] in worded or {seat(header[j]) for j in acts} == {0, 1}
    # Where the actions are numbers, only their pattern tells a list from a matrix.
    fits = declared or len(outcomes) == len(lines) == len(rows) * len(columns)
    if not (fits and all(all(own) and 1 < len(own) < len(lines) for own in (rows, columns))):
        return None
    paid = [j for j in used if j not in acts and _held(lines[:, j])]
    if len(paid) == 1 and seat(header[paid[0] + 1]) == 1:
        paid.append(paid[0] + 1)  # a player's column is empty, so the game need not be symmetric
    if len(paid) == 2 and seat(header[acts[0]]) == 1:
        acts, paid = acts[::-1], paid[::-1]
    owners = [_owner(header[j], *(header[k] for k in acts)) for j in paid]
    square = not declared and len(lines) == len(used) and not all(header[j] for j in used)
    stacked = {header[j].casefold() for j in paid} in (rows, columns)
    third = len(paid) not in (1, 2) or any(j < paid[0] for j in worded[2:])
    if square or stacked or third or owners == [1]:
        raise InputError(
            f"the table at {lines[0, used[0]].place} is not clearly a matrix, or a list for two "
            "players. Name its actions, or give it the columns row,column,row payoff,column payoff."
        )
    entries = cells[listed[0] :, acts + (paid[::-1] if owners[0] == 1 or owners[-1] == 0 else paid)]
    return _pivoted(entries, rows | columns)


def _owner(payoff: str, first: str, second: str) -> int | None:
    """Which of the two action columns a payoff column's header refers to."""
    ours, theirs, named = {*words(first)}, {*words(second)}, seat(payoff)
    if own := {*words(payoff)} & (ours ^ theirs):
        return int(own <= theirs)
    return None if named is None else named ^ (seat(first) == 1)


def _pivoted(entries: Any, known: set[str]) -> Table:
    found, seats = {}, [dict[str, str](), {}]
    for entry in (e for e in entries if all(e[:2]) and {c.text.casefold() for c in e[:2]} & known):
        pair = tuple(seats[j].setdefault(entry[j].text.casefold(), entry[j].text) for j in (0, 1))
        if pair in found:
            raise InputError(f"{'/'.join(pair)} is listed again at {entry[0].place}. Keep one.")
        found[pair] = entry[2] if len(entry) == 3 else paired(*entry[2:])
    rows, columns = (list(names.values()) for names in seats)
    for pair in (pair for pair in product(rows, columns) if pair not in found):
        raise InputError(f"a payoff is missing: no line lists {'/'.join(pair)}. Add one.")
    return Table(np.array([[found[a, b] for b in columns] for a in rows]), rows, columns)


def _runs(cells: Any, least: int) -> list[list[int]]:
    """The rows of payoffs between rows of text."""
    paid, filled = list(map(_held, cells)), [i for i, line in enumerate(cells) if any(line)]
    runs = groupby(filled, lambda i: paid[i] and max(paid[i - 1 : i + 2]) >= least)
    return [list(rows) for inside, rows in runs if inside]


def _before(cells: Any) -> int:
    """The last row that is not empty if it holds no payoffs, and else an empty one."""
    last = next((i for i in reversed(range(len(cells))) if any(cells[i])), 1)
    return 1 if _held(cells[last]) else last


def _block(grid: Grid, cells: Any, rows: list[int], columns: list[int]) -> list[Table]:
    """A block of payoffs with its names, as one matrix or two."""
    top, left = _before(cells[: rows[0], columns]), _before(cells.T[: columns[0], rows])
    header, upper = (_texts(cells[i, columns]) for i in (top, top - 1))
    left = columns[-1] + 1 if order(header, _texts(cells[rows, columns[-1] + 1])) else left
    names = _texts(cells[rows, left])
    if header[2:] and all(header) and header[2:] == header[:-2] and not order(names, header[:2]):
        top -= seat(header[0]) == 0 or bool(order(names, upper[::2]))  # players below the actions
    for cell in (c for c in cells[rows, left - 1] if seat(c.text) == 1 and 0 in map(seat, upper)):
        raise InputError(f"{cell} beside the rows, which is ambiguous. Put player 1 there.")
    _check_edges(cells, rows, columns, top, left)
    _check_edges(cells.T, columns, rows, left, top)
    down, across = _halves(rows, names), _halves(columns, _texts(cells[top, columns]))
    return [_table(grid, [top, *some], [left, *others]) for some in down for others in across]


def _halves(rows: list[int], names: list[str]) -> list[list[int]]:
    """A block is two matrices if its names repeat, or it has none and a gap in the middle."""
    half, gaps = len(rows) // 2, np.flatnonzero(np.diff(rows) > 1).tolist()
    parted = names[:half] == names[half:] if all(names[1:]) else gaps == [half - 1]
    return [rows[:half], rows[half:]] if parted and len(rows) == 2 * half > 2 else [rows]


def _check_edges(cells: Any, rows: list[int], columns: list[int], top: int, left: int) -> None:
    """Refuse a row with a name and no payoffs, which would pass for a note, a gap or the header."""
    names, header = _texts(cells[rows, left]), _texts(cells[top, columns])
    headed = len({*_texts(cells[top - 1, columns])} - {""}) == len(columns)  # so top may be none
    below = {rows[-1] + 1, rows[-1] + min(*np.diff(rows), 2)}
    for i in sorted({*range(top + (not headed), rows[-1]), *below} - {*rows}) if all(names) else ():
        name, line = cells[i, left].text, _texts(cells[i, columns])
        spoilt = any(line) and all(re.fullmatch(SPOILT, text) for text in line)
        short = len(name.split()) <= max(len(other.split()) for other in names)
        lost = spoilt or (short and all(header) and not any(line)) or name in {*header} - {*names}
        whole = order(names, header) or (i in below and order(header, line))  # the next one's names
        if name and lost and not (whole or re.fullmatch(NOTE, name)):
            min(cells[i, columns], key=lambda cell: cell.count).refuse()


def _table(grid: Grid, rows: list[int], columns: list[int]) -> Table:
    """The matrix in these rows and columns, of which the first may hold names."""
    table = _without_total(_without_total(_numeric_names(grid.cells[np.ix_(rows, columns)])).T).T
    names, header, body, half = table[1:, 0], table[0, 1:], table[1:, 1:], len(table[0, 1:]) // 2
    if half > 1 and len(header) == 2 * half and all(cell.count == 1 for cell in body.flat):
        merged = all(a and b.text in ("", a.text) for a, b in header.reshape(-1, 2))
        if merged or (all(names) and all(header[:half]) and not any(header[half:])):
            header, unquoted = header[::2] if merged else header[:half], grid.separator == ","
            pair = np.vectorize(paired, [object])
            body = pair(body[:, ::2], body[:, 1::2], unquoted and not merged)
    spaced, first = grid.separator == " ", columns[1] - int(all(names))
    prose = spaced and (grid.cells[rows[0], columns[-1] + 1] or not all(header))
    title = not any(names) and (prose or rows[0] + 1 < rows[1] == rows[2] - 1)
    found = _names(names, header), [] if title else _names(header, names)
    above = grid.cells[rows[1] - 1 :: -1, first : columns[-1] + 1]
    lines = [_texts(line) for line in takewhile(lambda line: _held(line) < 2, above)]
    captions = [" ".join(text for text in line if text and text not in found[1]) for line in lines]
    if spaced and any(captions) and _held(np.delete(grid.cells[rows[-1]], columns)) > 1:
        raise InputError("spaces do not show each matrix's heading. Put one below the other.")
    return Table(body, *found, (table[0, 0].text if all(names) else "", grid.name, *captions[::-1]))


def _names(cells: Any, others: Any) -> list[str]:
    """The names in these cells. One lone word is a title or a player's name."""
    shared = {*_texts(cells)} & {*_texts(others)} - {""}
    names = _texts(cells) if shared or sum(map(bool, cells)) > 1 else []
    for cell in (cells[i] for i, name in enumerate(names) if not name or name in names[:i]):
        advice = 'Give each action its own name, or none, and put quotes around a pair: "3, 0".'
        raise InputError(f"{cell}, so a payoff is extra or a name is missing. {advice}")
    return names


def _numeric_names(table: Any) -> Any:
    """The table whose first row or column of numbers are its names, where two signs say so."""
    if min(table.shape) > 3 and not table[1, 1].count:
        over, down, edge = _texts(table[1, 2:]), _texts(table[2:, 1]), (*table[1], *table[:, 1])
        pairs = all(cell.parts for cell in table[2:, 2:].flat) and not any(c.parts for c in edge)
        if pairs or order(over, down) or (counts(over) and counts(down)):
            return table[1:, 1:]
    for _ in ("rows", "columns"):
        first, rest, unnamed = table[1, 1:], table[2:, 1:], not table[1, 0] and all(table[2:, 0])
        signs = unnamed + counts(_texts(first)) + (len(rest) == len(first))
        named = not any(c.parts for c in first) if all(c.parts for c in rest.flat) else signs > 1
        single = len(rest) > 1 and not all(table[0, 1:]) and all(c.count == 1 for c in first)
        table = (table[1:] if named and single else table).T
    return table


def _without_total(table: Any) -> Any:
    """The table less a last row called Total that adds up. Total and Mean also name actions."""
    if len(table) < 4 or not (found := re.fullmatch(TOTAL, table[-1, 0].text)):
        return table

    def value(cell: Field) -> float:  # a pair counts as its sum
        parts = (pairs and cell.parts) or [cell.plain]
        return sum(next(iter(readings(part).values()), np.nan) for part in parts)

    pairs = any(c.count > 1 for c in table.flat) or all(c.parts for c in table[1:, 1:].flat)
    values = np.vectorize(value)(table[1:, 1:][:, table[-1, 1:].astype(bool)])
    totals = values[:-1].mean(axis=0) if found["mean"] else values[:-1].sum(axis=0)
    fits = abs(values[-1] - totals) <= 0.005 * len(values)  # each may be shown to two decimals
    if any(fits) and (found["mean"] or not all(fits)):
        raise InputError(f"{table[-1, 0]}, which may be an action or a summary. Rename or drop it.")
    return table[:-1] if any(fits) else table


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
