"""The score learner: Definition 2 and equation (3) of Hidaka's paper."""

from collections.abc import Sequence
from typing import Any

from ipdsim.agents.player import PlayerAgent, softmax
from ipdsim.agents.window import Window
from ipdsim.players import Learner


class LearnerAgent(PlayerAgent):
    """The Mesa agent that plays a ``Learner``.

    Parameters
    ----------
    model : mesa.Model
        The model that it plays in, which makes its own agents.
    seat : int
        0 for the row player, 1 for the column player.
    **parameters
        The keywords of ``Learner``.

    Attributes
    ----------
    scores : list of float
        The present score of each action, which is the paper's phi.

    Examples
    --------
    >>> from ipdsim import Match, MatchModel
    >>> agent = MatchModel(Match("learner:alpha=0.5,beta=1"), seed=1).row
    >>> agent.learn(own=1, other=0, payoff=2.0)
    >>> agent.scores, round(agent.policy()[1], 3)
    ([0.0, 1.0], 0.731)
    """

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
