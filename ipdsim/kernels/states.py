"""Where each family keeps the state that ``ipdsim.specifications.states`` names."""

from typing import NamedTuple

from ipdsim.kernels import automaton, learner, q_learner, rule
from ipdsim.kernels.lanes import Family, Seat
from ipdsim.players import Automaton, Learner, Rule
from ipdsim.specifications.match import Match
from ipdsim.specifications.states import state_names


class StateRows(NamedTuple):
    """Rows of ``reals``. The first holds its number times ``scale``."""

    rows: range
    scale: int = 1


def state_rows(match: Match, seat: Seat, family: Family) -> StateRows:
    player, scale = match.seated[seat.number], 1
    match player:
        case Automaton():
            first = automaton.STATE
            scale = 1 if family is automaton.SMALL else seat.actions * (1 + seat.other_actions)
        case Learner():
            first = learner.SCORES
        case Rule():
            first = rule.PARAMETERS + len(player.parameters)
        case _:
            first = q_learner.STATE
    size = state_names(player, match.game, seat.number).size
    return StateRows(range(seat.rows + first, seat.rows + first + size), scale)
