"""Tables that are lists: one line for each outcome, or one value for each of R, S, T and P."""

from itertools import product

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.games.readers.cells import Field, paired
from ipdsim.games.readers.grid import Cells, Grid
from ipdsim.games.readers.names import (
    TOTAL,
    PayoffTable,
    counts,
    positions,
    seat_named,
    texts,
    words,
)

LETTERS = {"reward": "r", "sucker": "s", "temptation": "t", "punishment": "p"}


def dilemma_table(grid: Grid) -> PayoffTable | None:
    """The table that gives R, S, T and P by name, each with its value beside or below it."""
    lines = [[cell for cell in line if cell] for line in grid.cells if any(line)]
    held = sum(cell.count for line in lines for cell in line)
    if held not in (3, 4):  # with 3, the fourth is named as no payoff
        return None
    beside = [(line[0], line[1]) for line in lines if len(line) > 1]
    below = [pair for pairs in map(zip, lines, lines[1:]) for pair in pairs]
    for pairs in (beside, below):
        named = {"".join(words(a.text)[:1]): b for a, b in pairs if b.count or held == 3}
        values = {LETTERS.get(word, word): value for word, value in named.items()}
        if sorted(values) == sorted("rstp"):
            body = np.array([values[letter] for letter in "rstp"]).reshape(2, 2)
            return PayoffTable(body, ["C", "D"], ["C", "D"])
    return None


def outcome_table(grid: Grid) -> PayoffTable | None:
    """The table whose lines are: row action, column action, and one payoff or both."""
    cells = grid.cells[grid.cells.astype(bool).any(axis=1)]
    full = cells.astype(bool)
    held = np.array([cell.count > 0 for cell in cells.flat], np.bool_).reshape(cells.shape)
    listed = np.flatnonzero((full.sum(axis=1) > 2) & held.any(axis=1))
    used = np.flatnonzero(full[listed].any(axis=0)).tolist()
    if len(listed) < 3:
        return None
    if TOTAL.fullmatch(cells[listed[-1], used[0]].text) and not full[listed[-1], used[1]]:
        listed = listed[:-1]
    used = used[len(used) > 3 and counts(texts(cells[listed, used[0]])) :]
    worded = [j for j in used if (full & ~held)[listed, j].all()] if len(used) < 9 else []
    used = worded + [j for j in used if j not in worded] if len(worded) == 2 else used
    entries = cells[listed][:, used]
    above = cells[: listed[0], used]
    header = texts(above[-1]) if len(above) and all(above[-1, :3]) else []
    actions = [{cell.text.casefold() for cell in entries[:, j]} for j in (0, 1)]
    m, n = map(len, actions)
    if not (entries[:, :2].astype(bool).all() and 2 <= min(m, n) <= max(m, n) < len(entries)):
        return None
    if held[listed, used[1]].any() and {*map(seat_named, header[:2])} != {0, 1}:
        # The actions are numbers, so only their pattern tells this from a matrix.
        if not len({(a.text, b.text) for a, b in entries[:, :2]}) == len(entries) == m * n:
            return None
        if not header and len(entries) == len(used):
            raise InputError(
                f"the table at {entries[0, 0].place} is ambiguous: a matrix, or a list of outcomes."
                " Name the actions, or add the header row,column,row payoff,column payoff."
            )
    heading, first = cells[[listed[0] - 1, listed[0]], used[-1] + 1]
    if header and len(used) == 3 and seat_named(heading.text) is not None:
        first.refuse()  # a player's column is empty, so the game need not be symmetric
    for row, column, payoff in cells[:, used[:3]]:  # a line without payoffs would pass for a note
        listing = column.text.casefold() in actions[1] or (column and not payoff)
        if row.text.casefold() in actions[0] and listing and not payoff.count and len(worded) < 3:
            payoff.refuse()
    return _matrix(entries[:, _order(entries, header, actions)])


def _order(entries: Cells, header: list[str], actions: list[set[str]]) -> list[int]:
    """The row action, the column action and their payoffs, wherever the header puts them."""
    paid = [j for j in range(2, len(entries[0])) if any(entry[j].count for entry in entries)]
    if not 1 <= len(paid) <= 2 or paid[0] > 2:
        raise InputError(
            f"the list at {entries[0][0].place} has {len(entries[0])} columns, as for three "
            "players. Keep the row action, the column action and one payoff for each."
        )
    order = [0, 1, *paid]
    if header:
        if any(positions([header[j] for j in paid], list(names)) for names in actions):
            raise InputError(
                f"the table at {entries[0][0].place} has two columns of names before its "
                "matrices. Put 'row player' and 'column player' above them instead."
            )
        owners = [_owner(header[j], header[:2]) for j in paid]
        if owners == [1]:
            raise InputError(f"{header[2]!r} is the second player's payoff. Give the first's too.")
        order[2:] = paid[::-1] if owners[0] == 1 or owners[-1] == 0 else paid
        if seat_named(header[0]) == 1 and len(paid) == 2:
            order = [1, 0, order[3], order[2]]
    return order


def _owner(payoff: str, players: list[str]) -> int | None:
    """Which of the two action columns a payoff column's header refers to."""
    first, second = (set(words(name)) for name in players)
    marks = [bool(own & set(words(payoff))) for own in (first - second, second - first)]
    if marks[0] != marks[1]:
        return marks.index(True)
    seat = seat_named(payoff)
    return None if seat is None else seat ^ (seat_named(players[0]) == 1)


def _matrix(entries: Cells) -> PayoffTable:
    found: dict[tuple[str, ...], Field] = {}
    seats: list[dict[str, str]] = [{}, {}]
    for entry in entries:
        outcome = tuple(
            seats[j].setdefault(entry[j].text.casefold(), entry[j].text) for j in (0, 1)
        )
        if outcome in found:
            raise InputError(f"{'/'.join(outcome)} is listed again at {entry[0].place}. Keep one.")
        found[outcome] = entry[2] if len(entry) == 3 else paired(*entry[2:])
    rows, columns = (list(names.values()) for names in seats)
    for outcome in product(rows, columns):
        if outcome not in found:
            raise InputError(f"a payoff is missing: no line lists {'/'.join(outcome)}. Add one.")
    return PayoffTable(np.array([[found[a, b] for b in columns] for a in rows]), rows, columns)
