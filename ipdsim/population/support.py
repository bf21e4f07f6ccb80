"""What the players' rules leave possible in a population, whatever the random numbers."""

import numpy as np
from numpy.typing import NDArray

from ipdsim.players import Automaton, Player
from ipdsim.specifications.match import Horizon
from ipdsim.specifications.networks.named import Complete, RandomPairing
from ipdsim.specifications.population import Population, is_unconditional


class Support:
    """The limits of a population's results.

    - ``outcomes[kind, own, other]``: whether an agent of that kind can meet that outcome.
    - ``scripted[kind]``: whether its moves are the same in every run.
    - ``fixed``: whether the outcomes of all kinds are the same in every run.
    """

    def __init__(self, population: Population, horizon: Horizon) -> None:
        present = np.array(population.sizes) > 0
        own, met = _possible_actions(population)
        self.outcomes: NDArray[np.bool_] = own[:, :, None] & met
        sure = np.array([_is_deterministic(player) for player in population.seated])
        sure &= not population.noise and horizon.rounds is not None
        self.scripted = sure & [is_unconditional(player) for player in population.seated]
        self.fixed = bool(sure[present].all()) and _neighbours_are_fixed(population)


def _possible_actions(population: Population) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """[kind, action] for each kind's own moves, and [action] for those of any agent."""
    own = np.ones((len(population.seated), len(population.game.row)), bool)
    met = np.zeros(own.shape[1], bool)
    while True:
        for kind, player in enumerate(population.seated):
            if isinstance(player, Automaton) and not population.noise:
                own[kind] = _answers(player, met)
        played = own[np.array(population.sizes) > 0].any(axis=0)
        if np.array_equal(played, met):
            return own, met
        met = np.asarray(played)


def _answers(automaton: Automaton, met: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The actions that an automaton can come to take, if others take only those of ``met``."""
    policy, transitions = automaton.tables
    seen, pending = {automaton.start}, [automaton.start]
    while pending:
        state = pending.pop()
        following = set(transitions[state][policy[state] > 0][:, met].ravel().tolist()) - seen
        seen |= following
        pending += following
    return np.asarray((policy[list(seen)] > 0).any(axis=0))


def _is_deterministic(player: Player) -> bool:
    return isinstance(player, Automaton) and bool((player.tables[0].max(axis=1) == 1).all())


def _neighbours_are_fixed(population: Population) -> bool:
    """Whether the kinds around each kind owe nothing to chance."""
    network = population.network
    if np.count_nonzero(population.sizes) == 1 or isinstance(network, Complete):
        return True
    drawn = network.is_random or isinstance(network, RandomPairing)
    return population.placement != "random" and not drawn
