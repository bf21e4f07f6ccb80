"""A strategy of the Axelrod library, as an opponent. The library is imported only when used."""

import importlib
import math
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.core.fingerprint import fingerprint
from ipdsim.core.frozen import settle
from ipdsim.core.text import write_settings
from ipdsim.games import Game
from ipdsim.players.custom import Custom, Seatable
from ipdsim.players.dilemma import Dilemma
from ipdsim.players.player import Player


@dataclass(frozen=True, init=False, eq=False)
class Axelrod(Player):
    """``Axelrod("Gradual")``, or ``Axelrod(axelrod.GTFT(p=0.2))`` for one with parameters.

    It plays through the Mesa engine. Each replicate has a fresh copy with a seed of its own, which
    is told the payoffs and the noise but not the length of the match.

    ``name`` is the library's, from which seeds derive. It may round or omit parameters, so players
    are told apart by their ``recipe``.

    Parameters
    ----------
    name : str, or a player or class of the Axelrod library
        The strategy. The library must be installed, which the extra ``axelrod`` does.

    Examples
    --------
    >>> from ipdsim import Axelrod, Match, simulate
    >>> match = Match(Axelrod("Grudger"), "alld")
    >>> simulate(match, rounds=10, replicates=1).frequencies["DD"]
    0.9
    """

    keyword = "axelrod"

    name: str
    prototype: Any = field(compare=False, repr=False)

    def __init__(self, name: Any) -> None:
        axelrod = library()
        if isinstance(name, axelrod.Player):
            settle(self, name=repr(name), prototype=name.clone())
        else:
            strategy = name if is_axelrod(name) else _strategy(str(name))
            settle(self, name=strategy.__name__, prototype=strategy())
        if not axelrod.Classifiers.obey_axelrod(self.prototype):
            raise InputError(f"{self} reads or alters its opponent's code, so it cannot play here.")

    @classmethod
    def from_text(cls, settings: str) -> Self:
        """From ``name=Gradual``, or just ``Gradual``.

        Parameters
        ----------
        settings : str
            What follows ``axelrod:`` in the player's text form.

        Examples
        --------
        >>> from ipdsim import Axelrod
        >>> Axelrod.from_text("name=Gradual").name
        'Gradual'
        """
        return cls(re.sub(r"(?i)^\s*name\s*=", "", settings))

    @property
    def parameters(self) -> dict[str, Any]:
        return {"name": self.name}

    @property
    def recipe(self) -> tuple[type, dict[str, Any]]:
        """The class and the keywords from which each copy is made."""
        return type(self.prototype), dict(self.prototype.init_kwargs)

    @property
    def is_standard(self) -> bool:
        """Whether it is one of the library's own strategies, with its default parameters."""
        return type(self.prototype) in library().all_strategies and not self._changed

    @cached_property
    def _changed(self) -> dict[str, str]:
        """A digest of each keyword that is not at its default."""
        defaults = self.prototype.init_params()
        return {
            key: digest
            for key, value in self.recipe[1].items()
            if (digest := fingerprint([value])) != fingerprint([defaults.get(key)])
        }

    def with_parameters(self, **changes: Any) -> Self:
        if changes.keys() - {"name"}:
            raise InputError(f"axelrod has the one parameter name, got {', '.join(changes)}.")
        return type(self)(**changes) if changes else self

    def seated(self, game: Game, seat: int) -> Custom:
        if game.shape != (2, 2):
            raise InputError("{} needs a 2x2 game, got {}x{}.".format(self, *game.shape))
        views = (Dilemma(game, side, self.name).payoffs[0] for side in (0, 1))
        uses = library().Classifiers["makes_use_of"](self.prototype) or ()
        if next(views) != next(views) and "game" in uses:
            raise InputError(f"{self} reads the payoffs as R, S, T and P: use a symmetric game.")
        try:
            self.fresh(game, seat)
        except (ValueError, ArithmeticError):
            raise InputError(f"{self} does not accept the payoffs of {game}.") from None
        return _Seated(Seatable, strategy=self)

    def fresh(self, game: Game, seat: int, noise: float = 0) -> Any:
        """A copy of the library's player, ready for a match of unknown length."""
        r, s, t, p = Dilemma(game, seat, self.name).payoffs[0]
        player, payoffs = self.prototype.clone(), library().Game(r=r, s=s, t=t, p=p)
        with np.errstate(all="ignore"):  # its zero-determinant players divide by 0 in their checks
            player.set_match_attributes(length=math.inf, game=payoffs, noise=noise)
        return player

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Axelrod)
            and (self.name, self.recipe[0]) == (other.name, other.recipe[0])
            and self._changed == other._changed
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        given, shown = self.recipe[1], re.split(r"[:,] ", self.name)
        hidden = {
            key: _written(given[key])
            for key in self._changed
            if _written(given[key]) not in shown
            and not (isinstance(given[key], Collection) and str(given[key]) in self.name)
        }
        return f"axelrod:{self.name}" + (f" ({write_settings(hidden)})" if hidden else "")


class _Seated(Custom):
    """A Mesa agent that takes the library's moves, under the name that the user gave."""

    family = "axelrod"

    def __str__(self) -> str:
        return str(self.parameters["strategy"])


def library() -> Any:
    try:
        return importlib.import_module("axelrod")
    except ImportError:
        raise InputError(
            "the Axelrod library is not installed. In the clone, run pip install '.[axelrod]'"
        ) from None


def is_axelrod(player: object) -> bool:
    """Whether this is a player of that library, or a class of them. It imports nothing."""
    base = getattr(sys.modules.get("axelrod"), "Player", ())
    return issubclass(player if isinstance(player, type) else type(player), base)


@cache
def _strategy(name: str) -> Any:
    """By the name of its class, or the name that it prints, whatever the case and spacing."""
    strategies = library().all_strategies
    known = {_key(strategy.name): strategy for strategy in strategies}
    known |= {_key(strategy.__name__): strategy for strategy in strategies}
    if _key(name) not in known:
        close = get_close_matches(_key(name), known, n=1)
        nearest = f" Did you mean {known[close[0]].__name__!r}?" if close else ""
        raise InputError(
            f"unknown Axelrod strategy {name.strip()!r}.{nearest} "
            "Name one of axelrod.all_strategies, as in axelrod:Gradual"
        )
    return known[_key(name)]


def _written(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ";".join(map(_written, value))
    return str(getattr(value, "name" if is_axelrod(value) else "__name__", value))


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()
