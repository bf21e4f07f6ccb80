"""What each replicate's players had become by its last round.

A simulation keeps the last states where that costs next to nothing. Otherwise the replicates that
are asked for are played again from their seed.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.streams import random_lengths
from ipdsim.games import Game
from ipdsim.games.histories import count_histories
from ipdsim.players import Automaton, Custom, Learner, Player, QLearner, Rule
from ipdsim.players.automaton import MAX_ENTRIES
from ipdsim.simulation.plan import Plan
from ipdsim.specifications.jobs import Final, Job, Keep, Record, table_entries
from ipdsim.specifications.match import Match
from ipdsim.specifications.states import history_names

MAX_KEPT = 10**8  # entries of greedy policies, of a byte each
MAX_KEPT_RUNS = 100_000
TOGETHER = 64  # replicates that the compiled engine plays in about the time of one


def worth_keeping(job: Job, engine: str) -> Keep:
    """Runs that end at random would stop the compiled engine's lanes for each last state."""
    seated, lengths = job.match.seated, job.marks[:, -1]
    if len(lengths) > MAX_KEPT_RUNS or (engine != "mesa" and lengths.min() < lengths.max()):
        return Keep.NOTHING
    if any(isinstance(player, Custom) for player in seated):
        return Keep.NOTHING
    entries = table_entries(job.match)
    cheap = entries <= lengths.max() and entries * len(lengths) <= MAX_KEPT
    return Keep.POLICIES if cheap else Keep.STATES


class _Replay(NamedTuple):
    """``counts[replicate, round, sequence]`` has the last rounds, one by one."""

    counts: NDArray[np.int64]
    finals: tuple[Final, ...]


class Learned(Sequence[Match]):
    """For each replicate, the ``Match`` of its players as they would go on.

    A Q-learner is its greedy policy, as an automaton that starts in its last state. Any other
    player goes on just as it would have. The game and the noise are the simulation's.
    """

    def __init__(
        self,
        plan: Plan[Match],
        counts: NDArray[np.int64],
        kept: tuple[Final, ...],
        play: Callable[[Job], Record],
        batched: bool,
    ) -> None:
        self._plan, self._counts, self.kept, self._play = plan, counts, kept, play
        self._together = TOGETHER if batched else 1
        self._replayed: tuple[int, _Replay] | None = None

    def __len__(self) -> int:
        return self._plan.replicates

    def __repr__(self) -> str:
        return f"<what was learned in {len(self):,} runs of {self._plan.subject}>"

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice) -> list[Match]: ...
    def __getitem__(self, index: int | slice) -> Match | list[Match]:
        if isinstance(index, slice):
            return [self[replicate] for replicate in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"the replicates are 0 to {len(self) - 1:,}, got {index}.")
        match, place = self._plan.subject, int(index) % len(self)
        for player, given in zip(match.seated, (match.row, match.column), strict=True):
            _check(player, given, match.game)
        finals, latest = self.kept, list[list[int]]()
        unkept = any(final.settled is not None and final.greedy is None for final in finals)
        if unkept or not finals or self._window:
            first = place - place % self._together
            if self._replayed is None or self._replayed[0] != first:
                self._replayed = first, self._replay(first, self._together, Keep.POLICIES)
            record, place = self._replayed[1], place - first
            finals, order = record.finals, self._plan.horizon.order
            rounds = record.counts[place]
            tallies = rounds.reshape(-1, len(match.game.outcomes) ** (order - 1), *match.game.shape)
            latest = np.argwhere(tallies)[:, 2:].tolist()
        players = (_player(match, seat, finals[seat], place, latest) for seat in (0, 1))
        return Match(*players, game=match.game, noise=match.noise)

    @cached_property
    def settled(self) -> tuple[NDArray[np.int64] | None, ...]:
        if not any(isinstance(player, QLearner) for player in self._plan.subject.seated):
            return None, None
        finals = self.kept or self._replay(0, len(self), Keep.STATES).finals
        return tuple(final.settled for final in finals)

    @cached_property
    def _window(self) -> int:
        """The longest memory of a learner, whose state is the outcomes of that many rounds."""
        seated = self._plan.subject.seated
        return max((player.memory or 0) if isinstance(player, Learner) else 0 for player in seated)

    @cached_property
    def _lengths(self) -> NDArray[np.int64]:
        plan = self._plan
        if plan.horizon.rounds:
            return np.full(len(self), plan.horizon.rounds)
        return random_lengths(plan.seed, len(self), plan.horizon.continuation or 0)

    def _replay(self, first: int, count: int, keep: Keep) -> _Replay:
        plan, horizon = self._plan, self._plan.horizon
        before = horizon.burn_in + horizon.order - 1
        ends = before + self._lengths[first : first + count, None]
        window = self._window if keep == Keep.POLICIES else 0
        marks = np.hstack([before + 0 * ends, np.maximum(ends + np.arange(-window, 1), 0)])
        job = Job(
            [plan.subject], [plan.seed], np.sort(marks), horizon.order, first=first, keep=keep
        )
        record = self._play(job)
        places = marks.argsort().argsort()  # as a window may reach back into the burn-in
        counts = np.take_along_axis(record.counts[0], places[..., None], axis=1)
        if (counts[:, -1] - counts[:, 0] != self._counts[first:][:count]).any():
            raise InputError(
                "these runs did not repeat from their seed, so what they learned is unknown. A "
                "player must take its random numbers from the model."
            )
        return _Replay(np.diff(counts[:, 1:], axis=1), record.finals)


