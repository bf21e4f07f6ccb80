"""Where random mutants come from: a player whose parameters are ranges or lists."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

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
MOST_LISTED = 25  # whole numbers of a range, which are then kinds with an exact long run
PARTS = 20, 10, 5, 4, 2  # of each range, for the shares of the time, by the number of traits


@dataclass(frozen=True)
class Values:
    """A parameter's possible values: these, or if ``ranged`` all between these two.

    Those of a ``whole`` range, such as that of a memory, are whole numbers.
    """

    values: tuple[Any, ...]
    ranged: bool = False
    whole: bool = False

    @property
    def varies(self) -> bool:
        return len(self.values) > 1

    @property
    def count(self) -> float:
        if not self.ranged:
            return len(self.values)
        return int(self.values[1] - self.values[0]) + 1 if self.whole else math.inf

    def at(self, shares: Floats) -> Floats:
        """The values that uniform draws, from 0 and below 1, stand for."""
        if not self.ranged:
            return np.sort(np.array(self.values, float)).take((shares * self.count).astype(int))
        low, high = self.values
        return np.asarray(
            low + (np.floor(shares * self.count) if self.whole else shares * (high - low))
        )

    def parts(self, most: int) -> list["Values"]:
        """In rising order: each value of a list, or up to ``most`` equal parts of a range."""
        if not self.ranged:
            return [Values((value,)) for value in sorted(self.values)]
        count, high = int(min(most, self.count)), self.values[1]
        lows = self._short(self.at(np.arange(count) / count))
        highs = [*(low - self.whole for low in lows[1:]), high]
        pairs = zip(lows, highs, strict=True)
        return [Values((a, b), True, self.whole) if a < b else Values((a,)) for a, b in pairs]

    def on_grid(self, shares: Floats | None) -> "Values":
        """The values at these shares of a range, or all of its whole numbers."""
        if not self.ranged:
            return self
        if shares is None or self.count <= len(shares):
            return Values(tuple(range(int(self.values[0]), int(self.values[1]) + 1)))
        return Values(tuple(self._short(self.at(shares))))

    @staticmethod
    def _short(values: Floats) -> list[float]:
        """Rounded, which keeps names short."""
        decimals = max(4 - math.floor(math.log10(np.diff(values).min())), 0)
        return [round(value, decimals) for value in values.tolist()]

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
        found = mutants.example.parameters
        for key, own in parameters.items():
            parameters[key] = replace(own, whole=own.ranged and isinstance(found[key], int))
        return cls(name, parameters)

    @property
    def traits(self) -> list[str]:
        """The parameters that vary."""
        return [key for key, own in self.parameters.items() if own.varies]

    @property
    def open_with_c(self) -> bool:
        """Whether they are memory-one, and left with its default opening."""
        return self.is_memory_one and "opening" not in self.parameters

    @property
    def is_memory_one(self) -> bool:
        return self.name in FAMILIES

    @property
    def example(self) -> Player:
        return self.player({key: own.values[0] for key, own in self.parameters.items()})

    @property
    def first_resident(self) -> Player:
        """The middle of the ranges or, among memory-one mutants, the least cooperative.

        That is ``alld`` if their chances can all be 0.
        """
        if not self.is_memory_one:
            middle = [float(own.at(np.array([0.5]))[0]) for own in self.drawn.values()]
            return self.with_traits([float(f"{value:.15g}") for value in middle])
        least = self.player({key: min(own.values) for key, own in self.parameters.items()})
        return least if any(least.parameters[key] for key in CHANCES) else parse_player("alld")

    @property
    def drawn(self) -> dict[str, Values]:
        """The parameters that a chain follows: the traits, or all five of a memory-one strategy."""
        traits = {key: self.parameters[key] for key in self.traits}
        if not self.is_memory_one:
            return traits
        fixed = self.example.parameters
        return {key: traits.get(key, Values((fixed[key],))) for key in (*CHANCES, "opening")}

    @property
    def parts(self) -> dict[str, list[Values]]:
        """Of each trait. Chains among ranges tally their time by these, but for memory-one."""
        most = PARTS[len(self.traits) - 1]
        return {key: self.parameters[key].parts(most) for key in self.traits}

    @property
    def cuts(self) -> list[list[float]]:
        """For each parameter that is ``drawn``, the greatest value of every part but the last."""
        if self.is_memory_one:
            return [[0.5]] * len(CHANCES)
        return [[part.values[-1] for part in parts[:-1]] for parts in self.parts.values()]

    @property
    def part_names(self) -> tuple[str, ...]:
        """In the order of the tally. Memory-one mutants go by the nearest pure strategy."""
        if self.is_memory_one:
            return tuple(map(corner_name, product((0, 1), repeat=len(CHANCES))))
        named = [[f"{key}={part}" for part in parts] for key, parts in self.parts.items()]
        return tuple(map(",".join, product(*named)))

    @property
    def is_arcsine(self) -> bool:
        return self.name.startswith("arcsine") and self.is_memory_one

    def is_continuous(self, grid: int | None) -> bool:
        """Whether mutants are drawn from the ranges themselves, and not from a list of kinds."""
        ranges = [own.count for own in self.parameters.values() if own.ranged]
        return grid is None and math.prod(ranges) > MOST_LISTED

    def with_traits(self, values: Sequence[float]) -> Player:
        """The mutant whose traits have the first of these values."""
        fixed = {key: own.values[0] for key, own in self.parameters.items()}
        return self.player(fixed | dict(zip(self.traits, values, strict=False)))

    def traits_of(self, player: Player) -> list[float] | None:
        """Its values of the traits, if it is one of the mutants."""
        values = []
        for key in self.traits:
            own, value = self.parameters[key], player.parameters.get(key)
            if not isinstance(value, int | float) or not (
                own.values[0] <= value <= own.values[1] if own.ranged else value in own.values
            ):
                return None
            values.append(float(value))
        return values if self.with_traits(values) == player else None

    def player(self, values: dict[str, Any]) -> Player:
        settings = ",".join(f"{key}={write_value(value)}" for key, value in values.items())
        return parse_player(f"{MEMORY_ONE if self.is_memory_one else self.name}:{settings}")

    def on_grid(self, grid: int | None) -> "Mutants":
        """With each range cut into equally likely parts, and replaced by their midpoints."""
        ranged = [key for key, own in self.parameters.items() if own.ranged]
        if grid is not None and not ranged:
            raise InputError(f"grid {grid} needs mutants with a range, such as alpha=0..1.")
        shares = None if grid is None else (np.arange(grid) + 0.5) / grid
        if shares is not None and self.is_arcsine:
            shares = np.sin(shares * np.pi / 2) ** 2
        parameters = {key: own.on_grid(shares) for key, own in self.parameters.items()}
        count = math.prod(len(own.values) for own in parameters.values())
        if count > MAX_PLAYERS:
            raise UnsolvableError(
                f"these mutants are of {count:,} kinds, and the limit is {MAX_PLAYERS:,}. "
                "Use a smaller grid, or shorter lists."
            )
        return Mutants(self.name, parameters)

    def kinds(self, opening_counts: bool) -> tuple[dict[str, Player], dict[str, Floats]]:
        """Of mutants with no range: the players by name, and each one's value of each trait."""
        lists = [own.values for own in self.parameters.values()]
        chosen = [dict(zip(self.parameters, one, strict=True)) for one in product(*lists)]
        players = {self._label(values, opening_counts): self.player(values) for values in chosen}
        return players, {key: np.array([one[key] for one in chosen], float) for key in self.traits}

    def _label(self, values: dict[str, Any], opening_counts: bool) -> str:
        if self.is_memory_one and self.traits == list(CHANCES):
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


def values_at(parameters: Sequence[Values], shares: Floats) -> Floats:
    """[mutant, parameter], from the same as shares of the ranges."""
    pairs = zip(parameters, shares.T, strict=True)
    return np.column_stack([own.at(column) for own, column in pairs])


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
        ends = text.split("..")
        if "..." in text or "|" in text or len(ends) > 2 or not all(ends):
            raise InputError(f"{key} must be one range low..high with two dots, got {text!r}.")
        low, high = map(number, ends)
        if math.isclose(low, high, rel_tol=1e-13):  # too few floats lie between to tell them apart
            return Values((ends[0],))
        if low > high:
            raise InputError(f"a range must rise, got {key}={text}. Write {key}=low..high.")
        return Values((low, high), ranged=True)
    if "|" not in text:
        return Values((text,))
    values = tuple(map(number, text.split("|")))
    if len(set(values)) < len(values):
        raise InputError(f"a list must not repeat a value, got {key}={text}.")
    return Values(values)
