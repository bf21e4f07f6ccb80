"""A two-player game in normal form.

Seat 0 is the row player, with m actions; seat 1 is the column player, with n. Both payoff
matrices are indexed [row action][column action]. Outcome (i, j) has the number i * n + j.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ipdsim.core import options
from ipdsim.core.errors import InputError, unknown
from ipdsim.core.files import PathLike
from ipdsim.core.frozen import settle
from ipdsim.core.text import write_settings

SEATS = ("row", "column")
MAX_ACTIONS = 100
COOPERATE = re.compile(r"co-?op(erat(e|es|ion|or|ing|ive))?\b", re.IGNORECASE)

Matrix = tuple[tuple[float, ...], ...]
Actions = Sequence[str] | Sequence[Sequence[str]]
Cooperative = int | str | Sequence[int | str]


@dataclass(frozen=True, init=False)
class Game:
    """A game of two players: payoff matrices, action names and each seat's cooperative action.

    Parameters
    ----------
    row : array [row action, column action], or DataFrame
        The row player's payoffs. Each player has up to 100 actions.
    column : array [row action, column action], optional
        The column player's payoffs. Without them the game is symmetric.
    actions : list of str, or a pair of lists, optional
        The actions' names, for both seats or for each.
    cooperative : str or int, or one for each seat, optional
        The cooperative action. The default is the one called so, or else the first.
    name : str, optional
        What results call the game.

    Attributes
    ----------
    payoffs : array [seat, row action, column action]
        Both matrices.
    outcomes : tuple of str
        The labels by which results list the outcomes, row by row.
    recipe : callable or None
        Remakes a named game from its own parameters.

    Examples
    --------
    >>> from ipdsim import Game
    >>> hunt = Game([[4, 0], [3, 2]], actions=["stag", "hare"])
    >>> hunt.outcomes
    ('stag/stag', 'stag/hare', 'hare/stag', 'hare/hare')
    >>> hunt.column
    ((4.0, 3.0), (0.0, 2.0))
    """

    row: Matrix
    column: Matrix
    actions: tuple[tuple[str, ...], tuple[str, ...]]
    cooperative: tuple[int, int]
    name: str = field(compare=False)
    recipe: "partial[Game] | None" = field(default=None, init=False, compare=False, repr=False)

    def __init__(
        self,
        row: ArrayLike,
        column: ArrayLike | None = None,
        *,
        actions: Actions | None = None,
        cooperative: Cooperative | None = None,
        name: str = "",
    ) -> None:
        if actions is None and hasattr(row, "columns"):  # a DataFrame, whose labels matter
            read = self.from_frame(row, column, cooperative=cooperative)
            row, column, actions, cooperative = read.to_dict().values()
        first = _matrix(row, "row")
        second = tuple(zip(*first, strict=True)) if column is None else _matrix(column, "column")
        m, n = len(first), len(first[0])
        if column is None and m != n:
            raise InputError(
                f"one matrix means a symmetric game, so it must be square, got {m}x{n}. "
                "Give the column player's payoffs too."
            )
        if (len(second), len(second[0])) != (m, n):
            raise InputError(
                f"both payoff matrices must have one shape, got {m}x{n} "
                f"and {len(second)}x{len(second[0])}."
            )
        names = _action_names(actions, (m, n))
        settle(self, row=first, column=second, actions=names, name=name)
        if cooperative is None:
            cooperative = [index or 0 for index in named_cooperative(names)]
        settle(self, cooperative=_cooperative_actions(cooperative, names))

    @classmethod
    def symmetric(cls, *, R: float, S: float, T: float, P: float) -> "Game":
        """The 2x2 game with this reward, sucker's payoff, temptation and punishment.

        Parameters
        ----------
        R, P : float
            What each player gets if both cooperate, and if both defect.
        S, T : float
            What the cooperator gets, and the defector, if they differ.

        Examples
        --------
        >>> from ipdsim import Game
        >>> Game.symmetric(R=3, S=0, T=5, P=1).row
        ((3.0, 0.0), (5.0, 1.0))
        """
        given = {"R": R, "S": S, "T": T, "P": P}
        R, S, T, P = (_payoff(value, f"payoff {key}") for key, value in given.items())
        return cls([[R, S], [T, P]])

    @staticmethod
    def from_file(
        path: PathLike,
        *,
        cooperative: Cooperative | None = None,
        sheet: str | None = None,
        cells: str | None = None,
        decimal: str | None = None,
        separator: str | None = None,
        hidden: str | None = None,
    ) -> "Game":
        """The game in a table, a TOML or JSON file, or the file of another solver.

        Parameters
        ----------
        path : str or path
            CSV, TSV, xlsx, Parquet, TOML, JSON, Gambit, lrsnash, GAMUT or .gam, perhaps in gzip.
        cooperative : str or int, or one for each seat, optional
            The cooperative action.
        sheet : str, optional
            The sheet of a workbook.
        cells : {"pairs", "numbers"}, optional
            What ``3,5`` or ``3/5`` is, where the table leaves it open.
        decimal : {"point", "comma"}, optional
            The decimal mark, which says what ``1,500`` or ``5.000`` is.
        separator : {"comma", "semicolon", "tab", "bar", "space"}, optional
            What parts the cells of a text file.
        hidden : {"skip", "read"}, optional
            What to do with data in a workbook's hidden rows and columns.

        Examples
        --------
        >>> from ipdsim import Game
        >>> with open("arms.csv", "w") as file:
        ...     for line in ",Hold,Arm", "Hold,3,0", "Arm,5,1":
        ...         print(line, file=file)
        >>> Game.from_file("arms.csv").row
        ((3.0, 0.0), (5.0, 1.0))
        """
        from ipdsim.games.readers import read_file

        settings = {"sheet": sheet, "separator": separator, "hidden": hidden}
        return read_file(path, cooperative, cells=cells, decimal=decimal, **settings)

    @staticmethod
    def from_frame(
        row: Any, column: Any = None, *, cooperative: Cooperative | None = None
    ) -> "Game":
        """The game in a DataFrame, read as a table in a file is, or in one for each player.

        Parameters
        ----------
        row : DataFrame
            The row player's payoffs, or both players' in pairs. Its labels name the actions.
        column : DataFrame, optional
            The column player's payoffs.
        cooperative : str or int, or one for each seat, optional
            The cooperative action. The default is the one called so, or else the first.

        Examples
        --------
        >>> import pandas as pd
        >>> from ipdsim import Game
        >>> names = ["stag", "hare"]
        >>> Game.from_frame(pd.DataFrame([[4, 0], [3, 2]], names, names)).cooperative_names
        ('stag', 'stag')
        """
        from ipdsim.games.readers import read_frames

        return read_frames(row, column, cooperative)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self.row), len(self.row[0])

    @cached_property
    def payoffs(self) -> NDArray[np.float64]:
        """Read-only array indexed [seat, row action, column action]."""
        payoffs = np.array([self.row, self.column])
        payoffs.flags.writeable = False
        return payoffs

    def own_payoffs(self, seat: int) -> NDArray[np.float64]:
        """One seat's payoffs, indexed [own action, other's action]."""
        matrix: NDArray[np.float64] = self.payoffs[seat]
        return matrix.T if seat else matrix

    @property
    def cooperative_names(self) -> tuple[str, str]:
        return self.actions[0][self.cooperative[0]], self.actions[1][self.cooperative[1]]

    @property
    def is_symmetric(self) -> bool:
        return self.row == tuple(zip(*self.column, strict=True))

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        """Labels in row-major order: ``CC, CD, DC, DD``, or ``rock/paper`` and so on."""
        rows, columns = self.actions
        joint = "" if {*rows, *columns} <= {"C", "D"} else "/"
        return tuple(f"{first}{joint}{second}" for first in rows for second in columns)

    def mean_payoffs(self, frequencies: ArrayLike) -> tuple[float, float]:
        """Payoffs per round, row first, given the frequencies of outcomes or their sequences."""
        first = np.reshape(frequencies, (len(self.outcomes), -1)).sum(axis=1)
        row, column = self.payoffs.reshape(2, -1) @ first
        return float(row), float(column)

    def dilemma_payoffs(self, seat: int) -> dict[str, float]:
        """R, S, T and P of one seat in a 2x2 game, wherever the cooperative actions stand."""
        return {key: float(self.payoffs[seat][cell]) for key, cell in self._cells(seat).items()}

    def _cells(self, seat: int) -> dict[str, tuple[int, int]]:
        i, j = self.cooperative
        cells = (i, j), (i, 1 - j), (1 - i, j), (1 - i, 1 - j)
        return dict(zip("RTSP" if seat else "RSTP", cells, strict=True))

    @property
    def parameters(self) -> dict[str, float]:
        """A named game's own parameters, and R, S, T and P where both seats have the same."""
        own = dict(self.recipe.keywords) if self.recipe else {}
        if self.shape == (2, 2) and self.dilemma_payoffs(0) == self.dilemma_payoffs(1):
            return own | self.dilemma_payoffs(0)
        return own

    def with_parameters(self, **changes: Any) -> "Game":
        """This game with other ``parameters``: first a named game's own, then R, S, T and P."""
        for key in changes.keys() - self.parameters.keys():
            raise unknown("game parameter", key, self.parameters)
        entries = {key: changes.pop(key) for key in "RSTP" if key in changes}
        game = self
        if changes and self.recipe:
            game = self.recipe(**changes)
            if self.cooperative != self.recipe().cooperative:  # it was chosen by the user
                settle(game, cooperative=_cooperative_actions(self.cooperative, game.actions))
        if not entries:
            return game
        payoffs = game.payoffs.copy()
        for seat in (0, 1):
            for key, value in entries.items():
                payoffs[seat][game._cells(seat)[key]] = _payoff(value, f"payoff {key}")
        return Game(*payoffs, actions=game.actions, cooperative=game.cooperative)

    def to_dict(self) -> dict[str, Any]:
        """Plain data: the keywords that make this game."""
        return {
            "row": self.payoffs[0].tolist(),
            "column": self.payoffs[1].tolist(),
            "actions": [list(names) for names in self.actions],
            "cooperative": list(self.cooperative),
        }

    def __str__(self) -> str:
        if self.name:
            return self.name
        if self.is_symmetric and self.actions == (("C", "D"),) * 2 and self.cooperative == (0, 0):
            return write_settings(dict(zip("RSTP", self.row[0] + self.row[1], strict=True)))
        return "a {}x{} game".format(*self.shape)


