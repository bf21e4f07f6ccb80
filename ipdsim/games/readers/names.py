"""What the words around a table say: which actions are the same, and whose payoffs these are."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ipdsim.games.readers.cells import Cell
from ipdsim.games.readers.grid import Cells

TOTAL = re.compile(r"((row|column|grand) )?(totals?|sum):?|(?P<mean>mean|average|avg)", re.I)
SEAT = r"\b(player|p|u|payoffs?|firm|action) ?"
SEAT_WORDS = (
    re.compile(rf"\brows?\b|{SEAT}(1|one|i|a)\b|\bfirst player|^a$"),
    re.compile(rf"\bcol(umn)?s?\b|{SEAT}(2|two|ii|b)\b|\bsecond player|^b$"),
)


class Table(NamedTuple):
    """Cells [row action, column action], their names (or none), and the text above them."""

    body: Cells
    rows: list[str]
    columns: list[str]
    captions: tuple[str, ...] = ("",)  # the first stands in the corner

    @property
    def place(self) -> str:
        return str(self.body[0, 0].place)


def texts(cells: Iterable[Cell]) -> list[str]:
    return [cell.text for cell in cells]


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def counts(cells: Iterable[Cell]) -> bool:
    """Whether the cells count from 0 or 1, as an index does."""
    return any(all(c.text == str(i) for i, c in enumerate(cells, first)) for first in (0, 1))


def seat_named(text: str) -> int | None:
    """The seat that a caption or a column's header names, if it names just one."""
    seats = [seat for seat in (0, 1) if SEAT_WORDS[seat].search(" ".join(words(text)))]
    return seats[0] if len(seats) == 1 else None


def positions(wanted: Sequence[str], names: Sequence[str]) -> list[int] | None:
    """Where each wanted name stands in ``names``, if both list the same actions in any case."""
    for fold in (str, str.casefold):
        places = {fold(name): j for j, name in enumerate(names)}
        if len(places) == len(names) and sorted(map(fold, wanted)) == sorted(places):
            return [places[fold(name)] for name in wanted]
    return None


def likely_positions(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The same, or -1, for names spelt differently: 'I defect' and 'Other defects', or 'D'."""

    def stems(group: Sequence[str]) -> list[str]:
        shared = set.intersection(*(set(words(name)) for name in group))
        return ["".join(w for w in words(name) if w not in shared) or name for name in group]

    found, others = [], list(enumerate(stems(names)))
    for stem in stems(wanted):
        # Five letters tell 'cooperate' and 'cooperation' from unrelated words.
        near = [
            j for j, other in others if stem.startswith(other[:5]) or other.startswith(stem[:5])
        ]
        near = [j for j, other in others if other == stem] or near
        found.append(near[0] if len(near) == 1 else -1)
    return found
