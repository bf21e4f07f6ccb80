"""A player that is a Mesa agent of the user's own."""

from dataclasses import dataclass
from typing import Any, Self

from ipdsim.core.errors import InputError
from ipdsim.core.frozen import settle
from ipdsim.core.text import write_settings
from ipdsim.games import Game
from ipdsim.players.player import Player


class Seatable:
    """The base by which a ``PlayerAgent`` is known here, without importing Mesa."""


@dataclass(frozen=True, init=False)
class Custom(Player):
    """A subclass of ``PlayerAgent``, with the keywords for its constructor.

    Every replicate makes a new agent, as ``agent(model, seat, **keywords)``.

    Parameters
    ----------
    agent : type
        The subclass of ``PlayerAgent``. It is simulated by Mesa, and cannot be solved.
    **keywords
        Passed on to its constructor. A study can sweep them.

    Examples
    --------
    >>> from ipdsim import Custom, Match, PlayerAgent, simulate
    >>> class Fixed(PlayerAgent):
    ...     def __init__(self, model, seat, chance):
    ...         super().__init__(model, seat)
    ...         self.chance = chance
    ...     def policy(self):
    ...         return [self.chance, 1 - self.chance]
    >>> match = Match(Custom(Fixed, chance=0), "tft")
    >>> simulate(match, rounds=10, replicates=1).frequencies["DD"]
    0.9
    """

    keyword = "custom"
    family = "custom"

    agent: type
    keywords: tuple[tuple[str, Any], ...]

    def __init__(self, agent: type, /, **keywords: Any) -> None:
        if not (isinstance(agent, type) and issubclass(agent, Seatable)):
            raise InputError(
                f"a player must be a specification, its text or a subclass of PlayerAgent, "
                f"got {agent!r}."
            )
        settle(self, agent=agent, keywords=tuple(keywords.items()))

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.keywords)

    def with_parameters(self, **changes: Any) -> Self:
        return type(self)(self.agent, **(self.parameters | changes))

    def seated(self, game: Game, seat: int) -> Self:
        return self

    def learns_from_earnings(self, game: Game) -> bool:
        return not getattr(self.agent, "needs_single_opponent", True)

    def __str__(self) -> str:
        name = self.agent.__name__
        return f"{name}:{write_settings(self.parameters)}" if self.keywords else name