def _payoff(value: object, place: str) -> float:
    return replace(options.PAYOFF, name=place)(value)


def _matrix(values: ArrayLike, seat: str) -> Matrix:
    cells = np.asarray(values, dtype=object)
    if cells.ndim != 2:
        raise InputError(f"the {seat} player's payoffs must be a matrix with rows of one length.")
    if not 2 <= min(cells.shape) <= max(cells.shape) <= MAX_ACTIONS:
        raise InputError(
            f"each player needs between 2 and {MAX_ACTIONS} actions, "
            f"got {cells.shape[0]}x{cells.shape[1]}."
        )
    return tuple(
        tuple(
            _payoff(value, f"the {seat} player's payoff in row {i}, column {j}")
            for j, value in enumerate(line, 1)
        )
        for i, line in enumerate(cells, 1)
    )


def _action_names(
    actions: Actions | None, shape: tuple[int, int]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if actions is None:
        numbered = [[str(i + 1) for i in range(size)] for size in shape]
        actions = ("C", "D") if shape == (2, 2) else numbered
    per_seat = len(actions) == 2 and all(np.ndim(names) == 1 for names in actions)
    lists = actions if per_seat else (actions, actions)
    rows, columns = (tuple(map(str, names)) for names in lists)
    for seat, names, size in zip(SEATS, (rows, columns), shape, strict=True):
        if len(names) != size or len(set(names)) != size:
            raise InputError(
                f"the {seat} player's {size} actions need {size} different names, "
                f"got {list(names)}."
            )
    if len({f"{first}/{second}" for first in rows for second in columns}) < shape[0] * shape[1]:
        raise InputError("two outcomes would have one label: take the '/' out of the action names.")
    return rows, columns


def named_cooperative(actions: Sequence[Sequence[str]]) -> list[int | None]:
    """Each seat's action that is called Cooperate, or C beside D, if it has one."""
    letters = [sorted(name.upper() for name in names) for names in actions]
    indices = []
    for names, own in zip(actions, letters, strict=True):
        short = own == ["C", "D"] and ["A", "B"] not in letters  # else the alphabet just runs on
        found = [i for i, n in enumerate(names) if COOPERATE.match(n) or (short and n in "Cc")]
        indices.append(found[0] if len(found) == 1 else None)
    return indices


def _cooperative_actions(given: Cooperative, actions: Sequence[Sequence[str]]) -> tuple[int, ...]:
    pair = tuple(given) if isinstance(given, list | tuple) else (given, given)
    if len(pair) != 2:
        raise InputError(f"cooperative must be one action, or one for each seat, got {given}.")
    indices = []
    for action, names in zip(pair, actions, strict=True):
        alike = [i for i, name in enumerate(names) if name.casefold() == str(action).casefold()]
        if action in names:
            indices.append(names.index(action))
        elif isinstance(action, str) and len(alike) == 1:
            indices += alike
        elif isinstance(action, int | np.integer) and str(action).isdigit() and action < len(names):
            indices.append(int(action))
        else:
            raise unknown("cooperative action", action, names)
    return tuple(indices)
