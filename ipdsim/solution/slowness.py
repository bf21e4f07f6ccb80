"""What is slow in a match. It can cost far more than the frequencies, so it is found when read."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from analytic.solver.lock_in import LONGEST_DWELL, States
from analytic.solver.pair import Pair
from ipdsim.core.errors import UnsolvableError
from ipdsim.games import Game
from ipdsim.players.purity import code_of
from ipdsim.solution.translation import solving
from ipdsim.specifications.match import Horizon, Match

T = TypeVar("T")


class EditedError(UnsolvableError):
    """What would be found now belongs to another rule than the one that was solved."""


@dataclass(frozen=True)
class LockedState:
    """A pattern of play that, once reached, lasts far longer than the players' memories.

    Attributes
    ----------
    name : str
        The outcomes that make up nine tenths of it.
    frequencies : dict
        The share of each outcome while play is in this state.
    first_reached : float
        The chance that play from round 1 falls into this state first.
    dwell_time : float
        The mean number of rounds until it is left: infinite if it never is.
    dwell_is_lower_bound : bool
        Whether the true time may be longer.
    error : float
        Of the frequencies and of ``first_reached``.

    Examples
    --------
    >>> from ipdsim import Match, solve
    >>> result = solve(Match("learner:alpha=0.9,beta=1", game="pd"), tolerance=1e-3)
    >>> [(state.name, round(state.first_reached, 2)) for state in result.roughly().lock_in]
    [('mostly DD', 0.76), ('mostly CC', 0.24)]
    """

    frequencies: dict[str, float]
    first_reached: float  # the chance that play from the opening falls into this state first
    dwell_time: float  # the mean number of rounds until it is left: infinite if it never is
    dwell_is_lower_bound: bool
    error: float  # of the frequencies and of first_reached

    @property
    def name(self) -> str:
        """The outcomes that make up nine tenths of it."""
        named, total = [], 0.0
        for label in sorted(self.frequencies, key=lambda label: -self.frequencies[label]):
            if total < 0.9:
                named.append(label)
            total += self.frequencies[label]
        return f"mostly {named[0]}" if len(named) == 1 else f"a mix of {', '.join(named)}"

    @property
    def dwell(self) -> str:
        """The dwell time in words."""
        if self.dwell_time == math.inf:
            return "for ever"
        return "over " * self.dwell_is_lower_bound + show_rounds(self.dwell_time)

    def __str__(self) -> str:
        chance = f"{self.first_reached:.{3 if self.error < 5e-3 else 2}f}"
        return f"{self.name}, reached first with chance {chance}, lasting {self.dwell}"


@dataclass(frozen=True)
class Slowness:
    """If ``rough``, from the coarsest grids that give the states to 0.02 and their stays to 30%."""

    match: Match
    horizon: Horizon
    code: str  # of the user's rules, when the frequencies were found
    rough: bool = False
    progress: bool = field(default=False, compare=False)

    @cached_property
    def relaxation_time(self) -> float | None:
        return self._asked(lambda pair: pair.sketch_time if self.rough else pair.relaxation_time)

    @cached_property
    def locks_in(self) -> bool:
        """Whether there are several states. That is far quicker to tell than what they are."""
        return self.match.learns and self._asked(lambda pair: pair.locks_in)

    @cached_property
    def states(self) -> tuple[LockedState, ...]:
        if not self.match.learns:
            return ()
        found = self._asked(lambda pair: pair.sketch if self.rough else pair.states)
        return locked_states(self.match.game, found)

    def _asked(self, question: Callable[[Pair], T]) -> T:
        if code_of(self.match.seated) != self.code:
            raise EditedError(
                "The relaxation time and any locked states are not known: they are found when "
                "first read, and a rule or a value that it uses has changed since. Solve again, "
                "and read them before the change."
            )
        with solving(self.match, self.horizon, progress=self.progress) as pair:
            return question(pair)


def locked_states(game: Game, found: States | None) -> tuple[LockedState, ...]:
    if found is None:
        return ()
    states = []
    for index in np.argsort(-found.first_reached.round(6), kind="stable"):
        log_dwell = found.log_dwell_times[index]
        least = log_dwell - found.log_dwell_errors[index]
        bounded = least > math.log(LONGEST_DWELL) or found.log_dwell_errors[index] > math.log(1.3)
        log_dwell = min(least, 300 * math.log(10)) if bounded and least < math.inf else log_dwell
        states.append(
            LockedState(
                frequencies=dict(
                    zip(game.outcomes, found.frequencies[index].tolist(), strict=True)
                ),
                first_reached=float(found.first_reached[index]),
                dwell_time=math.exp(log_dwell),
                dwell_is_lower_bound=bool(bounded and log_dwell < math.inf),
                error=float(found.errors[index]),
            )
        )
    return tuple(states)


def show_rounds(count: float) -> str:
    return f"{float(f'{count:.3g}'):,g} rounds" if count < 1e6 else f"{count:.1e} rounds"
