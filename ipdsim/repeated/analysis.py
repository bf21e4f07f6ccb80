"""``analyse``: a game as it was read, its class, its equilibria, and what repeating it allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from analytic.stage import Equilibrium, equilibria
from ipdsim.core.results import ALL_LISTED, FEW_LISTED, Result, Table
from ipdsim.games.classes import GameClass, classify
from ipdsim.games.cooperation import by_payoffs
from ipdsim.games.game import SEATS, Game
from ipdsim.games.parse import GameLike, parse_game
from ipdsim.games.wording import mixture, short
from ipdsim.repeated.folk import folk_theorem
from ipdsim.repeated.regions import FolkTheorem
from ipdsim.specifications.match import Match

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PRINTED = 100  # equilibria; the JSON and the frame hold all


@dataclass(frozen=True, repr=False, eq=False)
class GameAnalysis(Result):
    """What ``analyse`` returns: a game's class, its equilibria, and what repeating it allows.

    Attributes
    ----------
    game : Game
        The game as it was read.
    game_class
        Its class's ``name``, and the ``conditions`` that put it there.
    equilibria : tuple
        The extreme Nash equilibria of one round, each with the chances of the ``row``'s and the
        ``column``'s actions, and the ``payoffs``.
    complete : bool
        Whether there is no other extreme equilibrium.
    continuum : bool
        Whether mixtures of those that share a strategy are equilibria too.
    repeated : FolkTheorem
        The payoffs of the repeated game.

    Examples
    --------
    >>> from ipdsim import analyse
    >>> [found.payoffs for found in analyse("pd").equilibria]
    [(1.0, 1.0)]
    """

    game: Game
    game_class: GameClass
    equilibria: tuple[Equilibrium, ...]
    complete: bool
    continuum: bool
    repeated: FolkTheorem

    def report(self) -> Sequence[str | Table]:
        game = self.game
        symmetry = "symmetric" if game.is_symmetric else "not symmetric"
        listed = [
            [*map(mixture, game.actions, (found.row, found.column)), *map(short, found.payoffs)]
            for found in self.equilibria[:MAX_PRINTED]
        ]
        header = ["row plays", "column plays", "row's payoff", "column's payoff"]
        return [
            *(_matrix(game) if len(game.outcomes) <= ALL_LISTED else _summary(game)),
            f"Class: {self.game_class}; {symmetry}.\n{self._cooperation()}",
            self._equilibria_note(),
            *([Table(header, listed, labels=2)] if listed else []),
            *self.repeated.findings(),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": self.game.to_dict(),
            "payoffs": self.game.payoffs.tolist(),
            "actions": [list(names) for names in self.game.actions],
            "cooperative": self._cooperative_names(),
            "symmetric": self.game.is_symmetric,
            "class": self.game_class.name,
            "class_conditions": self.game_class.conditions,
            "equilibria": [
                {"row": row.tolist(), "column": column.tolist(), "payoffs": list(payoffs)}
                for row, column, payoffs in self.equilibria
            ],
            "equilibria_complete": self.complete,
            "equilibria_continuum": self.continuum,
            "equilibria_note": self._equilibria_note(),
        } | self.repeated.to_dict()

    def to_frame(self) -> "pd.DataFrame":
        """A line for each equilibrium: every action's probability, then the two payoffs."""
        import pandas as pd

        seated = zip(SEATS, self.game.actions, strict=True)
        names = [f"{seat} plays {name}" for seat, actions in seated for name in actions]
        lines = [(*row, *column, *payoffs) for row, column, payoffs in self.equilibria]
        return pd.DataFrame(lines, columns=[*names, "row payoff", "column payoff"])

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.repeated.pictures.game import plot_game

        return plot_game(self, ax)

    def _cooperative_names(self) -> list[str]:
        return [names[i] for names, i in zip(self.game.actions, self.game.cooperative, strict=True)]

    def _cooperation(self) -> str:
        row, column = self._cooperative_names()
        names = row if row == column else f"{row} for the row player, {column} for the column"
        shown = by_payoffs(self.game)
        if shown is None:
            return f"Cooperative action: {names}. The payoffs do not single one out."
        if shown == self.game.cooperative:
            return f"Cooperative action: {names}."
        other = self.game.outcomes[shown[0] * self.game.shape[1] + shown[1]]
        return (
            f"Cooperative action: {names}, although the payoffs point to {other}. "
            "More is better: costs, such as years in prison, need a minus sign."
        )

    def _equilibria_note(self) -> str:
        count = len(self.equilibria)
        kind = "extreme " * self.continuum + "Nash equilibri" + ("um" if count == 1 else "a")
        note = f"One round has {count:,} {kind}."
        if not self.complete:
            note = (
                f"A search found {count:,} {kind} of one round. The list may be incomplete: "
                "the game is too large to enumerate."
            )
        if self.continuum:
            note += (
                " The game is degenerate: where two of them share one player's strategy, every "
                "mixture of the two is an equilibrium too."
            )
        if count > MAX_PRINTED:
            note += f" The table shows the first {MAX_PRINTED}, and the JSON all."
        return note


def _matrix(game: Game) -> list[str | Table]:
    rows = [
        [name, *(f"{a:.15g}, {b:.15g}" for a, b in game.payoffs[:, i].T)]
        for i, name in enumerate(game.actions[0])
    ]
    header = ["row \\ column", *game.actions[1]]
    return [f"Payoffs of {game} (row's, column's)", Table(header, rows)]


def _summary(game: Game) -> list[str | Table]:
    """In place of a matrix that no screen would hold."""
    rows = []
    for seat, names in enumerate(game.actions):
        shown = names if len(names) <= FEW_LISTED // 2 else [*names[:2], "...", names[-1]]
        extremes = game.payoffs[seat].min(), game.payoffs[seat].max()
        rows.append([SEATS[seat], ", ".join(shown), str(len(names)), *map(short, extremes)])
    best = game.payoffs.sum(axis=0).argmax()
    row, column = map(short, game.payoffs.reshape(2, -1)[:, best])
    return [
        f"Payoffs of {game}, in summary. --json has all {len(game.outcomes):,} outcomes.",
        Table(["seat", "actions", "count", "least payoff", "greatest payoff"], rows, labels=2),
        f"Together the players earn most at {game.outcomes[best]}: {row} and {column}.",
    ]


def analyse(
    game: GameLike,
    continuation: float | None = None,
    *,
    target: Sequence[float] | str | None = None,
    marks: Sequence[Match | Result] = (),
) -> GameAnalysis:
    """A game's class, its Nash equilibria and its repeated payoffs, as ``ipdsim game`` shows them.

    Parameters
    ----------
    game : Game, str or path
        A game, or anything that ``parse_game`` reads, such as ``"pd"`` or a file.
    continuation : float, optional
        The chance of another round, at least 0 and below 1. With it, the subgame-perfect payoffs
        are found too.
    target : pair of float, optional
        Payoffs per round, row first, for which to find trigger strategies.
    marks : sequence of Match or results, optional
        Matches to solve, or results of ``solve`` or ``simulate``, whose payoffs are shown too.

    Examples
    --------
    >>> from ipdsim import analyse
    >>> found = analyse("R=4,S=0,T=3,P=2")
    >>> found.game_class.name, len(found.equilibria)
    ('stag hunt', 3)
    """
    game = parse_game(game)
    repeated = folk_theorem(game, continuation, target=target, marks=marks)
    found = equilibria(*game.payoffs)
    return GameAnalysis(
        game, classify(game), found.extreme, found.complete, found.continuum, repeated
    )
