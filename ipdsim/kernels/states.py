"""Where each family keeps the state that ``ipdsim.specifications.states`` names."""

from typing import NamedTuple

from analytic.core.arrays import Indices
from ipdsim.kernels import automaton, learner, q_learner, rule
from ipdsim.kernels.lanes import Family, Reals, Seat
from ipdsim.players import Automaton, Learner, Rule
from ipdsim.specifications.jobs import Final, Job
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


class Keeper:
    """Takes one seat's ``final`` states from the blocks of a job."""

    def __init__(self, job: Job, seat: Seat, family: Family) -> None:
        self.seat, self.final = seat, Final.empty(job, seat.number)
        self.rows, self.scale = state_rows(job.match, seat, family)

    def take(self, reals: Reals, store: Reals, lanes: Indices, replicates: Indices) -> None:
        state, settled, greedy = self.final
        first = self.rows.start
        state[replicates] = reals[first : first + state.shape[1], lanes].T / self.scale
        if settled is not None:
            settled[replicates] = reals[self.seat.rows + q_learner.SETTLED, lanes]
        if greedy is not None:
            greedy[replicates] = q_learner.greedy_actions(store[lanes], *greedy.shape[1:])
