"""What an engine is asked to play, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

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

    Run i plays ``rounds[i]`` of them. The outcomes ``outcomes[i]`` are imposed in turn and
    the last is repeated, or there is much noise if they are ``SCRAMBLED``. Where one seat is
    ``held``, the other chooses without noise. It then starts the random numbers of replicate
    ``streams[i]`` afresh. Only what is ``wanted[match, run]`` is played.

    The first run of a stream has no prelude, and is the control of the others. If counts are
    ``relative``, they matter only beside the control's wherever all of a stream play alike by the
    last mark but one. An engine may then stop that stream, and repeat its counts at later marks.
    """

    streams: NDArray[np.int64]
    outcomes: NDArray[np.int64]
    rounds: NDArray[np.int64]
    wanted: NDArray[np.bool_]
    relative: bool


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
    """The same runs of some matches, each with its seed, in games of one shape.

    ``marks[i]`` are the numbers of rounds after which run i is recorded, in rising order. The last
    ends it. Each round counts the sequence of the latest ``order`` outcomes, as a number whose
    first digit is the oldest.

    Without preludes, the runs are the replicates from ``first`` on. ``keep`` says what is wanted of
    the last states of a lone match.
    """

    matches: Sequence[Match]
    seeds: Sequence[int]
    marks: NDArray[np.int64]
    order: int = 1
    preludes: Preludes | None = None
    first: int = 0
    keep: Keep = Keep.NOTHING

    @property
    def match(self) -> Match:
        """The first, or the only one."""
        return self.matches[0]

    @property
    def work(self) -> float:
        """Rounds in all, if these are replicates."""
        return len(self.matches) * float(self.marks[:, -1].sum(dtype=float))

    def of(self, members: NDArray[np.intp]) -> "Job":
        """For these of its matches alone."""
        preludes = self.preludes and replace(self.preludes, wanted=self.preludes.wanted[members])
        matches, seeds = [self.matches[i] for i in members], [self.seeds[i] for i in members]
        return replace(self, matches=matches, seeds=seeds, preludes=preludes)


@dataclass(frozen=True)
class Record:
    """A job's runs at their marks.

    ``counts[match, run, mark, sequence]`` covers all rounds so far. ``cooperation[match, run, mark,
    seat]`` is the probability, before noise, with which the seat chose to cooperate in the latest;
    probes have none. The probes of a match have ``failed`` if a player could not play them.
    """

    counts: NDArray[np.int64]
    cooperation: NDArray[np.float64]
    failed: NDArray[np.bool_]
    finals: tuple[Final, ...] = ()
