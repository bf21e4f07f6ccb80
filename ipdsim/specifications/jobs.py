"""What an engine is asked to play, and what it gives back."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ipdsim.core.streams import stream_words
from ipdsim.games.histories import count_histories
from ipdsim.players import QLearner
from ipdsim.specifications.match import Match
from ipdsim.specifications.states import state_names

FREE, SCRAMBLED = -1, -2  # in place of an imposed outcome
SCRAMBLING_NOISE = 0.5


def held(seat: int, action: int) -> int:
    """In place of an imposed outcome: this seat's action alone is imposed."""
    return SCRAMBLED - 1 - (2 * action + seat)


def imposed_actions(outcomes: ArrayLike, columns: int) -> NDArray[np.int64]:
    """[seat, ...]: the actions that these outcomes or their stand-ins impose, or ``FREE``."""
    given = np.asarray(outcomes)
    action, seat = np.divmod(SCRAMBLED - 1 - given, 2)
    alone = [np.where((given < SCRAMBLED) & (seat == own), action, FREE) for own in (0, 1)]
    return np.where(given >= 0, np.divmod(given, columns), alone)


@dataclass(frozen=True)
class Preludes:
    """Rounds that come before a job's own, and are neither marked nor counted.

    Replicate i plays ``rounds[i]`` of them. The outcomes ``outcomes[i]`` are imposed in turn and
    the last is repeated, or there is much noise if they are ``SCRAMBLED``. Where one seat is
    ``held``, the other chooses without noise. It then starts the random numbers of replicate
    ``streams[i]`` afresh.
    """

    streams: NDArray[np.int64]
    outcomes: NDArray[np.int64]
    rounds: NDArray[np.int64]


def table_entries(match: Match) -> int:
    """In the Q-tables of both seats."""
    return sum(
        count_histories(len(match.game.outcomes), player.memory) * actions
        for player, actions in zip(match.seated, match.game.shape, strict=True)
        if isinstance(player, QLearner)
    )


class Keep(IntEnum):
    """Each includes those before it."""

    NOTHING, STATES, POLICIES = range(3)


class Final(NamedTuple):
    """One seat after each replicate's last round.

    ``state[replicate]`` is as ``ipdsim.specifications.states`` names it, without a Q-learner's
    values. A Q-learner's greedy policy last changed in the round ``settled[replicate]``, and if
    policies are kept, it is ``greedy[replicate, state, action]``.
    """

    state: NDArray[np.float64]
    settled: NDArray[np.int64] | None = None
    greedy: NDArray[np.bool_] | None = None

    @classmethod
    def empty(cls, job: "Job", seat: int) -> "Final":
        player, game, runs = job.match.seated[seat], job.match.game, len(job.marks)
        if not isinstance(player, QLearner):
            return cls(np.zeros((runs, state_names(player, game, seat).size)))
        shape = runs, count_histories(len(game.outcomes), player.memory), game.shape[seat]
        greedy = np.zeros(shape, bool) if job.keep == Keep.POLICIES else None
        return cls(np.zeros((runs, 1)), np.zeros(runs, np.int64), greedy)


@dataclass(frozen=True)
class Job:
    """Replicates of one match.

    ``marks[i]`` are the numbers of rounds after which replicate i is recorded. The last is the
    greatest, and ends it. Each round counts the sequence of the latest ``order`` outcomes, as a
    number whose first digit is the oldest.

    The replicates are numbered from ``first``. ``keep`` says what is wanted of their last states.
    """

    match: Match
    seed: int
    marks: NDArray[np.int64]
    order: int = 1
    preludes: Preludes | None = None
    first: int = 0
    keep: Keep = Keep.NOTHING

    @cached_property
    def words(self) -> NDArray[np.uint64]:
        if self.preludes is None:
            return stream_words(self.seed, len(self.marks), self.first)
        first = int(self.preludes.streams.min())
        offsets = self.preludes.streams - first
        return stream_words(self.seed, int(offsets.max()) + 1, first)[offsets]

    @property
    def work(self) -> float:
        """Rounds in all."""
        return float(self.marks[:, -1].sum(dtype=float))


@dataclass(frozen=True)
class Record:
    """A job's replicates at their marks.

    ``counts[replicate, mark, sequence]`` covers all rounds so far. ``cooperation[replicate, mark,
    seat]`` is the probability, before noise, with which the seat chose to cooperate in the latest.
    """

    counts: NDArray[np.int64]
    cooperation: NDArray[np.float64]
    finals: tuple[Final, ...] = ()
