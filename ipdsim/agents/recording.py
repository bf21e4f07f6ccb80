"""The Mesa engine's record, taken while the replicates are counted, and their last states."""

from collections.abc import Sequence

import numpy as np

from ipdsim.agents.model import MatchModel
from ipdsim.agents.player import PlayerAgent
from ipdsim.agents.q_learner import History
from ipdsim.agents.tabular import greedy
from ipdsim.core.errors import InputError
from ipdsim.players import Automaton, Learner, Player, QLearner, Rule
from ipdsim.specifications.jobs import Final
from ipdsim.specifications.tape import Piece, Tape

ROUNDS_PER_PIECE = 1000


class Recorder:
    """Steps the models of a job, one after another. ``flush`` writes the last rounds."""

    def __init__(self, tape: Tape) -> None:
        self.tape, self.rows = tape, list[list[float]]()

    def step(self, model: MatchModel, replicate: int, played: int) -> None:
        if not self.tape.skipped <= played < self.tape.ends[replicate]:
            model.step()
            return
        agents = model.row, model.column
        states = list(map(state_of, agents, model.match.seated))
        model.step()
        row: list[float] = [replicate, played + 1]
        for agent, state in zip(agents, states, strict=True):
            row += [agent.action, *agent.latest_policy, *state]
        self.rows.append(row)
        if len(self.rows) == min(ROUNDS_PER_PIECE, self.tape.capacity):
            self.flush()

    def flush(self) -> None:
        if self.rows:
            table, self.rows = np.array(self.rows, float).T, []
            self.tape.write(Piece(table[0].astype(np.int64), table[1].astype(np.int64), table[2:]))


def state_of(agent: PlayerAgent, player: Player) -> Sequence[float]:
    """A copy of the state that ``ipdsim.specifications.states`` names."""
    match player:
        case Automaton():
            return [agent.state]
        case Learner():
            return list(agent.scores)
        case QLearner():
            return [_history_number(agent, agent.state), *agent.q[agent.state]]
        case Rule():
            return list(agent.state)
    return [_number(agent, name) for name in dict.fromkeys(agent.recorded)]


def keep_final(model: MatchModel, seat: int, final: Final, replicate: int) -> None:
    agent, player = (model.row, model.column)[seat], model.match.seated[seat]
    final.state[replicate] = state_of(agent, player)[: final.state.shape[1]]
    if final.settled is not None:
        final.settled[replicate] = agent.settled
    if final.greedy is not None:
        final.greedy[replicate] = greedy(agent.q.default_factory())  # in states that it never met
        for history, values in agent.q.items():
            final.greedy[replicate, _history_number(agent, history)] = greedy(values)


def _history_number(agent: PlayerAgent, history: History) -> int:
    number, others = 0, len(agent.payoffs[0])
    for own, other in history:
        number = (number * len(agent.payoffs) + own) * others + other + 1
    return number


def _number(agent: PlayerAgent, name: str) -> float:
    try:
        value = getattr(agent, name)
        return np.nan if value is None else float(value)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"{type(agent).__name__}.recorded names {name!r}, which must be an attribute that "
            f"holds a number or None from round 1 on ({error})."
        ) from None
