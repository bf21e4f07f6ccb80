"""``deviation``: what two automata do, round by round, after one of them is made to deviate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from analytic.core.arrays import Floats
from analytic.repeated.process import MAX_CONTINUATION, Rival
from analytic.repeated.profile import joint_states
from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError, unknown
from ipdsim.core.options import Choice, Count
from ipdsim.core.results import Result, Table, show
from ipdsim.core.text import write_count, write_value
from ipdsim.games.game import SEATS
from ipdsim.repeated.replies import as_rival
from ipdsim.specifications.match import Match, check_match

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SEAT = Choice("seat", "The seat that deviates.", SEATS)
ROUNDS = Count("rounds", "Rounds that are followed, from the deviation on.", 1, 100_000)
BURN_IN = Count("burn_in", "Rounds of ordinary play before the deviation.", 0, 100_000)
PRINTED = 20  # rounds


@dataclass(frozen=True)
class Path:
    """Expected play: ``chances[seat][round, action]`` with noise, and ``payoffs[round, seat]``."""

    chances: tuple[Floats, Floats]
    payoffs: Floats


@dataclass(frozen=True, repr=False, eq=False)
class Deviation(Result):
    """What ``deviation`` returns: the exact response to a forced move in round 1.

    Attributes
    ----------
    match, burn_in, continuation
        As they were given.
    seat : int
        Who deviates: 0 for the row, 1 for the column.
    response, baseline
        Expected play with the forced move and without it. Each has ``payoffs[round, seat]``, and
        ``chances[seat][round, action]`` with the noise.
    gain : float or None
        With a continuation, what the deviation adds to the deviator's expected total over the whole
        rest of the match.
    gains : dict or None
        The same for each action that it could be made to take.

    Examples
    --------
    >>> from ipdsim import Match, deviation
    >>> found = deviation(Match("grim", game="pd"), rounds=3)
    >>> found.response.payoffs[:, 0].tolist(), found.baseline.payoffs[:, 0].tolist()
    ([5.0, 1.0, 1.0], [3.0, 3.0, 3.0])
    """

    match: Match
    seat: int
    burn_in: int
    continuation: float | None
    response: Path
    baseline: Path
    gain: float | None
    gains: dict[str, float] | None

    @property
    def measure(self) -> str:
        """What stands for a seat's play: its mean ``action`` if all are named by numbers."""
        return "cooperation" if self._amounts is None else "action"

    def levels(self, path: Path) -> Floats:
        """[round, seat]: the ``measure`` along the response or the baseline."""
        game = self.match.game
        amounts = self._amounts or [np.eye(game.shape[s])[game.cooperative[s]] for s in (0, 1)]
        return np.column_stack([path.chances[seat] @ amounts[seat] for seat in (0, 1)])

    @property
    def _amounts(self) -> list[Floats] | None:
        try:
            amounts = [np.array(names, float) for names in self.match.game.actions]
        except ValueError:
            return None
        return amounts if np.isfinite(np.concatenate(amounts)).all() else None

    @property
    def heading(self) -> str:
        names, chances = self.match.game.actions[self.seat], self.response.chances[self.seat][0]
        forced = " or ".join(names[action] for action in np.flatnonzero(chances))
        when = f"After {write_count(self.burn_in, 'round')}" if self.burn_in else "At the start"
        return f"{self.match}\n{when}, the {SEATS[self.seat]} player is made to play {forced} once."

    def report(self) -> Sequence[str | Table]:
        paths = self.response, self.baseline
        figures = np.hstack([part for path in paths for part in (self.levels(path), path.payoffs)])
        header = [
            f"{seat}\n{name}{kind}"
            for kind in ("\n", "\nwithout")
            for name in (self.measure, "payoff")
            for seat in SEATS
        ]
        rows = [
            [str(number), *(f"{value:z.4g}" for value in row)]
            for number, row in enumerate(figures[:PRINTED], 1)
        ]
        key = "Round 1 is the deviation's. Figures are exact expectations, with and without it."
        if len(figures) > PRINTED:
            key += f" to_frame() has all {len(figures):,} rounds."
        parts: list[str | Table] = [self.heading, Table(["round\n\n", *header], rows), key]
        if self.gain is not None:
            parts.append(
                f"With continuation {write_value(self.continuation)}, the deviation changes the "
                f"deviator's expected total by {show(self.gain)}."
            )
        return parts

    def to_dict(self) -> dict[str, Any]:
        def data(path: Path) -> dict[str, Any]:
            seats = zip(self.match.game.actions, path.chances, strict=True)
            chances = [dict(zip(names, table.T.tolist(), strict=True)) for names, table in seats]
            levels, payoffs = self.levels(path).T.tolist(), path.payoffs.T.tolist()
            return {self.measure: levels, "payoffs": payoffs, "chances": chances}

        names = "burn_in", "continuation", "gain", "gains"
        own = {"seat": SEATS[self.seat]} | {name: getattr(self, name) for name in names}
        paths = {"response": data(self.response), "baseline": data(self.baseline)}
        return self.match.to_dict() | own | paths

    def to_frame(self) -> "pd.DataFrame":
        """A row for each round. Columns that end in ``_without`` are the baseline's."""
        import pandas as pd

        columns = {
            f"{seat}_{name}{kind}": values
            for kind, path in (("", self.response), ("_without", self.baseline))
            for name, table in ((self.measure, self.levels(path)), ("payoff", path.payoffs))
            for seat, values in zip(SEATS, table.T, strict=True)
        }
        return pd.DataFrame(columns, pd.RangeIndex(1, len(self.response.payoffs) + 1, name="round"))

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Both seats' play and payoffs by round or, on the given ``ax``, their play alone."""
        from ipdsim.repeated.pictures.deviation import plot_deviation

        return plot_deviation(self, ax)


