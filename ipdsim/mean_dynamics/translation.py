"""The players of a match as rules, and their mean map."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.core.arrays import Floats
from analytic.dynamics.maps import MeanMap, Side, SummedMap
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.mean_dynamics.formulas import TapedMap, Traced
from ipdsim.players import Automaton, Learner, QLearner, Rule, steps
from ipdsim.players.rule import RULES
from ipdsim.players.steps import Seat
from ipdsim.players.tracing.program import Program, trace
from ipdsim.specifications.match import Match

MOST_PYTHON_OUTCOMES = 100  # for a rule that has no formulas


class _MeanDynamicsLearner(Rule):
    """The state is by how much each further action's score leads the first's."""

    alpha: float
    beta: float
    foregone: float

    def start(self, seat: Seat) -> list[float]:
        return [0.0] * (seat.actions - 1)

    def logit(self, state: list[float], action: int) -> float:
        return self.beta * state[action - 1] if action else 0.0

    def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
        first = earnings[0] * (1.0 if own == 0 else self.foregone)
        for action in range(1, len(earnings)):
            credit = earnings[action] * (1.0 if own == action else self.foregone)
            state[action - 1] = self.alpha * (state[action - 1] + (credit - first))


class _MeanDynamicsQLearner(Rule):
    """The state is each action's value."""

    rate: float
    discount: float
    temperature: float

    def start(self, seat: Seat) -> list[float]:
        return [0.0] * seat.actions

    def logit(self, state: list[float], action: int) -> float:
        return state[action] / self.temperature

    def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
        state[own] += self.rate * (earnings[own] + self.discount * max(state) - state[own])


del RULES[_MeanDynamicsLearner.keyword], RULES[_MeanDynamicsQLearner.keyword]  # no user names them


@dataclass(frozen=True, eq=False)
class Seated:
    """A player in its seat. One without a ``rule`` always chooses with the ``fixed`` chances."""

    rule: Rule | None
    opening: Floats
    payoffs: Floats
    noise: float
    fixed: Sequence[float] = ()

    @classmethod
    def of(cls, match: Match, seat: int) -> "Seated":
        player, game = match.seated[seat], match.game
        place = game.own_payoffs(seat), match.noises[seat]
        if isinstance(player, Rule):
            return cls(player, np.array(steps.first_state(player, game, seat)), *place)
        if isinstance(player, Automaton) and len(set(player.policy)) == 1:
            return cls(None, np.zeros(0), *place, fixed=player.policy[0])
        if isinstance(player, Learner) and player.memory is None:
            scores = player.initial_scores(game, seat)
            rule = _MeanDynamicsLearner(
                alpha=player.alpha, beta=player.beta, foregone=player.foregone
            )
            return cls(rule, scores[1:] - scores[0], *place)
        if isinstance(player, QLearner) and _is_steady(player):
            values = _MeanDynamicsQLearner(
                rate=player.schedule.rate, discount=player.discount, temperature=player.temperature
            )
            return cls(values, np.zeros(game.shape[seat]) + player.initial, *place)
        raise UnsolvableError(_refusal(match, seat))

    def side(self) -> Side:
        rule, actions = self.rule, len(self.payoffs)
        if rule is None:
            return Side(
                self.opening, actions, self.noise, False, lambda _: self.fixed, lambda *_: []
            )
        by_logit = hasattr(rule, "logit")
        method, earnings = rule.logit if by_logit else rule.weight, self.payoffs.T.tolist()

        def values(state: Floats) -> list[float]:
            return _or_nan(
                lambda: [float(method(state.tolist(), a)) for a in range(actions)], actions
            )

        def learn(state: Floats, own: int, other: int) -> list[float]:
            arguments = state.tolist(), own, other, earnings[other]
            return _or_nan(lambda: steps.learned(rule, *arguments), len(state))

        return Side(self.opening, actions, self.noise, by_logit, values, learn)

    def traced(self) -> Traced | None:
        if self.rule is None:
            program = Program({}, False, [], list(self.fixed), False, [], False)
            return Traced(program, {}, self.payoffs)
        with suppress(InputError):  # then Python runs it
            program = trace(self.rule, len(self.opening), *self.payoffs.shape)
            if (traced := Traced(program, self.rule.parameters, self.payoffs)).fits_tape:
                return traced
        return None

    def check(self, state: Floats, others: int) -> None:
        """Raise the rule's own fault, if it has one here against so many of the other's actions."""
        if self.rule is not None:
            chances = steps.policy(self.rule, state.tolist(), len(self.payoffs))
            for own, other in np.ndindex(len(self.payoffs), others):
                if chances[own] or self.noise:
                    earnings = self.payoffs[:, other].tolist()
                    steps.learned(self.rule, state.tolist(), own, other, earnings)


def mean_map(seats: Sequence[Seated]) -> MeanMap:
    sides, traced = [seat.side() for seat in seats], [seat.traced() for seat in seats]
    if traced[0] and traced[1]:
        return TapedMap(sides, [traced[0], traced[1]])
    if (outcomes := seats[0].payoffs.size) > MOST_PYTHON_OUTCOMES:
        raise UnsolvableError(
            f"{seats[traced.index(None)].rule} cannot be compiled, and its mean dynamics are then "
            f"limited to {MOST_PYTHON_OUTCOMES} outcomes, got {outcomes:,}. Keep to arithmetic "
            "with exp, log, if and for."
        )
    return SummedMap(sides)


def logit_tables(match: Match) -> tuple[Floats, Floats] | None:
    """For two learners that forget: ``tables`` of ``analytic.dynamics.logit``, and their betas."""
    tables, betas = [], []
    for seat, player in enumerate(match.seated):
        if not isinstance(player, Learner) or player.alpha == 1 or not player.beta:
            return None
        payoffs = match.game.own_payoffs(seat)
        shares = np.where(np.eye(len(payoffs)), 1, player.foregone)
        credits = shares[:, :, None] * payoffs[:, None]  # [action, own, other]
        leads = player.alpha * player.beta / (1 - player.alpha) * (credits[1:] - credits[0])
        tables.append(leads.transpose(0, 2, 1) if seat else leads)
        betas += [player.beta] * len(leads)
    return np.concatenate(tables), np.array(betas)


def _is_steady(learner: QLearner) -> bool:
    schedule = learner.schedule
    decays = schedule.exploration_decay < 1 or schedule.rate_decay < 1 or schedule.rate_power
    return bool(schedule.temperature) and not (learner.memory or schedule.epsilon or decays)


def _refusal(match: Match, seat: int) -> str:
    player = match.seated[seat]
    if isinstance(player, Learner):
        cause = "it keeps a list of outcomes, which has no mean. Leave out memory, or use solve"
    elif isinstance(player, QLearner):
        cause = "a Q-learner needs memory=0, a temperature, no epsilon and no decay. Use simulate"
    elif isinstance(player, Automaton):
        cause = "its state is one of a list, which has no mean. Use solve"
    else:
        cause = "its state is hidden. Write it as a subclass of ipdsim.Rule, or use simulate"
    return f"{(match.row, match.column)[seat]} has no mean dynamics: {cause}."


def _or_nan(call: Callable[[], Any], size: int) -> list[float]:
    """The search tries states that a rule was not written for."""
    try:
        return list(call())
    except Exception:
        return [math.nan] * size
