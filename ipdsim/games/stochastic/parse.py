"""A stochastic game from a name, a file, or a stage game to repeat."""

import os
from collections.abc import Mapping
from pathlib import Path

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.files import MEGABYTE, PathLike, locate, naming, read_data
from ipdsim.games.game import Game
from ipdsim.games.histories import DEFAULT_DISCOUNT, DEFAULT_MEMORY, DISCOUNT
from ipdsim.games.named import full_name
from ipdsim.games.parse import parse_game
from ipdsim.games.stochastic.files import from_data
from ipdsim.games.stochastic.game import StochasticGame
from ipdsim.games.stochastic.named import NAMED

StochasticGameLike = StochasticGame | Game | PathLike

MAX_BYTES = 50 * MEGABYTE


def load(
    game: StochasticGameLike, *, discount: float | None = None, memory: int | None = None
) -> StochasticGame:
    """A built-in game by name, a TOML or JSON file with states, or any stage game, repeated.

    Parameters
    ----------
    game : str, path, Game or StochasticGame
        The built-in names are soccer, grid-1, grid-2, nosde and big-match.
    discount : float, optional
        Replaces the game's own: at least 0 and below 1. A repeated game has 0.95 unless given.
    memory : int, optional
        For a repeated game, the latest outcomes that make up the state. The default is 1.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> stochastic.load("big-match").states
    ('play', 'lost', 'won')
    """
    discount = None if discount is None else DISCOUNT(discount)
    found = game if isinstance(game, StochasticGame | Game) else _find(game, discount)
    if isinstance(found, Game):
        return StochasticGame.repeated(
            found,
            memory=DEFAULT_MEMORY if memory is None else memory,
            discount=DEFAULT_DISCOUNT if discount is None else discount,
        )
    if memory is not None:
        raise InputError(f"memory {memory} belongs to a repeated game, and {found} has its states.")
    return found if discount is None else found.with_discount(discount)


def _find(source: PathLike, discount: float | None) -> StochasticGame | Game:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"game must be a StochasticGame, a Game, a name or a path, got {source!r}."
        )
    text = os.fspath(source)
    if (name := text.strip().lower()) in NAMED:
        return NAMED[name]()
    if Path(name).suffix in (".toml", ".json"):
        data = read_data(text, MAX_BYTES)
        if isinstance(data, Mapping) and {"states", "discount"} & set(map(str.lower, data)):
            with naming(text):
                return from_data(data, Path(text).stem, discount)
    if set(name) & set(".=:") or full_name(name) or os.path.exists(locate(text)):
        return parse_game(text)
    raise InputError(
        f"{unknown('stochastic game', text, NAMED)} Or give a file, or a stage game to repeat."
    )