def deviation(
    match: Match,
    *,
    seat: str = "row",
    action: str | int | None = None,
    burn_in: int = 0,
    rounds: int = 15,
    continuation: float | None = None,
) -> Deviation:
    """Force one move on one of two automata, and follow their play exactly.

    Parameters
    ----------
    match : Match
        Two automata, such as named strategies or ``result.learned[i]``. Its noise applies to every
        move but the forced one.
    seat : {"row", "column"}, default "row"
        Who deviates.
    action : str or int, optional
        The forced action, by name or by its place from 0. The default is the one that earns most
        in that round, leaving out any that the player would have chosen for certain.
    burn_in : int, default 0
        Rounds of ordinary play before the deviation.
    rounds : int, default 15
        Rounds to follow, of which the deviation's is the first.
    continuation : float, optional
        The chance of another round, or the discount, at which ``gain`` is worked out.

    Examples
    --------
    >>> from ipdsim import Match, deviation
    >>> response = deviation(Match("tft", game="pd"), rounds=4, continuation=0.5)
    >>> response.to_frame()["column_cooperation"].tolist()
    [1.0, 0.0, 1.0, 0.0]
    >>> round(response.gain, 6)
    0.666667
    """
    check_match(match)
    deviator = SEATS.index(SEAT(SEATS[seat] if seat in (0, 1) else seat))  # type: ignore[call-overload,comparison-overlap]
    rounds, burn_in, names = ROUNDS(rounds), BURN_IN(burn_in), match.game.actions[deviator]
    if continuation is not None:
        continuation = options.CONTINUATION(continuation)
        if continuation > MAX_CONTINUATION:
            raise UnsolvableError("above a continuation of 0.999999, rounding hides the gain.")
    chain = _chain(match)
    start = np.eye(1, len(chain.successors))[0]
    for _ in range(burn_in):
        start = chain.onward @ start
    if action is None:
        earnings = chain.chances[1 - deviator] @ match.game.own_payoffs(deviator).T
        forced = np.where(chain.chosen[deviator] < 1, earnings, -np.inf).argmax(axis=1)
    else:
        forced = np.full(len(start), _action_number(action, names))
    moves = list(chain.chances)
    moves[deviator] = np.eye(len(names))[forced]
    gain = gains = None
    if continuation is not None:
        by_action = chain.advantages(deviator, continuation)
        gain = float(start @ (by_action * moves[deviator]).sum(axis=1))
        gains = dict(zip(names, (start @ by_action).tolist(), strict=True))
    paths = (chain.path(start, first, rounds) for first in (moves, chain.chances))
    return Deviation(match, deviator, burn_in, continuation, next(paths), next(paths), gain, gains)


