"""The paper's learner as a rule, so that it is replayed like any other."""

from ipdsim.core.errors import InputError
from ipdsim.players import Learner, Rule
from ipdsim.players.rule import RULES
from ipdsim.players.steps import MAX_STATE, Seat


class ReplayedLearner(Rule):
    """The state has each action's score or, with a memory, its part from each remembered round."""

    alpha: float
    beta: float
    foregone: float
    memory: int  # 0 for none
    actions: int

    def start(self, seat: Seat) -> list[float]:
        return [0.0] * self.actions * max(self.memory, 1)

    def logit(self, state: list[float], action: int) -> float:
        return self.beta * sum(state[action :: self.actions])

    def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
        for place in range(len(state) - 1, len(earnings) - 1, -1):
            state[place] = self.alpha * state[place - len(earnings)]
        for action in range(len(earnings)):
            credit = earnings[action] * (1.0 if action == own else self.foregone)
            state[action] = self.alpha * (credit if self.memory else state[action] + credit)


del RULES[ReplayedLearner.keyword]


def as_rule(learner: Learner, actions: int) -> Rule:
    if actions * (learner.memory or 1) > MAX_STATE:
        most = MAX_STATE // actions
        raise InputError(f"a fitted learner's memory must be at most {most}, got {learner.memory}.")
    rule = object.__new__(
        ReplayedLearner
    )  # its values have been checked, and a search makes thousands
    vars(rule).update(
        alpha=learner.alpha,
        beta=learner.beta,
        foregone=learner.foregone,
        memory=learner.memory or 0,
        actions=actions,
    )
    return rule
