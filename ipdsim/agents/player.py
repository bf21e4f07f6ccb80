"""The base of all agents."""

import math
import weakref
from collections.abc import Sequence
from itertools import accumulate, count
from typing import Any, ClassVar

import mesa

from ipdsim.core.errors import InputError
from ipdsim.players.custom import Seatable

# Leaves room for probabilities that a user's policy has computed in single precision.
SUM_TOLERANCE = 1e-6


class PlayerAgent(mesa.Agent, Seatable):  # type: ignore[misc]
    """The base of a Mesa agent of your own. Write ``policy``, and ``learn`` if it has a memory.

    Such an agent may run any Python, but is only simulated. A ``Rule`` is also solved and fitted.

    Parameters
    ----------
    model : mesa.Model
        It supplies ``game``, ``noise`` (a chance, or one per seat) and the generator ``draws``.
    seat : int
        0 for the row player, 1 for the column player.

    Attributes
    ----------
    payoffs : list of lists
        This seat's ``payoffs[own][other]``. Actions are numbered from 0 in the game's order.
    cooperative : int
        The number of its cooperative action.
    action, payoff
        What it carried out, and received, in the latest round.
    needs_single_opponent : bool
        Set this to False on a class that learns from its payoff alone, so it can join a network.
    recorded : sequence of str
        Set this on a class to the attributes, holding numbers, that a record shows as its state.

    Examples
    --------
    >>> from ipdsim import Match, PlayerAgent, simulate
    >>> class Alternator(PlayerAgent):
    ...     def policy(self):
    ...         return [0, 1] if self.action == 0 else [1, 0]
    >>> simulate(Match(Alternator, "allc"), rounds=10, replicates=1).frequencies
    {'CC': 0.5, 'CD': 0.0, 'DC': 0.5, 'DD': 0.0}
    """

    # False if ``learn`` uses the other's action only to look up payoffs, so a mean can stand in.
    needs_single_opponent: ClassVar[bool] = True
    # Attributes that hold numbers, which a record shows as the agent's state.
    recorded: ClassVar[Sequence[str]] = ()

    def __init__(self, model: Any, seat: int) -> None:
        hold_weakly(model)
        super().__init__(model)
        self.seat = seat
        self.payoffs: list[list[float]] = model.game.own_payoffs(seat).tolist()
        self.cooperative: int = model.game.cooperative[seat]
        self.action = -1  # carried out in the latest round
        self.payoff = 0.0  # received in the latest round
        self.cooperation = math.nan  # probability of choosing to cooperate in the latest round
        self.latest_policy = [math.nan] * len(self.payoffs)

    def policy(self) -> Sequence[float]:
        """The probability of choosing each action in the coming round."""
        raise InputError(f"{type(self).__name__} must define policy().")

    def learn(self, own: int, other: int, payoff: float) -> None:
        """Take in the actions that were carried out, and this seat's payoff."""

    def act(self) -> None:
        """Carry out an action, drawn from the policy with the noise folded in."""
        self.latest_policy = policy = self._checked_policy()
        self.cooperation = policy[self.cooperative]
        noise, others = self._noise(), len(policy) - 1
        carried_out = (p * (1 - noise) + (1 - p) * noise / others for p in policy[:-1])
        draw = self.model.draws.random()
        self.action = sum(draw >= cumulative for cumulative in accumulate(carried_out))

    def meet(self, other: int) -> None:
        """Be paid for this round against the other's action, and learn from it."""
        self.payoff = self.payoffs[self.action][other]
        self.learn(self.action, other, self.payoff)

    def _noise(self) -> float:
        noise = self.model.noise
        return float(noise[self.seat] if isinstance(noise, tuple) else noise)

    def _checked_policy(self) -> list[float]:
        given = self.policy()
        try:
            policy = [float(probability) for probability in given]
        except (TypeError, ValueError):
            policy = []
        size = len(self.payoffs)
        if len(policy) != size or not (min(policy) >= 0 and abs(sum(policy) - 1) < SUM_TOLERANCE):
            raise InputError(
                f"{type(self).__name__}.policy() must return {size} probabilities that add up "
                f"to 1, got {given!r}."
            )
        return policy


def hold_weakly(model: Any) -> None:
    """Let a model be freed once it is out of use. Call this before it has any agent.

    Mesa 3.3 numbers agents from a global table, keyed by their model, which keeps every model
    alive. This files the model's counter under a key that does not. Later versions have no table.
    """
    counters = getattr(mesa.Agent, "_ids", {})
    if model not in counters:
        key = _WeakKey(model)
        counters[key] = count(1)
        weakref.finalize(model, counters.pop, key, None)


class _WeakKey:
    """Stands for an object in a dictionary, without keeping it alive."""

    def __init__(self, target: object) -> None:
        self._target, self._hash = weakref.ref(target), hash(target)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return other is self._target()


def softmax(scores: Sequence[float], beta: float) -> list[float]:
    """exp(beta * score) over its sum, taken from the top score so that nothing overflows."""
    top = max(scores)
    weights = [math.exp(beta * (score - top)) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]