def _check(player: Player, given: Player, game: Game) -> None:
    if isinstance(player, Custom):
        raise UnsolvableError(
            f"{given} is a Mesa agent, whose state is its own. To keep it, step a MatchModel."
        )
    outcomes = len(game.outcomes)
    if isinstance(player, Learner | QLearner) and player.memory:
        longest = min(player.memory, MAX_ENTRIES.bit_length())
        if count_histories(outcomes, longest) * outcomes > MAX_ENTRIES:
            raise UnsolvableError(
                f"what {given} learned is an automaton of its histories, which would have over "
                f"{MAX_ENTRIES:,} transitions in this game. Shorten the memory, or read its "
                "state in a record of the last round."
            )


def _player(match: Match, seat: int, final: Final, place: int, latest: list[list[int]]) -> Player:
    """``latest`` has the row's and the column's action in the last rounds."""
    player, state = match.seated[seat], final.state[place]
    match player:
        case Automaton():
            name = f"{(match.row, match.column)[seat]} from state {player.states[int(state[0])]}"
            return Automaton(player.policy, player.transitions, int(state[0]), name, player.states)
        case Rule():
            return player.resumed(state.tolist())
        case Learner(memory=None):
            return player.with_parameters(initial=state)
        case Learner(memory=int(memory)):
            start, shape = 0, match.game.own_payoffs(seat).shape
            successors = _successors(shape, memory)
            for actions in np.reshape(latest, (-1, 2))[-memory:]:
                start = successors[start, actions[seat], actions[1 - seat]]
            policy, name = _window_policy(player, match.game, seat), str(player)
        case QLearner(memory=memory):
            assert final.greedy is not None
            start, greedy = int(state[0]), final.greedy[place]
            successors = _successors(match.game.own_payoffs(seat).shape, memory)
            policy, name = greedy / greedy.sum(axis=1, keepdims=True), "a learned policy"
    states = history_names(match.game, seat, memory)
    return Automaton(policy, successors, start, f"{name} from state {states[start]}", states)


def _successors(shape: tuple[int, ...], memory: int) -> NDArray[np.intp]:
    """[history, own, other], with the histories numbered as ``history_names`` lists them."""
    outcomes = shape[0] * shape[1]
    short, full = count_histories(outcomes, memory - 1), outcomes**memory
    states, outcome = np.ogrid[: short + full, :outcomes]
    longer, shifted = states * outcomes + outcome + 1, (states - short) * outcomes + outcome
    successors: NDArray[np.intp] = np.where(states < short, longer, short + shifted % full)
    return successors.reshape(-1, *shape)


def _window_policy(learner: Learner, game: Game, seat: int) -> Floats:
    """[history, action]"""
    from scipy.special import softmax

    payoffs, initial = game.own_payoffs(seat), learner.initial_scores(game, seat)
    shares = np.where(np.eye(len(payoffs), dtype=bool), 1, learner.foregone)
    credits = (shares[:, None] * payoffs.T).reshape(-1, len(payoffs))  # [own and other, action]
    sums, scores = np.zeros((1, len(payoffs))), []
    for length in range(learner.memory or 0):
        scores.append(sums + learner.alpha**length * initial)
        sums = learner.alpha * (sums[:, None] + credits).reshape(-1, len(payoffs))
    return np.asarray(softmax(learner.beta * np.vstack([*scores, sums]), axis=1))
