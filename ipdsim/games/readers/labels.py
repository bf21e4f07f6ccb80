"""What the words around a table say: which actions are the same, and whose payoffs these are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ipdsim.games.readers.cells import Cell

TOTAL = re.compile(r"((row|column|grand) )?(totals?|sum):?", re.IGNORECASE)
SEAT_WORDS = (
    re.compile(r"\brows?\b|\b(player|p|u|payoffs?|firm|action) ?(1|one|i|a)\b|\bfirst player|^a$"),
    re.compile(
        r"\bcol(umn)?s?\b|\b(player|p|u|payoffs?|firm|action) ?(2|two|ii|b)\b|\bsecond player|^b$"
    ),
)


@dataclass(frozen=True)
class Table:
    """Payoff cells [row action][column action], with names (or none) and the text around them.

    ``captions`` runs from the nearest text outwards. ``corner`` stands where the names meet.
    """

    body: list[list[Cell]]
    rows: list[str]
    columns: list[str]
    separator: str
    captions: tuple[str, ...] = ()
    corner: str = ""

    @property
    def place(self) -> str:
        return self.body[0][0].place


def key(name: str) -> str:
    return name.casefold()


def keys(names: Sequence[str]) -> list[str]:
    return [key(name) for name in names]


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", key(text))


def seat_named(text: str) -> int | None:
    """The seat that a caption or a column's header names, if it names just one."""
    seats = [seat for seat in (0, 1) if SEAT_WORDS[seat].search(" ".join(words(text)))]
    return seats[0] if len(seats) == 1 else None


def positions(wanted: Sequence[str], names: Sequence[str]) -> list[int] | None:
    """Where each wanted name stands in ``names``, if both list the same actions in any case."""
    for first, second in ((list(wanted), list(names)), (keys(wanted), keys(names))):
        if sorted(first) == sorted(second) and len(set(first)) == len(first):
            return [second.index(name) for name in first]
    return None


def likely_positions(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """The same for names spelt differently, such as 'I defect' and 'Other defects', or 'D'."""
    ours, theirs = _stems(wanted), _stems(names)
    found: list[int | None] = []
    for stem in ours:
        equal = [j for j, other in enumerate(theirs) if other == stem]
        alike = equal or [j for j, other in enumerate(theirs) if _alike(stem, other)]
        found.append(alike[0] if len(alike) == 1 else None)
    return found


def _stems(names: Sequence[str]) -> list[str]:
    """The names without the words that all of them share."""
    split = [words(name) for name in names]
    shared = set.intersection(*map(set, split))
    return [
        "".join(word for word in parts if word not in shared) or key(name)
        for name, parts in zip(names, split, strict=True)
    ]


def _alike(one: str, other: str) -> bool:
    # Five letters tell 'cooperate' and 'cooperation' from unrelated words.
    return one.startswith(other[:5]) or other.startswith(one[:5])
