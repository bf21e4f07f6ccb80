"""Rules for the survey, written as a user would: for two actions, with no care for the solver."""

import math

import ipdsim


class Chance(ipdsim.Rule):
    """The base of rules whose first number is the chance of the first action."""

    def start(self, seat):
        return [0.5]

    def weight(self, state, action):
        return state[0] if action == 0 else 1 - state[0]


class Satisficer(Chance):
    """Smooth. Without noise it may absorb."""

    rate: float
    aspiration: float

    def learn(self, state, own, other, earnings):
        pleased = earnings[own] > self.aspiration
        state[0] += self.rate * ((pleased == (own == 0)) - state[0])


class Believer(ipdsim.Rule):
    """Smooth: a soft best reply to a fading record of what the other action would have earned."""

    rate: float
    precision: float

    def start(self, seat):
        return [0.0]

    def logit(self, state, action):
        return self.precision * state[0] if action == 0 else 0.0

    def learn(self, state, own, other, earnings):
        state[0] += self.rate * (earnings[0] - earnings[1] - state[0])


class MovingTarget(ipdsim.Rule):
    """Smooth, with two coordinates and a tanh: a lean, and an aspiration that follows payoffs."""

    rate: float
    habit: float

    def start(self, seat):
        return [0.0, 2.0]

    def logit(self, state, action):
        return 2 * state[0] if action == 0 else 0.0

    def learn(self, state, own, other, earnings):
        surprise = earnings[own] - state[1]
        state[0] += self.rate * ((1 - 2 * own) * math.tanh(surprise / 3) - state[0])
        state[1] += self.habit * surprise


class Propensities(ipdsim.Rule):
    """Smooth, but 0/0 at a corner of the box round its states."""

    forgetting: float
    spill: float

    def start(self, seat):
        return [1.0, 1.0]

    def weight(self, state, action):
        return state[action]

    def learn(self, state, own, other, earnings):
        for action in range(2):
            share = 1 - self.spill if action == own else self.spill
            state[action] = (1 - self.forgetting) * state[action] + share * earnings[own]


class Stayer(ipdsim.Rule):
    """Smooth in its mood, beside a coordinate that holds its last action."""

    rate: float
    aspiration: float

    def start(self, seat):
        return [0.0, 0]

    def logit(self, state, action):
        return state[0] if action == int(state[1]) else 0.0

    def learn(self, state, own, other, earnings):
        state[0] += self.rate * (earnings[own] - self.aspiration - state[0])
        state[1] = own


class Clipped(Chance):
    """Kinks where its chance meets 0 and 1, at which it may absorb."""

    step: float
    aspiration: float

    def learn(self, state, own, other, earnings):
        push = self.step * (earnings[own] - self.aspiration) * (1 - 2 * own)
        state[0] = min(1.0, max(0.0, 0.9 * state[0] + 0.05 + push))


class Regretter(ipdsim.Rule):
    """A kink in its choice, which follows positive regrets."""

    rate: float
    floor: float

    def start(self, seat):
        return [0.0, 0.0]

    def weight(self, state, action):
        return max(state[action], 0.0) + self.floor

    def learn(self, state, own, other, earnings):
        for action in range(2):
            state[action] += self.rate * (earnings[action] - earnings[own] - state[action])


class Threshold(ipdsim.Rule):
    """A jump in its choice."""

    rate: float
    aspiration: float

    def start(self, seat):
        return [0.1]

    def weight(self, state, action):
        chance = 0.9 if state[0] > 0 else 0.2
        return chance if action == 0 else 1 - chance

    def learn(self, state, own, other, earnings):
        state[0] += self.rate * ((1 - 2 * own) * (earnings[own] - self.aspiration) - state[0])


class Committer(Chance):
    """A jump in its learning: once it is nearly sure of the first action, it is sure for ever."""

    rate: float
    sure: float

    def learn(self, state, own, other, earnings):
        target = 0.98 if other == 0 else 0.1
        if state[0] < 1:
            state[0] += self.rate * (target - state[0])
        if state[0] > self.sure:
            state[0] = 1.0


class Tally(ipdsim.Rule):
    """Finitely many states: it counts wrongs up to a limit, and forgets one with each kindness."""

    limit: int

    def start(self, seat):
        return [0]

    def weight(self, state, action):
        return state[0] + 0.1 if action else self.limit - state[0]

    def learn(self, state, own, other, earnings):
        state[0] = min(state[0] + 1, self.limit) if other else max(state[0] - 1, 0)
