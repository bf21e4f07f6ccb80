"""Where random mutants come from: a player whose parameters are ranges or lists."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError, UnsolvableError, unknown
from ipdsim.core.options import PAYOFF, Real
from ipdsim.core.text import read_settings, split_name, write_value
from ipdsim.players import Player, parse_player
from ipdsim.players.parse import catalogue
from ipdsim.repeated.tournament import MAX_PLAYERS
from ipdsim.specifications.evolution_options import STEPS

MEMORY_ONE = "memory-one"
CHANCES = "cc", "cd", "dc", "dd"
# How each of these names draws the chances that are not given.
FAMILIES = {MEMORY_ONE: "0..1", f"arcsine-{MEMORY_ONE}": "0..1", f"pure-{MEMORY_ONE}": "0|1"}
DEFAULT_KINDS = 25  # on the default grid: 325 matches to solve
MOST_VALUES = 20  # of one range, on the default grid


class Values(NamedTuple):
    """A parameter's possible values: these, or if ``ranged`` all between these two."""

    values: tuple[Any, ...]
    ranged: bool = False

    @property
    def varies(self) -> bool:
        return len(self.values) > 1

    def __str__(self) -> str:
        return (".." if self.ranged else "|").join(map(write_value, self.values))


@dataclass(frozen=True)
class Mutants:
    """``steps`` is set if the mutants were given as a number."""

    name: str
    parameters: dict[str, Values]
    steps: int | None = None

    @classmethod
    def read(cls, given: Any) -> "Mutants":
        """From ``name:key=low..high,key=a|b,key=value``, or from a number of mutants."""
        text = MEMORY_ONE if given is True else str(given).strip()
        if text[:1].isdigit() or text[:1] == "-":
            count = replace(STEPS, name="mutants")(text)
            return cls(MEMORY_ONE, cls.read(MEMORY_ONE).parameters, count)
        name, settings = split_name(text)
        entries = {entry.name: entry for entry in catalogue()}
        if name not in FAMILIES and name not in entries:
            raise unknown("mutants", name, dict.fromkeys([*FAMILIES, *entries]))
        entry = entries[MEMORY_ONE if name in FAMILIES else name]
        defaults = dict.fromkeys(CHANCES, FAMILIES[name]) if name in FAMILIES else {}
        required = [key for key in entry.required if key not in defaults]
        written = read_settings(settings, name, [*entry.required, *entry.defaults], required)
        parameters = {key: _values(key, value) for key, value in (defaults | written).items()}
        mutants = cls(name, parameters)
        if not mutants.traits:
            raise InputError(
                f"mutants {text} are all alike. Give a parameter a range, as in "
                "learner:alpha=0..0.9,beta=1, or a list, as in alpha=0.2|0.8."
            )
        first = {key: own.values[0] for key, own in parameters.items()}
        for key, own in parameters.items():  # the player's own rules check every value
            for value in own.values:
                mutants.player(first | {key: value})
        return mutants

    @property
    def traits(self) -> list[str]:
        """The parameters that vary."""
        return [key for key, own in self.parameters.items() if own.varies]

    @property
    def open_with_c(self) -> bool:
        """Whether they are memory-one, and left with its default opening."""
        return self.name in FAMILIES and "opening" not in self.parameters

    @property
    def least_cooperative(self) -> Player:
        """Of memory-one mutants. It is ``alld`` if their chances can all be 0."""
        least = self.player({key: min(own.values) for key, own in self.parameters.items()})
        return least if any(least.parameters[key] for key in CHANCES) else parse_player("alld")

    @property
    def is_arcsine(self) -> bool:
        return self.name.startswith("arcsine") and self.name in FAMILIES

    def is_continuous(self, grid: int | None) -> bool:
        """Whether mutants are drawn from the ranges themselves, and not from a list of kinds."""
        ranged = any(own.ranged for own in self.parameters.values())
        return self.name in FAMILIES and ranged and grid is None

    def player(self, values: dict[str, Any]) -> Player:
        settings = ",".join(f"{key}={write_value(value)}" for key, value in values.items())
        return parse_player(f"{MEMORY_ONE if self.name in FAMILIES else self.name}:{settings}")

    def on_grid(self, grid: int | None) -> "Mutants":
        """With each range cut into equally likely parts, and replaced by their midpoints."""
        ranged = [key for key, own in self.parameters.items() if own.ranged]
        if grid is not None and not ranged:
            raise InputError(f"grid {grid} needs mutants with a range, such as alpha=0..1.")
        parts = grid or int(
            np.clip(round(DEFAULT_KINDS ** (1 / max(len(ranged), 1))), 2, MOST_VALUES)
        )
        shares = (np.arange(parts) + 0.5) / parts
        shares = np.sin(shares * np.pi / 2) ** 2 if self.is_arcsine else shares
        parameters = dict(self.parameters)
        for key in ranged:
            low, high = parameters[key].values
            parameters[key] = self._cut(key, low, high, shares)
        count = math.prod(len(own.values) for own in parameters.values())
        if count > MAX_PLAYERS:
            raise UnsolvableError(
                f"these mutants are of {count:,} kinds, and the limit is {MAX_PLAYERS:,}. "
                "Use a smaller grid, or shorter lists."
            )
        return Mutants(self.name, parameters)

    def _cut(self, key: str, low: float, high: float, shares: Floats) -> Values:
        first = {name: own.values[0] for name, own in self.parameters.items()}
        if isinstance(self.player(first).parameters[key], int):  # such as a memory
            whole = np.floor(low + shares * (high + 1 - low))
            every = high - low < len(shares)
            return Values(tuple(range(int(low), int(high) + 1)) if every else tuple(whole.tolist()))
        values = low + shares * (high - low)
        decimals = 4 - math.floor(math.log10(np.diff(values).min()))  # keeps the names short
        return Values(tuple(round(value, decimals) for value in values.tolist()))

    def kinds(self, opening_counts: bool) -> tuple[dict[str, Player], dict[str, Floats]]:
        """Of mutants with no range: the players by name, and each one's value of each trait."""
        lists = [own.values for own in self.parameters.values()]
        chosen = [dict(zip(self.parameters, one, strict=True)) for one in product(*lists)]
        players = {self._label(values, opening_counts): self.player(values) for values in chosen}
        return players, {key: np.array([one[key] for one in chosen], float) for key in self.traits}

    def _label(self, values: dict[str, Any], opening_counts: bool) -> str:
        if self.name in FAMILIES and self.traits == list(CHANCES):
            chances = [values[key] for key in CHANCES]
            if set(chances) <= {0, 1}:
                opening = self.player(values).parameters["opening"] if opening_counts else None
                return corner_name(chances, opening)
        return ",".join(f"{key}={write_value(values[key])}" for key in self.traits)

    def __str__(self) -> str:
        default = FAMILIES.get(self.name)
        given = [
            f"{key}={own}"
            for key, own in self.parameters.items()
            if key not in CHANCES or str(own) != default
        ]
        return f"{self.name}:{','.join(given)}" if given else self.name


NAMED_CORNERS = {"DDDD": "alld", "CDDD": "grim", "CDDC": "pavlov", "CDCD": "tft", "CCCC": "allc"}


def corner_name(chances: Any, opening: float | None = None) -> str:
    """A pure memory-one strategy, by its moves after CC, CD, DC and DD.

    The named ones open as they move after CC. With another ``opening`` it is none of them.
    """
    moves = "".join("C" if chance else "D" for chance in chances)
    named = moves in NAMED_CORNERS and opening in (None, chances[0])
    return f"{moves} ({NAMED_CORNERS[moves]})" if named else moves


def _values(key: str, text: str) -> Values:
    number = Real(key, "", PAYOFF.low, PAYOFF.high)
    if ".." in text:
        if "..." in text:
            raise InputError(f"{key} must be a range low..high with two dots, got {text!r}.")
        low, high = map(number, text.split("..", 1))
        if low >= high:
            raise InputError(f"a range must rise, got {key}={text}. Write {key}=low..high.")
        return Values((low, high), ranged=True)
    if "|" not in text:
        return Values((text,))
    values = tuple(map(number, text.split("|")))
    if len(set(values)) < len(values):
        raise InputError(f"a list must not repeat a value, got {key}={text}.")
    return Values(values)
