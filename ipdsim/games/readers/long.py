"""Tables that are lists: one line for each outcome, or one value for each of R, S, T and P."""

from collections.abc import Sequence
from itertools import groupby

from ipdsim.errors import InputError
from ipdsim.games.readers.cells import Cell, paired
from ipdsim.games.readers.labels import TOTAL, Table, key, keys, positions, seat_named, words
from ipdsim.games.readers.sheets import Sheet

DILEMMA_WORDS = {"reward": "r", "sucker": "s", "temptation": "t", "punishment": "p"}


def long_table(sheet: Sheet) -> Table | None:
    """The table whose lines are: row action, column action, and one payoff or both."""
    lines = _without_totals([line for line in sheet.cells if any(line)])
    listed = [sum(map(bool, line)) > 2 and any(cell.is_payoff for cell in line) for line in lines]
    runs = [list(run) for kind, run in groupby(range(len(lines)), listed.__getitem__) if kind]
    if not runs:
        return None
    run = max(runs, key=len)
    used = [j for j in range(len(lines[0])) if any(lines[i][j] for i in run)]
    if len(used) > 3 and _counts([lines[i][used[0]] for i in run]):
        used = used[1:]
    worded = [j for j in used if not any(lines[i][j].is_payoff for i in run)]
    if len(worded) == 2 and all(lines[i][j] for i in run for j in worded):
        used = worded + [j for j in used if j not in worded]
    entries = [[lines[i][j] for j in used] for i in run]
    header = [lines[run[0] - 1][j].text for j in used] if run[0] else []
    header = header if all(header[:3]) else []
    if not _lists_outcomes(entries, header):
        return None
    for i in (run[0] - 1, run[-1] + 1, *(other[0] for other in runs if other != run)):
        if 0 <= i < len(lines) and key(lines[i][used[0]].text) in _column(entries, 0):
            if key(lines[i][used[1]].text) in _column(entries, 1) and lines[i][used[2]].is_payoff:
                raise InputError(f"{lines[i][used[0]]}, apart from the other outcomes. Join them.")
            if not lines[i][used[2]] or lines[i][used[2]].is_spoilt:
                lines[i][used[2]].refuse()
    return _matrix(_in_order(entries, header), sheet.separator)


def _without_totals(lines: list[list[Cell]]) -> list[list[Cell]]:
    """An action called Total heads several lines, each with the other player's action."""
    named = [line for line in lines if TOTAL.fullmatch(line[0].text) and any(line[1:2])]
    actions = named if len(named) > 1 else []
    return [line for line in lines if not TOTAL.fullmatch(line[0].text) or line in actions]


def _column(entries: Sequence[Sequence[Cell]], j: int) -> list[str]:
    return [key(line[j].text) for line in entries]


def _counts(cells: Sequence[Cell]) -> bool:
    """Whether this is an index column."""
    return [cell.number for cell in cells] in ([*range(i, i + len(cells))] for i in (0, 1))


def _lists_outcomes(entries: list[list[Cell]], header: list[str]) -> bool:
    first, second = _column(entries, 0), _column(entries, 1)
    if len(entries[0]) < 3:
        return False
    sizes = len(set(first)), len(set(second))
    if "" in first + second or not 2 <= min(sizes) <= max(sizes) < len(entries):
        return False
    if not any(line[1].is_payoff for line in entries):
        return True
    # The actions are numbers, so only their pattern and the header tell this from a matrix.
    outcomes = len(set(zip(first, second, strict=True)))
    if header and {seat_named(name) for name in header[:2]} == {0, 1}:
        return True
    if not outcomes == len(entries) == sizes[0] * sizes[1]:
        return False
    if not header and len(entries) == len(entries[0]):
        raise InputError(
            f"the table at {entries[0][0].place} is ambiguous: a matrix, or a list of outcomes. "
            "Name the actions, or add the header row,column,row payoff,column payoff."
        )
    return True


def _in_order(entries: list[list[Cell]], header: list[str]) -> list[list[Cell]]:
    """The row action, the column action and their payoffs, wherever the header puts them."""
    width = len(entries[0])
    paid = [j for j in range(2, width) if any(line[j].is_payoff for line in entries)]
    if not paid or len(paid) > 2 or paid[0] > 2:
        raise InputError(
            f"the list at {entries[0][0].place} has {width} columns, as for three players. A game "
            "has two: keep the row action, the column action and one payoff for each."
        )
    if not header:
        return [[line[j] for j in (0, 1, *paid)] for line in entries]
    names = [header[j] for j in paid]
    if any(positions(names, sorted(set(_column(entries, j)))) for j in (0, 1)):
        raise InputError(
            f"the table at {entries[0][0].place} has two columns of names before its matrices. "
            "Put 'row player' and 'column player' above them instead."
        )
    owners = [_owner(name, header[:2]) for name in names]
    if owners == [1]:
        raise InputError(f"{names[0]!r} is the second player's payoff. Give the first's too.")
    if owners[0] == 1 or owners[-1] == 0:
        paid.reverse()
    order = [1, 0, *reversed(paid)] if seat_named(header[0]) == 1 else [0, 1, *paid]
    if order[0] and len(paid) == 1:
        order = [0, 1, *paid]  # the game is symmetric, and the payoff is the first-named player's
    return [[line[j] for j in order] for line in entries]


def _owner(payoff: str, players: Sequence[str]) -> int | None:
    """Which of the two action columns a payoff column's header refers to."""
    first, second = (set(words(name)) for name in players)
    marks = [bool(own & set(words(payoff))) for own in (first - second, second - first)]
    if marks[0] != marks[1]:
        return marks.index(True)
    seat = seat_named(payoff)
    return None if seat is None else seat ^ (seat_named(players[0]) == 1)


def _matrix(entries: list[list[Cell]], separator: str) -> Table:
    found: dict[tuple[str, str], Cell] = {}
    rows: dict[str, str] = {}
    columns: dict[str, str] = {}
    for row, column, *payoffs in entries:
        outcome = (
            rows.setdefault(key(row.text), row.text),
            columns.setdefault(key(column.text), column.text),
        )
        if outcome in found:
            raise InputError(f"{'/'.join(outcome)} is listed again at {row.place}. Keep one line.")
        found[outcome] = payoffs[0] if len(payoffs) == 1 else paired(*payoffs)
    for outcome in ((row, column) for row in rows.values() for column in columns.values()):
        if outcome not in found:
            raise InputError(f"a payoff is missing: no line lists {'/'.join(outcome)}. Add one.")
    body = [[found[row, column] for column in columns.values()] for row in rows.values()]
    return Table(body, list(rows.values()), list(columns.values()), separator)


def dilemma_table(sheet: Sheet) -> Table | None:
    """The table that gives R, S, T and P by name, each with its value beside or below it."""
    lines = [[cell for cell in line if cell] for line in sheet.cells if any(line)]
    if sum(cell.is_payoff for line in lines for cell in line) != 4:
        return None
    beside = [(line[0], line[1]) for line in lines if len(line) > 1]
    below = [pair for pairs in map(zip, lines, lines[1:]) for pair in pairs]
    for pairs in (beside, below):
        values = {_letter(name): value for name, value in pairs if value.number is not None}
        if sorted(values) == sorted(keys("RSTP")):
            body = [[values["r"], values["s"]], [values["t"], values["p"]]]
            return Table(body, ["C", "D"], ["C", "D"], sheet.separator)
    return None


def _letter(name: Cell) -> str:
    word = next(iter(words(name.text)), "")
    return DILEMMA_WORDS.get(word, word)
