"""``ipdsim stochastic solve`` and ``ipdsim stochastic learn``."""

from typing import Annotated

from cyclopts import App, Parameter

from ipdsim import stochastic
from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import Engine, Seed, parameter
from ipdsim.games.histories import DISCOUNT, MEMORY
from ipdsim.specifications.stochastic import options

GameText = Annotated[
    str,
    Parameter(
        name="G",
        help="soccer, grid-1, grid-2, nosde, big-match, a TOML or JSON file of states, or a stage "
        "game to repeat.",
    ),
]
Players = Annotated[
    list[str] | None,
    Parameter(
        consume_multiple=True,
        help="One or two of minimax-q, nash-q, friend-q, q-learner and random, such as "
        "nash-q:selection=first,epsilon=0.5. The default is minimax-q if the game is zero-sum, "
        "and else nash-q.",
    ),
]
Discount = Annotated[float | None, parameter(DISCOUNT)]
Memory = Annotated[int | None, parameter(MEMORY)]

command = App(name="stochastic", help="Solve a stochastic game, or let Q-learners learn it.")


@command.command
def solve(
    game: GameText,
    /,
    *,
    discount: Discount = None,
    memory: Memory = None,
    selection: Annotated[str, parameter(options.SELECTION)] = options.DEFAULT_SELECTION,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Compute the values of a zero-sum game, or a verified equilibrium of any other."""
    loaded = stochastic.load(game, discount=discount, memory=memory)
    output.emit(stochastic.solve(loaded, selection=selection))


@command.command
def learn(
    game: GameText,
    /,
    *,
    players: Players = None,
    steps: Annotated[int, parameter(options.STEPS)] = options.DEFAULT_STEPS,
    discount: Discount = None,
    memory: Memory = None,
    restart: Annotated[float, parameter(options.RESTART)] = options.DEFAULT_RESTART,
    points: Annotated[int, parameter(options.POINTS)] = options.DEFAULT_POINTS,
    seed: Seed = None,
    engine: Engine = "auto",
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Train two players, and follow their distance from exact values and their exploitability."""
    loaded = stochastic.load(game, discount=discount, memory=memory)
    # Commas part a player's settings, so they can part players only where there are none.
    named = players and [
        n for text in players for n in ([text] if ":" in text else text.split(","))
    ]
    learning = stochastic.learn(
        loaded, named, steps=steps, restart=restart, points=points, seed=seed, engine=engine
    )
    output.emit(learning)
