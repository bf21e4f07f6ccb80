"""Recorded play as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.games import Game

Codes = NDArray[np.intp]

BY_CHOICE = ("subject", "match", "round", "seat", "action", "other", "table", "line")


@dataclass(frozen=True, eq=False)
class Play:
    """One entry for each choice, sorted by subject, by match in the order played, and by round.

    ``subject`` and ``match`` count from 0, and a match is one subject's side of it. ``round`` is
    the file's own number. ``action`` and ``other`` are numbered as in the game for that ``seat``.
    ``games[table]`` has the choice's payoffs, and ``line`` is where the file has it.

    ``subjects``, ``clusters`` and ``treatments`` have a label for each subject. ``columns`` gives
    the file's names for each role. Without ``has_payoffs`` the game only lends its actions' names.
    Without ``has_seats`` the table does not say who had which, and every ``seat`` is 0.
    """

    games: tuple[Game, ...]
    subject: Codes
    match: Codes
    round: Codes
    seat: Codes
    action: Codes
    other: Codes
    table: Codes
    line: Codes
    subjects: tuple[str, ...]
    clusters: tuple[str, ...]
    treatments: tuple[str, ...]
    columns: dict[str, str]
    has_payoffs: bool = True
    has_seats: bool = True
    unplayed: int = 0
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.action)

    @property
    def game(self) -> Game:
        """The first game. All have its actions."""
        return self.games[0]

    @cached_property
    def opens(self) -> NDArray[np.bool_]:
        """Whether each choice is the first of its match."""
        return changes(self.match)

    @cached_property
    def age(self) -> Codes:
        """The rounds of its match that came before each choice."""
        return places(self.opens)

    def take(self, rows: Any) -> "Play":
        """These choices in this order, with subjects, matches and games numbered afresh."""
        taken = {name: getattr(self, name)[rows] for name in BY_CHOICE}
        kept, taken["subject"] = np.unique(taken["subject"], return_inverse=True)
        tables, taken["table"] = np.unique(taken["table"], return_inverse=True)
        taken["match"] = np.cumsum(changes(taken["match"])) - 1
        for name in ("subjects", "clusters", "treatments"):
            labels = getattr(self, name)
            taken[name] = tuple(labels[subject] for subject in kept)
        return replace(self, games=tuple(self.games[table] for table in tables), **taken)


def changes(*keys: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each entry differs from the one before in any key. The first does."""
    differs: NDArray[np.bool_] = np.arange(len(keys[0])) == 0
    for key in keys:
        differs[1:] |= key[1:] != key[:-1]
    return differs


def places(begins: NDArray[np.bool_]) -> Codes:
    """Each entry's distance from the latest beginning."""
    index = np.arange(len(begins))
    return index - np.maximum.accumulate(np.where(begins, index, 0))


def combined(*keys: NDArray[Any]) -> Codes:
    """One code for each combination of whole numbers, in their sorted order."""
    codes = np.zeros(len(keys[0]), np.intp)
    for key in keys:
        if low := int(key.min()):
            key = key - low
        if key.any():
            codes = np.unique(codes * (int(key.max()) + 1) + key, return_inverse=True)[1]
    return codes
