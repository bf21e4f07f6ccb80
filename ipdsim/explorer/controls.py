"""What the page offers: its players, their sliders, and the value with which each control starts.

Settings are text, as typed, under the keys that the address has: ``T``, ``row``, ``row.alpha``.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ipdsim.core import options
from ipdsim.core.options import Choice, Count, Option, Real
from ipdsim.core.text import write_value
from ipdsim.players import Learner
from ipdsim.players.parse import BUILT_IN_RULES, Entry, catalogue
from ipdsim.players.rule import RULES
from ipdsim.players.strategies import RECIPES

Settings = Mapping[str, str]

COPY = "same as the row player"
SEATS = ("row", "column", "resident")
WIDEST = 1e6  # a range beyond this says nothing of the values that matter
REACH = 5  # of a slider on such a range: about the size of the usual payoffs
NOTCHES = 100  # at least, on a slider of real numbers

# Where the sliders of parameters without a default begin. Others begin in their middle.
STARTS = {
    "learner": {"alpha": 0.8, "beta": 1},
    "bush-mosteller": {"rate": 0.5, "aspiration": 1.5},
    "roth-erev": {"forgetting": 0.2, "experimentation": 0.2},
    "ewa": {"phi": 0.8, "delta": 0.5, "kappa": 0, "sensitivity": 1},
}
FURTHER_STARTS = {"memory-one": "cc=0.9,cd=0.1,dc=0.9,dd=0.1", "memory-n": "table=0.9;0.1;0.9;0.1"}


@dataclass(frozen=True)
class Slider:
    """A slider beside a field, which takes any value of the option. A blank ``start`` is unset."""

    option: Real | Count
    start: str
    low: float
    high: float

    @classmethod
    def of(cls, option: Real | Count, start: float | None, *, required: bool = False) -> "Slider":
        """Over the option's range, or over its part near 0 and ``start`` if it is vast."""
        low, high = option.low, option.high
        if high - low > WIDEST:
            nearest = min(max(0, low), high)
            reach = max(REACH, 2 * abs(nearest if start is None else start))
            low, high = max(low, nearest - reach), min(high, nearest + reach)
        if start is None and required:
            start = (low + high) // 2 if isinstance(option, Count) else (low + high) / 2
        return cls(option, "" if start is None else write_value(float(start)), low, high)

    def to_dict(self) -> dict[str, Any]:
        step = 10.0 ** math.floor(math.log10((self.high - self.low) / NOTCHES or 1))
        return {
            "name": self.option.name,
            "help": self.option.help,
            "low": self.low,
            "high": self.high,
            "step": 1 if isinstance(self.option, Count) else step,
            "optional": not self.start,
        }


@dataclass(frozen=True)
class Offer:
    """A player in a menu. With a ``hint``, it has a field for further parameters.

    ``words`` has a menu for each parameter that is one of a few words, with its start first.
    """

    name: str
    summary: str
    sliders: tuple[Slider, ...] = ()
    hint: str = ""
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def starts(self, seat: str) -> dict[str, str]:
        settings = {f"{seat}.{slider.option.name}": slider.start for slider in self.sliders}
        settings |= {f"{seat}.{name}": menu[0] for name, menu in self.words.items()}
        if self.hint:
            settings[further_key(seat)] = FURTHER_STARTS.get(self.name, "")
        return {seat: self.name} | settings


SLIDERS = {
    "noise": Slider(options.NOISE, "0", 0, 0.5),
    "side": Slider.of(Count("side", "Agents along an edge of the lattice.", 10, 64), 32),
    "allc": Slider.of(Real("allc", "Share of agents that always cooperate.", 0, 0.5), 0),
    "alld": Slider.of(Real("alld", "Share of agents that always defect.", 0, 0.5), 0),
}
MENUS = {
    "tab": ("match", "lattice"),
    "neighbours": ("4", "8"),
    "match.step": ("1", "10", "100", "1000", "10000"),
    "lattice.step": ("1", "10", "100"),
}
USUAL = {
    "tab": "match",
    "R": "1",
    "S": "-2",
    "T": "2",
    "P": "0",
    "seed": "1",
    "row": Learner.keyword,
    "column": COPY,
    "resident": Learner.keyword,
    **{key: slider.start for key, slider in SLIDERS.items()},
    "neighbours": "4",
    "match.step": "1000",
    "lattice.step": "1",
}


def further_key(seat: str) -> str:
    return f"{seat}-further"  # with a hyphen, so that no rule's parameter can take its place


def offers() -> dict[str, Offer]:
    """The learner, every rule and the named strategies. None of them reads a file."""
    return {entry.name: offer for entry in catalogue() if (offer := _offer(entry))}


def _offer(entry: Entry) -> Offer | None:
    name = entry.name
    if name in RECIPES:
        keys = ", ".join(f"{key}=..." for key in RECIPES[name].settings)
        return Offer(name, entry.summary, hint=keys and f"Takes {keys}")
    if name == Learner.keyword:
        ranges, hint = [options.ALPHA, options.BETA], "Such as memory=10, initial=2, foregone=0.5"
        return Offer(name, entry.summary, tuple(_slider(entry, each) for each in ranges), hint)
    if rule := (RULES | BUILT_IN_RULES).get(name):
        return _rule_offer(entry, rule.options)
    return None


def _rule_offer(entry: Entry, parameters: Mapping[str, Option]) -> Offer | None:
    """Free text stays at its default, as a rule might take it for a file's name or a formula."""
    sliders, words = [], {}
    for name, option in parameters.items():
        if isinstance(option, Real | Count):
            sliders.append(_slider(entry, option))
        elif isinstance(option, Choice):
            start = str(entry.defaults.get(name, option.choices[0]))
            words[name] = tuple(dict.fromkeys([start, *option.choices]))
        elif name in entry.required:
            return None
    return Offer(entry.name, entry.summary, tuple(sliders), words=words)


def _slider(entry: Entry, option: Real | Count) -> Slider:
    start = (STARTS.get(entry.name, {}) | entry.defaults).get(option.name)
    return Slider.of(option, start, required=option.name in entry.required)


def word_menus(settings: Settings) -> dict[str, tuple[str, ...]]:
    """The menus of the seated players' parameters, by their keys."""
    offered = offers()
    return {
        f"{seat}.{name}": menu
        for seat in SEATS
        if (offer := offered.get(settings.get(seat, "")))
        for name, menu in offer.words.items()
    }


def completed(given: Settings) -> dict[str, str]:
    """Every setting of the players that are given, with its start where it is not given itself."""
    settings, offered = dict(USUAL), offers()
    for seat in SEATS:
        if offer := offered.get(given.get(seat, USUAL[seat])):
            settings |= offer.starts(seat)
    return settings | dict(given)
