"""The best reply to a player with finitely many states."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from typing import Any

import numpy as np

from analytic.core.arrays import Indices
from analytic.learners.scores import ScoreLearner
from analytic.learners.window import histories, window_machine
from analytic.repeated.known_end import chosen, known_end_optimum
from analytic.repeated.long_run import long_run_optimum
from analytic.repeated.process import MAX_STATES, Optimum, Process, Rival, discounted_optimum
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.games import Game
from ipdsim.players import Automaton, Learner, Rule, steps
from ipdsim.players.automaton import MAX_ENTRIES
from ipdsim.solution.translation import seated_player
from ipdsim.specifications.match import Horizon, Match

DESCRIBED = 6  # states or stretches of rounds, past which a description is cut short
# A softmax rules nothing out, and which states lead to which decides the long run. This chance is
# far below any that changes a sum, and its products stay clear of underflow.
LEAST_CHANCE = 1e-100


@dataclass(frozen=True, eq=False)
class BestReply:
    """The most that a seat can earn per round against the other's player, and a way to earn it.

    ``equilibrium`` finds these, and ``player()`` makes one a player.

    Attributes
    ----------
    payoff : float
        What it earns per round.
    actions : array [stage, state]
        What it does in each of the other's states. It has a stage for each round of a known end,
        and otherwise one. Where actions tie, it cooperates.
    game, seat, horizon
        Where it replies (seat 0 is the row), and for how long.
    process, optimum
        The decision problem that the other player poses, and its solution.

    Examples
    --------
    >>> from ipdsim import Match, equilibrium
    >>> reply = equilibrium(Match("allc", game="pd")).best_reply[0]
    >>> round(reply.payoff, 6)
    5.0
    """

    game: Game
    seat: int
    process: Process
    optimum: Optimum
    horizon: Horizon

    @classmethod
    def to(cls, process: Process, game: Game, seat: int, horizon: Horizon) -> "BestReply":
        if horizon.rounds is not None:
            optimum = known_end_optimum(process, horizon.rounds)
        elif horizon.continuation is not None:
            optimum = discounted_optimum(process, horizon.continuation)
        else:
            optimum = long_run_optimum(process)
        return cls(game, seat, process, optimum, horizon)

    @property
    def payoff(self) -> float:
        return self.optimum.payoff

    @cached_property
    def actions(self) -> Indices:
        return chosen(self.optimum.best, self.game.cooperative[self.seat])

    @cached_property
    def player(self) -> Automaton:
        """The reply as a player for this seat. Past a known end it repeats its last round."""
        stages, states = self.actions.shape
        successors = self.process.successors
        if stages * successors.size > MAX_ENTRIES:
            raise UnsolvableError(
                f"a player cannot have this reply's {stages * states:,} states. Use its actions."
            )
        onward = states * np.minimum(np.arange(stages) + 1, stages - 1)
        return Automaton(
            np.eye(successors.shape[1])[self.actions.ravel()],
            np.concatenate(onward[:, None, None, None] + successors),
            self.process.rival.start,
            "the best reply",
        )

    def to_dict(self) -> dict[str, Any]:
        names = np.array(self.game.actions[self.seat])
        changes = np.flatnonzero(np.diff(self.actions, axis=0, prepend=-1).any(axis=1))
        return {
            "payoff": self.payoff,
            "description": str(self),
            "start": self.process.rival.start,
            "transitions": self.process.successors.tolist(),
            "stages": [
                {"first_round": stage + 1, "actions": names[self.actions[stage]].tolist()}
                for stage in changes.tolist()
            ],
        }

    def __str__(self) -> str:
        """What it does in the states that play can reach."""
        if self.horizon.rounds is None:
            rule = self._rule(self.actions[0], list(self._histories(self.actions[0])))
            return f"always {rule}" if rule in self.game.actions[self.seat] else rule
        stretches, last = [], 0
        for rule, run in islice(groupby(self._rules_by_round()), DESCRIBED):
            first, last = last + 1, last + len(list(run))
            span = f"round {last:,}" if first == last else f"rounds {first:,} to {last:,}"
            stretches.append(f"{span}: {rule}")
        return "; ".join(stretches) + "; ..." * (last < self.horizon.rounds)

    def _rules_by_round(self) -> Iterator[str]:
        process, states = self.process, np.array([self.process.rival.start])
        for actions in self.actions:
            yield self._rule(actions, states.tolist())
            chances = process.slips[actions[states]][:, :, None] * process.other[states, None]
            states = np.unique(process.successors[states][chances > 0])

    def _rule(self, actions: Indices, states: list[int]) -> str:
        """A state is called by the shortest history that leads to it."""
        names = self.game.actions[self.seat]
        if len(set(actions[states].tolist())) == 1:
            return str(names[actions[states[0]]])
        places = self._any_histories if self.horizon.rounds else self._histories(actions)
        parts = [f"{names[actions[state]]} as {places[state]}" for state in states[:DESCRIBED]]
        return ", ".join(parts) + ", ..." * (len(states) > DESCRIBED)

    @cached_property
    def _any_histories(self) -> dict[int, str]:
        return self._histories(None)

    def _histories(self, actions: Indices | None) -> dict[int, str]:
        """The states that these actions, or any, can lead to, nearest first."""
        process, queue = self.process, [self.process.rival.start]
        paths: dict[int, list[int]] = {queue[0]: []}
        for state in queue:
            own = np.ones(len(process.slips)) if actions is None else process.slips[actions[state]]
            for i, j in np.argwhere(np.outer(own > 0, process.other[state] > 0)).tolist():
                if (following := int(process.successors[state, i, j])) not in paths:
                    row, column = (j, i) if self.seat else (i, j)
                    paths[following] = [*paths[state], row * self.game.shape[1] + column]
                    queue.append(following)
        return {state: after(self.game, path) for state, path in paths.items()}


def after(game: Game, history: list[int] | tuple[int, ...]) -> str:
    """A history of outcomes in words."""
    if not history:
        return "at the start"
    labels = " ".join(game.outcomes[outcome] for outcome in history[-DESCRIBED:])
    if len(history) > DESCRIBED:
        return f"after {len(history):,} rounds that end in {labels}"
    return f"after {labels}"


def as_rival(match: Match, seat: int) -> Rival | None:
    """The seat's player as tables, or None if its states are too many to list."""
    player = match.seated[seat]
    if isinstance(player, Automaton):
        return Rival(*player.tables, player.start)
    if isinstance(player, Rule):
        with suppress(InputError):  # it is not defined after some moves that it never makes
            return _listed(player, match.game, seat)
    if not isinstance(player, Learner):
        return None
    rule = seated_player(Match(*match.seated, game=match.game), seat)  # choices, before any noise
    assert isinstance(rule, ScoreLearner)
    if rule.window is None or histories(len(rule.credits), min(rule.window, 9)) > MAX_STATES:
        return None
    machine = window_machine(rule, rule.window)
    policy = np.maximum(np.exp(machine.log_policy), LEAST_CHANCE)
    return Rival(policy, machine.transitions)


def _listed(rule: Rule, game: Game, seat: int) -> Rival | None:
    """A rule in every state that any moves lead to."""
    payoffs, states = game.own_payoffs(seat), [tuple(steps.first_state(rule, game, seat))]
    numbers, moves = {states[0]: 0}, []
    for state in states:
        for own, other in np.ndindex(payoffs.shape):
            after = tuple(steps.learned(rule, state, own, other, payoffs[:, other].tolist()))
            moves.append(numbers.setdefault(after, len(states)))
            if moves[-1] == len(states):
                states.append(after)
        if len(states) > MAX_STATES:
            return None
    policy = np.array([steps.policy(rule, state, len(payoffs)) for state in states])
    if hasattr(rule, "logit"):
        logits = [[rule.logit(list(s), own) for own in range(len(payoffs))] for s in states]
        policy = np.maximum(policy, LEAST_CHANCE * np.isfinite(logits))
    return Rival(policy, np.reshape(moves, (-1, *payoffs.shape)))
