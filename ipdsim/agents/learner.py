"""The score learner: Definition 2 and equation (3) of Hidaka's paper."""

from collections.abc import Sequence
from typing import Any

from ipdsim.agents.player import PlayerAgent, softmax
from ipdsim.agents.window import Window
from ipdsim.players import Learner


class LearnerAgent(PlayerAgent):
    """Takes the keywords of ``Learner``. ``scores`` is the paper's phi."""

    needs_single_opponent = False

    def __init__(self, model: Any, seat: int, **parameters: Any) -> None:
        super().__init__(model, seat)
        self.learner = Learner(**parameters)
        self.initial: list[float] = self.learner.initial_scores(model.game, seat).tolist()
        self.scores = list(self.initial)
        memory = self.learner.memory
        self.window = None if memory is None else Window(self.learner.alpha, memory, self.initial)

    def policy(self) -> Sequence[float]:
        return softmax(self.scores, self.learner.beta)  # equation (3)

    def learn(self, own: int, other: int, payoff: float) -> None:
        credits = [self.learner.foregone * payoffs[other] for payoffs in self.payoffs]
        credits[own] = payoff
        if self.window is not None:
            self.scores = self.window.add(credits)
            return
        self.scores = [
            self.learner.alpha * (score + credit)
            for score, credit in zip(self.scores, credits, strict=True)
        ]
