"""Rules, and Q-learners without memory, as the plain callables that ``analytic.rules`` solves."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from analytic.rules.adaptive import Adaptive, State, log_softmax
from ipdsim.core.errors import UnsolvableError
from ipdsim.players import QLearner, Rule
from ipdsim.players.steps import first_state, learned, policy
from ipdsim.players.tabular import NEGLIGIBLE
from ipdsim.solution.switches import Round, rare_states
from ipdsim.specifications.match import Match


def adaptive(match: Match, seat: int) -> Adaptive:
    player, payoffs = match.seated[seat], match.game.own_payoffs(seat)
    pairs = [pair[::-1] if seat else pair for pair in product(*map(range, match.game.shape))]
    rounds = [(own, other, payoffs[:, other].tolist()) for own, other in pairs]
    if isinstance(player, QLearner):
        return _q_learner(player, rounds, match.noises[seat])
    assert isinstance(player, Rule)

    def log_policy(state: State) -> Sequence[float]:
        chances = policy(player, state, len(payoffs))
        if min(chances) > 1e-300:
            return [math.log(chance) for chance in chances]
        if hasattr(player, "logit"):  # whose chances are never 0, however small
            return log_softmax([player.logit(list(state), own) for own in range(len(payoffs))])
        return [math.log(chance) if chance else -math.inf for chance in chances]

    return Adaptive(
        tuple(first_state(player, match.game, seat)),
        log_policy,
        lambda state, outcome: learned(player, state, *rounds[outcome]),
        match.noises[seat],
        player.keyword,
        partial(rare_states, player, rounds, match.noises[seat]),
    )


def _q_learner(learner: QLearner, rounds: list[Round], noise: float) -> Adaptive:
    """Its state is each action's value, then epsilon, the temperature and the rate, then counts."""
    if learner.memory:
        raise UnsolvableError(
            f"{learner} has no exact answer: a Q-learner is solved only with memory=0. "
            "Use simulate."
        )
    schedule, actions = learner.schedule, len(rounds[0][2])
    decays = schedule.exploration_decay, schedule.exploration_decay, schedule.rate_decay

    def log_policy(state: State) -> Sequence[float]:
        values, epsilon, temperature = state[:actions], state[actions], state[actions + 1]
        top = max(values)
        if temperature:
            logs = log_softmax([(value - top) / temperature for value in values])
        else:
            logs = log_softmax([0 if value == top else -math.inf for value in values])
        if not epsilon:
            return logs
        return [math.log((1 - epsilon) * math.exp(log) + epsilon / actions) for log in logs]

    def learn(state: State, outcome: int) -> Sequence[float]:
        own, _, earnings = rounds[outcome]
        values, fading = list(state[:actions]), state[actions : actions + 3]
        updates = list(state[actions + 3 :])
        updates[own] += bool(schedule.rate_power)
        rate = fading[2] / updates[own] ** schedule.rate_power
        values[own] += rate * (earnings[own] + learner.discount * max(values) - values[own])
        faded = (
            v * decay if v > NEGLIGIBLE else v for v, decay in zip(fading, decays, strict=True)
        )
        return [*values, *faded, *updates]

    fading = schedule.epsilon, schedule.temperature, schedule.rate
    start = *np.broadcast_to(learner.initial, actions).tolist(), *fading, *[0.0] * actions
    return Adaptive(start, log_policy, learn, noise, learner.keyword)
