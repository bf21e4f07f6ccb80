"""A ``Plan`` settles what a ``Run`` leaves open: the horizon, the replicates and the seed."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.streams import resolve_seed
from ipdsim.players import Player
from ipdsim.specifications.match import Horizon
from ipdsim.specifications.run import Run

MAX_RECORDED = 250_000_000  # numbers kept for one simulation: 2 GB


class Played(Protocol):
    """A match or a population."""

    @property
    def seated(self) -> tuple[Player, ...]: ...


Subject = TypeVar("Subject", bound=Played)


@dataclass(frozen=True)
class Budget:
    """The default ``rounds``, and the default replicates: as many as make ``moves`` in all.

    They number from ``fewest`` to ``most``, or to ``most_short`` if runs end at random. A round
    counts as ``agents`` moves, and a round of the burn-in as ``burn_in_share`` of that.
    """

    rounds: int = options.DEFAULT_ROUNDS
    moves: int = options.DEFAULT_REPLICATES * options.DEFAULT_ROUNDS
    fewest: int = options.DEFAULT_REPLICATES
    most: int = options.DEFAULT_REPLICATES
    most_short: int = options.DEFAULT_SHORT_REPLICATES
    agents: int = 1
    burn_in_share: int = 0

    def replicates(self, horizon: Horizon) -> int:
        length = self.burn_in_share * horizon.burn_in + _mean_length(horizon)
        affordable = round(self.moves / (self.agents * length))
        return min(max(affordable, self.fewest), self.most if horizon.rounds else self.most_short)


MATCH_BUDGET = Budget()


@dataclass(frozen=True)
class Plan(Generic[Subject]):
    """All that decides the counts, and the rounds at which a ``trajectory`` records them.

    ``keeps`` says that the players' last states may be wanted.
    """

    subject: Subject
    horizon: Horizon
    replicates: int
    seed: int
    trajectory: int = 0
    keeps: bool = False

    @classmethod
    def of(cls, subject: Subject, run: Run, budget: Budget = MATCH_BUDGET) -> "Plan[Subject]":
        horizon = run.horizon(budget.rounds)
        replicates = run.replicates or budget.replicates(horizon)
        return cls(subject, horizon, replicates, resolve_seed(run.seed))

    def __post_init__(self) -> None:
        if self.horizon.is_long_run:
            raise InputError("a simulation needs rounds or a continuation.")
        if self.trajectory and self.horizon.rounds is None:
            raise InputError("a trajectory needs rounds, as runs that end at random do not align.")

    @property
    def work(self) -> float:
        """The expected rounds of all replicates."""
        return self.replicates * (self.horizon.burn_in + _mean_length(self.horizon))


def check_recorded(size: int, remedy: str) -> None:
    if size > MAX_RECORDED:
        raise UnsolvableError(
            f"this simulation would record {size:,} numbers, and the limit is {MAX_RECORDED:,}. "
            f"Use fewer replicates or {remedy}."
        )


def _mean_length(horizon: Horizon) -> float:
    return horizon.rounds or 1 / (1 - (horizon.continuation or 0))
