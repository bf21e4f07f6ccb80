"""``equilibrium``: whether either player of a match could do better by playing otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.repeated.known_end import Answer, answers
from analytic.repeated.long_run import ACCURACY
from analytic.repeated.process import MAX_STATES, Process, Rival, centre_of
from analytic.repeated.profile import Mistake, Profile
from analytic.repeated.thresholds import Interval, equilibrium_continuations, may_hold_later
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.results import Result, Table
from ipdsim.games.game import SEATS
from ipdsim.repeated.replies import BestReply, as_rival
from ipdsim.repeated.wording import equilibrium_report
from ipdsim.solution import LockedState
from ipdsim.solution.payoffs import lock_in_data, solved_payoffs
from ipdsim.specifications.match import Horizon, Match, check_match

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Transitions in all its rounds, each round counting at least 100. It covers 200 rounds to the end.
UNRAVELLING_WORK = 4_200_000


@dataclass(frozen=True)
class Continuations:
    """The closed intervals in which two players are an equilibrium, or else why they are unknown.

    An interval that ends at 1 leaves out 1 itself.
    """

    nash: list[Interval] | None = None
    subgame_perfect: list[Interval] | None = None
    reason: str = ""


@dataclass(frozen=True, repr=False, eq=False)
class Equilibrium(Result):
    """What ``equilibrium`` returns: the verdicts, and each seat's best reply.

    Attributes
    ----------
    match, horizon
        Who plays what, and for how long.
    payoffs : pair of float
        Per round, row first.
    error, lock_in
        The solver's error in the payoffs, and the states that play locks into, as in ``Solution``.
    nash, subgame_perfect : bool
        Whether no seat gains by playing otherwise: from the start, and after any history.
    best_reply, gain : pair
        Each seat's ``BestReply``, and what it would add to the payoff per round. Both are None for
        a seat that faces a learner with a long memory.
    mistake
        The earliest choice that is not a best one, or None: in play if there is such, or else after
        a deviation. It has the ``seat``, the ``history``, the ``action`` and a ``better`` one.
    profile
        The two players as tables, from which the verdicts are worked out.
    critical_continuation : float or None
        The least continuation at which they are a Nash equilibrium. Greater ones may fail.

    Examples
    --------
    >>> from ipdsim import Match, equilibrium
    >>> found = equilibrium(Match("grim", game="pd"), continuation=0.9)
    >>> found.subgame_perfect, round(found.critical_continuation, 6)
    (True, 0.5)
    """

    match: Match
    horizon: Horizon
    payoffs: tuple[float, float]
    error: float
    lock_in: tuple[LockedState, ...]
    nash: bool
    subgame_perfect: bool
    gain: tuple[float | None, ...]
    best_reply: tuple[BestReply | None, ...]
    mistake: Mistake | None
    profile: Profile | None = field(repr=False)

    @cached_property
    def continuations(self) -> Continuations:
        """Where these players would be an equilibrium if the match ended at random."""
        if self.profile is None:
            return Continuations(reason="a player that learns has too many states to list.")
        try:
            nash = equilibrium_continuations(self.profile, perfect=False)
            perfect = equilibrium_continuations(self.profile, perfect=True) if nash else []
        except UnsolvableError as error:
            return Continuations(reason=str(error))
        if not nash and may_hold_later(self.profile):
            return Continuations(reason="any lie above 0.999999, where rounding hides them.")
        return Continuations(nash, perfect)

    @property
    def critical_continuation(self) -> float | None:
        """The least continuation at which they are a Nash equilibrium. Greater ones may fail."""
        return self.continuations.nash[0][0] if self.continuations.nash else None

    @property
    def unravelling(self) -> tuple[Answer, ...]:
        """With a known end: the row's best reply, the column's reply to that, and so on."""
        return self._unravelled[0]

    @property
    def unravelling_cut_short(self) -> bool:
        """Whether the limit on work ended those replies before one of them came back."""
        return self._unravelled[1]

    @cached_property
    def _unravelled(self) -> tuple[tuple[Answer, ...], bool]:
        reply, rounds, game = self.best_reply[0], self.horizon.rounds, self.match.game
        if reply is None or rounds is None or self.nash:
            return (), False
        steps = UNRAVELLING_WORK // (rounds * max(reply.process.successors.size, 100))
        other = _facing(reply.process.rival, self.match, 1, self.profile)
        replies = answers((reply.process, other), game.cooperative, rounds)
        return tuple(islice(replies, steps)), not steps or next(replies, None) is not None

    def report(self) -> Sequence[str | Table]:
        return equilibrium_report(self)

    def to_dict(self) -> dict[str, Any]:
        data = self.match.to_dict() | self.horizon.to_dict()
        data |= {
            "payoffs": self.payoffs,
            "error": self.error,
            "lock_in": lock_in_data(self.lock_in),
            "nash": self.nash,
            "subgame_perfect": self.subgame_perfect,
            "gain": self.gain,
            "best_reply": [reply and reply.to_dict() for reply in self.best_reply],
            "critical_continuation": self.critical_continuation,
            "nash_continuations": self.continuations.nash,
            "subgame_perfect_continuations": self.continuations.subgame_perfect,
        }
        if self.critical_continuation is None:
            reason = self.continuations.reason or "there is none below 1."
            data["critical_continuation_reason"] = reason
        if None in self.gain:
            data["gain_reason"] = self.continuations.reason
        if self.horizon.rounds is not None:
            data["unravelling"] = [
                {"seat": SEATS[step.seat], "payoff": step.payoff, "cooperation": step.cooperation}
                for step in self.unravelling
            ]
            data["unravelling_cut_short"] = self.unravelling_cut_short
        return data

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {
            "player": [str(self.match.row), str(self.match.column)],
            "payoff": self.payoffs,
            "error": self.error,
            "gain": np.array(self.gain, float),
            "best_reply": [reply and str(reply) for reply in self.best_reply],
        }
        return pd.DataFrame(columns, index=pd.Index(SEATS, name="seat"))

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.repeated.pictures.equilibrium import plot_equilibrium

        return plot_equilibrium(self, lambda d: equilibrium(self.match, continuation=d).gain, ax)


def equilibrium(
    match: Match, *, continuation: float | None = None, rounds: int | None = None
) -> Equilibrium:
    """Each seat's best reply among all strategies, and the Nash and subgame-perfect verdicts.

    With no ``continuation`` or ``rounds``, payoffs are long-run averages.

    Parameters
    ----------
    match : Match
        The two players, the game and the noise. A deviator keeps the noise of its seat.
    continuation : float, optional
        The chance that another round follows: at least 0 and below 1.
    rounds : int, optional
        In place of that, a number of rounds that both players know.

    Examples
    --------
    >>> from ipdsim import Match, equilibrium
    >>> found = equilibrium(Match("tft", game="pd"), continuation=0.9)
    >>> found.nash, found.subgame_perfect
    (True, False)
    """
    check_match(match)
    horizon = Horizon(rounds, continuation=continuation)
    row, column = as_rival(match, 0), as_rival(match, 1)
    profile = Profile(match.game.payoffs, row, column, match.noises) if row and column else None
    replies = tuple(
        BestReply.to(_facing(rival, match, seat, profile), match.game, seat, horizon)
        if rival
        else None
        for seat, rival in enumerate((column, row))
    )
    if not any(replies):
        raise _no_verdict("neither seat has such an opponent")
    found = solved_payoffs(match, horizon)
    payoffs = found.payoffs
    known = match, horizon, payoffs, max(found.errors), found.lock_in
    gains = [
        max(reply.payoff - payoff, 0.0) if reply else None
        for reply, payoff in zip(replies, payoffs, strict=True)
    ]
    if profile is None:
        seat = int(column is None)
        doubt = found.errors[seat] + ACCURACY * (abs(payoffs[seat]) + (gains[seat] or 0))
        if (gains[seat] or 0) <= doubt:
            raise _no_verdict(f"the {SEATS[seat]} player's gain is nil and the other's is unknown")
        return Equilibrium(*known, False, False, (*gains,), replies, None, None)

    played = 1 if horizon.continuation == 0 else horizon.rounds
    in_play = _mistakes(profile, replies, perfect=False, rounds=played)
    anywhere = _mistakes(profile, replies, perfect=True, rounds=horizon.rounds)
    return Equilibrium(
        *known,
        nash=not in_play,
        subgame_perfect=not anywhere,
        gain=tuple(gain if seat in in_play else 0.0 for seat, gain in enumerate(gains)),
        best_reply=replies,
        mistake=min((in_play or anywhere).values(), key=lambda m: len(m.history), default=None),
        profile=profile,
    )


def _facing(rival: Rival, match: Match, seat: int, profile: Profile | None) -> Process:
    """Without a profile one player is a learner, whose play may reach any payoff."""
    payoffs = match.game.own_payoffs(seat)
    centre = profile.processes[seat].centre if profile else centre_of(payoffs)
    return Process(payoffs, rival, (match.noises[seat], match.noises[1 - seat]), centre)


def _mistakes(
    profile: Profile, replies: Sequence[BestReply | None], *, perfect: bool, rounds: int | None
) -> dict[int, Mistake]:
    found = (
        profile.mistake(reply.seat, reply.optimum, perfect=perfect, rounds=rounds)
        for reply in filter(None, replies)
    )
    return {mistake.seat: mistake for mistake in found if mistake}


def _no_verdict(cause: str) -> UnsolvableError:
    return UnsolvableError(
        f"a best reply can be found to an automaton, or a learner or rule with up to "
        f"{MAX_STATES:,} histories or states, and {cause}. Give a learner a short memory, such as "
        "memory=4, or round a rule's state."
    )
