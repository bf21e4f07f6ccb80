"""A repeated game as a stochastic game, with its states numbered as a Q-learner's histories."""

from itertools import product

import numpy as np
from scipy.sparse import coo_array

from ipdsim.core.errors import UnsolvableError
from ipdsim.games.game import Game
from ipdsim.games.histories import MEMORY, count_histories
from ipdsim.games.parse import parse_game
from ipdsim.games.stochastic.game import MAX_CELLS, StochasticGame


def repeated(stage: Game | str, memory: int, discount: float) -> StochasticGame:
    """A state is named by its outcomes, the oldest first, and the empty history is ``start``."""
    game, memory = parse_game(stage), MEMORY(memory)
    outcomes = len(game.outcomes)
    short, size = count_histories(outcomes, memory - 1), count_histories(outcomes, memory)
    if size * outcomes > MAX_CELLS:
        raise UnsolvableError(
            f"memory {memory} gives {size:,} states of {outcomes} outcomes, and the limit is "
            f"{MAX_CELLS:,} in all. Shorten the memory."
        )
    cells = np.arange(size * outcomes)
    full = short + (cells - short * outcomes) % (size - short)
    following = np.where(cells < short * outcomes, cells + 1, full)
    histories = (h for length in range(memory + 1) for h in product(game.outcomes, repeat=length))
    return StochasticGame(
        *np.broadcast_to(game.payoffs[:, None], (2, size, *game.shape)),
        transitions=coo_array((np.ones(len(cells)), (cells, following)), shape=(len(cells), size)),
        discount=discount,
        states=[",".join(history) or "start" for history in histories],
        actions=game.actions,
        name=f"{game} repeated with memory {memory}",
    )