def _action_number(action: Any, names: Sequence[str]) -> int:
    if isinstance(action, int | np.integer):
        if str(action) in names and names.index(str(action)) != action:
            raise InputError(
                f"action {action} may be a name or a place. Give the name as text: '{action}'."
            )
        return Count("action", "", 0, len(names) - 1)(action)
    if str(action) not in names:
        raise unknown("action", action, names)
    return names.index(str(action))


class _Chain:
    """Two automata's joint states, of which 0 is the start. Tables are [state, action]."""

    def __init__(self, match: Match) -> None:
        rivals = [_rival(match, seat) for seat in (0, 1)]
        self.game, (pairs, self.successors) = match.game, joint_states(*rivals)
        self.chosen = [rival.policy[own] for rival, own in zip(rivals, pairs.T, strict=True)]
        self.chances = [
            rival.carried_out(noise)[own]
            for rival, noise, own in zip(rivals, match.noises, pairs.T, strict=True)
        ]
        self.onward, self.payoffs = self.round(self.chances)

    def round(self, moves: Sequence[Floats]) -> tuple[sparse.csr_array, Floats]:
        """[following state, state] and the payoffs [state, seat], if the seats move so."""
        size = len(self.successors)
        outcomes = (moves[0][:, :, None] * moves[1][:, None]).reshape(size, -1)
        states, which = np.nonzero(outcomes)
        entries = outcomes[states, which], (self.successors[states, which], states)
        return sparse.csr_array(entries, (size, size)), outcomes @ self.game.payoffs.reshape(
            2, -1
        ).T

    def path(self, start: Floats, first: Sequence[Floats], rounds: int) -> Path:
        """From the chances of the states at the ``start``, with these ``first`` moves."""
        (onward, payoffs), moves, now, lines = self.round(first), first, start, []
        for _ in range(rounds):
            lines.append((now @ moves[0], now @ moves[1], now @ payoffs))
            now, onward, payoffs, moves = onward @ now, self.onward, self.payoffs, self.chances
        row, column, paid = map(np.array, zip(*lines, strict=True))
        return Path((row, column), paid)

    def advantages(self, seat: int, continuation: float) -> Floats:
        """What carrying out an action once adds to the seat's expected total."""
        system = sparse.eye_array(len(self.payoffs)) - continuation * self.onward.T
        values = np.atleast_1d(spsolve(system.tocsc(), self.payoffs[:, seat]))
        ahead = values[self.successors].reshape(-1, *self.game.shape)
        totals = self.game.payoffs[seat] + continuation * ahead
        totals = np.einsum("sji,sj->si" if seat else "sij,sj->si", totals, self.chances[1 - seat])
        return np.asarray(totals - (totals * self.chances[seat]).sum(axis=1, keepdims=True))


_chain = lru_cache(maxsize=1)(_Chain)  # one match is often asked about many deviations


def _rival(match: Match, seat: int) -> Rival:
    if (rival := as_rival(match, seat)) is None:
        raise UnsolvableError(
            f"a deviation is followed for automata, and {(match.row, match.column)[seat]} is not "
            "one. For what Q-learners have learned, use simulate(match).learned[i]."
        )
    return rival
