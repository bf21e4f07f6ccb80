"""``stochastic.solve`` and ``stochastic.learn``, as a group of commands."""

from typing import Any

import ipdsim
from ipdsim.core.options import ENGINE, SEED, Option
from ipdsim.core.results import Result
from ipdsim.games.histories import DEFAULT_DISCOUNT, DEFAULT_MEMORY, DISCOUNT, MEMORY
from ipdsim.specifications.stochastic.options import POINTS, RESTART, SELECTION, STEPS
from ipdsim.verbs.verb import Argument, Verb, noting

GAME = Argument(
    "G",
    "soccer, grid-1, grid-2, nosde, big-match, a TOML or JSON file of states, or a stage game to "
    "repeat.",
)
PLAYERS = Option(
    "players",
    "One or two of minimax-q, nash-q, friend-q, q-learner and random, such as "
    "nash-q:selection=first,epsilon=0.5. The default is minimax-q if the game is zero-sum, and "
    "else nash-q.",
    many=True,
)
LOADING = (
    noting(DISCOUNT, f"The default is the game's own, or {DEFAULT_DISCOUNT} for a stage game."),
    noting(MEMORY, f"For a stage game only. The default is {DEFAULT_MEMORY}."),
)


def _solve(game: str, *, selection: str, **loading: Any) -> Result:
    return ipdsim.stochastic.solve(ipdsim.stochastic.load(game, **loading), selection=selection)


def _learn(game: str, *, players: Any, discount: Any, memory: Any, **keywords: Any) -> Result:
    loaded = ipdsim.stochastic.load(game, discount=discount, memory=memory)
    # Commas part a player's settings, so they can part players only where there are none.
    named = players and [
        name for text in players for name in ([text] if ":" in text else text.split(","))
    ]
    return ipdsim.stochastic.learn(loaded, named, **keywords)


VERB = {
    "solve": Verb(
        _solve,
        [GAME],
        (*LOADING, SELECTION),
        help="Compute the values of a zero-sum game, or a verified equilibrium of any other.",
    ),
    "learn": Verb(
        _learn,
        [GAME],
        (PLAYERS, STEPS, *LOADING, RESTART, POINTS, SEED, ENGINE),
        help="Train two players, and follow their distance from exact values and their "
        "exploitability.",
    ),
}
