"""What the words around a table say: which actions are the same, and whose payoffs these are."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ipdsim.games.readers.cells import Field
from ipdsim.games.readers.grid import Cells

TOTAL = re.compile(r"((row|column|grand) )?(totals?|sum):?|(?P<mean>mean|average|avg)", re.I)
SEAT = r"\b(player|p|u|payoffs?|firm|action) ?"
SEAT_WORDS = (
    re.compile(rf"\brows?\b|{SEAT}(1|one|i|a)\b|\bfirst player|^a$"),
    re.compile(rf"\bcol(umn)?s?\b|{SEAT}(2|two|ii|b)\b|\bsecond player|^b$"),
)


class PayoffTable(NamedTuple):
    """Cells [row action, column action], their names (or none), and the text above them."""

    body: Cells
    rows: list[str]
    columns: list[str]
    captions: tuple[str, ...] = ("",)  # the first stands in the corner

    @property
    def place(self) -> str:
        return str(self.body[0, 0].place)


def texts(cells: Iterable[Field]) -> list[str]:
    return [cell.text for cell in cells]


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def counts(names: Iterable[str]) -> bool:
    """Whether the names count from 0 or 1, as an index does."""
    given = list(names)
    return any(all(name == str(i) for i, name in enumerate(given, first)) for first in (0, 1))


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
