"""One match as a Mesa model."""

from collections.abc import Callable, Sequence
from typing import Any

import mesa

from ipdsim.agents.automaton import AutomatonAgent
from ipdsim.agents.axelrod import AxelrodAgent
from ipdsim.agents.learner import LearnerAgent
from ipdsim.agents.luck import Streak
from ipdsim.agents.player import PlayerAgent
from ipdsim.agents.q_learner import QLearnerAgent
from ipdsim.agents.rule import RuleAgent
from ipdsim.core.streams import SPARE, generator, resolve_seed, stream_words
from ipdsim.players import Player
from ipdsim.specifications.jobs import FREE, SCRAMBLED, SCRAMBLING_NOISE, imposed_actions
from ipdsim.specifications.match import Match

Casting = tuple[type[PlayerAgent], dict[str, Any]]  # a class of agent, and its keywords

AGENTS: dict[str, Callable[[Any], Casting]] = {
    "automaton": lambda player: (AutomatonAgent, player.parameters),
    "axelrod": lambda player: (AxelrodAgent, player.parameters),
    "custom": lambda player: (player.agent, player.parameters),
    "learner": lambda player: (LearnerAgent, player.parameters),
    "q_learner": lambda player: (QLearnerAgent, player.parameters),
    "rule": lambda player: (RuleAgent, {"rule": player}),
}


def agent_for(player: Player) -> Casting:
    """What acts for a seated player."""
    return AGENTS[player.family](player)


class MatchModel(mesa.Model):  # type: ignore[misc]
    """A match as a Mesa model, in which a step is a round.

    It makes the moves of that replicate of ``simulate`` with that seed.

    Parameters
    ----------
    match : Match
        The two players, the game and the noise.
    seed : int, optional
        Seed of all random numbers, at least 0. Without one, one is drawn.
    replicate : int, default 0
        Which of the seed's runs to play.

    Attributes
    ----------
    row, column : PlayerAgent
        The two agents.
    outcome : str or None
        The label of the latest round.
    counts : dict
        How often each outcome has occurred so far.
    datacollector : mesa.DataCollector or None
        If you set one, it collects after every round.

    Examples
    --------
    >>> from ipdsim import Match, MatchModel
    >>> model = MatchModel(Match("tft", "alld"), seed=1)
    >>> for _ in range(10):
    ...     model.step()
    >>> model.counts
    {'CC': 0, 'CD': 1, 'DC': 0, 'DD': 9}
    """

    def __init__(
        self,
        match: Match,
        seed: int | None = None,
        replicate: int = 0,
        *,
        _streak: Streak | None = None,
    ) -> None:
        seed = resolve_seed(seed)
        (words,) = stream_words(seed, 1, first=replicate)
        # Mesa gets a stream of its own, as it takes draws from any generator that it is given.
        super().__init__(rng=int(words[SPARE]))
        self.match, self.game, self.noise = match, match.game, match.noise
        self.seed = seed
        self._words, self.draws = words, generator(words)
        self._streak = _streak
        self.row, self.column = (
            self._lucky(seat, agent)(self, seat, **keywords)
            for seat, (agent, keywords) in enumerate(map(agent_for, match.seated))
        )
        self._imposed: list[int] | None = None
        self.outcome: str | None = None
        self.counts = dict.fromkeys(self.game.outcomes, 0)
        self.datacollector: mesa.DataCollector | None = None

    def step(self) -> None:
        self.agents.do("act")
        if self._imposed is not None:
            for agent, action in zip((self.row, self.column), self._imposed, strict=True):
                agent.action = agent.action if action == FREE else action
        self.row.meet(self.column.action)
        self.column.meet(self.row.action)
        self.outcome = self.game.outcomes[self.row.action * self.game.shape[1] + self.column.action]
        self.counts[self.outcome] += 1
        if self.datacollector is not None:
            self.datacollector.collect(self)

    def play_prelude(self, outcomes: Sequence[int], rounds: int) -> None:
        """Play a probe's first rounds, as ``ipdsim.specifications.jobs.Preludes`` describes them.

        Agents are still asked for their policies, as some change their state when asked.
        """
        for seat, agent in enumerate((self.row, self.column)):
            agent.act, agent.meet = self._lucky(seat, agent.act), self._lucky(seat, agent.meet)
        imposed = imposed_actions(outcomes, self.game.shape[1]).T.tolist()
        self.noise = SCRAMBLING_NOISE if outcomes[0] == SCRAMBLED else 0.0
        for played in range(rounds):
            self._imposed = imposed[min(played, len(outcomes) - 1)]
            self.step()
        self._imposed, self.noise = None, self.match.noise
        for agent in self.row, self.column:
            del agent.act, agent.meet
        self.draws.bit_generator.state = generator(self._words).bit_generator.state

    def _lucky(self, seat: int, function: Callable[..., Any]) -> Callable[..., Any]:
        streak = self._streak
        return streak.during(self, function) if streak and seat in streak.seats else function
