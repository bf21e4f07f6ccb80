"""What is to be fitted: players, some of whose parameters are left free."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import partial
from typing import Any

from ipdsim.core import options
from ipdsim.core.errors import InputError, unknown
from ipdsim.core.options import Real
from ipdsim.core.text import read_settings, split_name
from ipdsim.fitting.ranges import Range
from ipdsim.players import Automaton, Learner, Player, Rule, parse_player
from ipdsim.players.parse import BUILT_IN_RULES, READERS
from ipdsim.players.rule import RULES
from ipdsim.players.rules.bush_mosteller import BushMosteller
from ipdsim.players.strategies import RECIPES, Strategy
from ipdsim.players.table import StateTable

FIT, VARIES = "fit", "varies"
TREMBLE = Real("tremble", "Chance that a choice is replaced by another action.", 0, 1)
LEARNER = options.ALPHA, options.BETA, options.MEMORY, options.INITIAL, options.FOREGONE
# The power of the payoffs' unit in the parameters of the built-in players.
POWERS = {"beta": -1, "sensitivity": -1, "initial": 1, "aspiration": 1, "strength": 1}


class Mixture:
    """A model in which each subject is one of these members throughout.

    In text that is ``alld+tft``. This class also takes members that have no text form.

    Parameters
    ----------
    *members
        Players, their text, or classes of rules.

    Examples
    --------
    >>> import ipdsim
    >>> flip = ipdsim.StateTable({"a": {"play": "C", "next": "b"}, "b": {"play": "D", "next": "a"}})
    >>> len(ipdsim.Mixture("alld+tft", flip).members)
    3
    """

    def __init__(self, *members: Any) -> None:
        self.members: list[Any] = []
        for member in members:
            if isinstance(member, str):
                self.members += re.split(r"\+(?![\d.])", member)
            else:
                self.members += member.members if isinstance(member, Mixture) else [member]


@dataclass(frozen=True, eq=False)
class Member:
    """``build(**settings)`` is a player, once the ``free`` ones are filled in.

    A free entry of a list is named by its place, as in ``table_3``. The parameter that ``varies``
    differs between subjects. The one that is ``among_payoffs`` is sought within their range.
    """

    name: str
    build: Callable[..., Player]
    learns: bool
    settings: dict[str, Any] = field(default_factory=dict)
    free: tuple[Range, ...] = ()
    varies: int | None = None
    tremble: str | None = None
    among_payoffs: int | None = None

    def player(self, values: Sequence[float]) -> Player:
        given, remaining = dict(self.settings), iter(values)
        for key, value in given.items():
            if isinstance(value, list):
                given[key] = tuple(next(remaining) if item == FIT else item for item in value)
            elif value == FIT:
                given[key] = next(remaining)
        return self.build(**given)

    def generic(self, turn: float = 0.0) -> list[float]:
        """Values within the ranges, at which no two parameters are alike by accident."""
        shares = (0.2 + 0.6 * ((0.618034 * place + turn) % 1) for place in range(1, 10**6))
        values = []
        for item, share in zip(self.free, shares, strict=False):
            width = min(item.high - item.low, 1)
            values.append(min(max(1, item.low), item.high - width) + share * width)
        return values


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    members: tuple[Member, ...]

    @property
    def learns(self) -> bool:
        return any(member.learns for member in self.members)


def parse_model(given: Any) -> Model:
    members = [_member(item) for item in Mixture(given).members]
    if not members:
        raise InputError("a mixture needs members, as in alld+tft.")
    name = "+".join(member.name for member in members)
    seen = Counter[str]()
    for place, member in enumerate(members):
        seen[member.name] += 1
        if seen[member.name] > 1:
            if not member.free:
                raise InputError(f"{name} has {member.name} twice. Take one out.")
            members[place] = replace(member, name=f"{member.name}#{seen[member.name]}")
    if len({member.tremble for member in members} - {None}) > 1:
        raise InputError(f"the members of {name} share one tremble. Give it once.")
    return Model(name, tuple(members))


def _member(given: Any) -> Member:
    if isinstance(given, type) and issubclass(given, Rule | Learner):
        return _of_class(given.keyword, given, "")
    if isinstance(given, str):
        name, settings = split_name(given)
        if name in RECIPES:
            return _of_strategy(given.strip(), name, settings)
        classes = RULES | BUILT_IN_RULES | {Learner.keyword: Learner}
        if name in classes:
            return _of_class(given.strip(), classes[name], settings)
        if name not in READERS:
            error = unknown("model", name, [*classes, *RECIPES])
            raise InputError(f"{error} For a rule of your own, add --rules FILE.")
    player = given if isinstance(given, str) else parse_player(given)
    if not isinstance(player, Learner | Rule | Strategy | Automaton | StateTable):
        raise InputError(
            f"{player} cannot be fitted. Models are learners, rules, strategies and automata: "
            "write it as a subclass of ipdsim.Rule."
        )
    return Member(str(player), lambda: player, isinstance(player, Learner | Rule))


def _of_class(text: str, kind: Any, settings: str) -> Member:
    known = {option.name: option for option in LEARNER} if kind is Learner else kind.options
    required = [item.name for item in fields(kind) if item.default is MISSING]
    powers = POWERS if kind.__module__.startswith("ipdsim.") else {}
    member = _with_settings(Member(text, kind, True), settings, known, required, powers)
    ranged = re.findall(r"(\w+) *=[^,]*\.\.", settings.lower())
    for place, item in enumerate(member.free if kind is BushMosteller else ()):
        if item.name == "aspiration" and "aspiration" not in ranged and member.varies != place:
            return replace(member, among_payoffs=place)
    return member


def _range(name: str, entry: str, option: Real, power: int | None) -> Range:
    if ".." not in entry:
        return Range(name, option.low, option.high, power)
    low, high = (
        whole if end.strip().lower() in ("", "inf", "-inf") else option(end)
        for end, whole in zip(entry.split("..", 1), (option.low, option.high), strict=True)
    )
    if not low < high:
        raise InputError(f"the range of {name} must rise, as in 0..1, got {entry!r}.")
    return Range(name, low, high, power)


def _of_strategy(text: str, name: str, settings: str) -> Member:
    recipe = RECIPES[name].settings
    chance = partial(Real, help="", low=0, high=1)
    known = {k: s.read if isinstance(s.read, Real) else chance(k) for k, s in recipe.items()}
    required = [key for key, setting in recipe.items() if setting.default is MISSING]
    member = Member(text, partial(Strategy, name), False)
    member = _with_settings(member, settings, known, required, {})
    if member.settings.get("table") == FIT:
        raise InputError(
            f"{name} needs an entry for each history, such as table={';'.join([FIT] * 16)} for "
            "two rounds."
        )
    return member


def _with_settings(
    member: Member, text: str, known: Mapping[str, Any], required: list[str], powers: dict[str, int]
) -> Member:
    given = read_settings(text, split_name(member.name)[0], [*known, TREMBLE.name])
    tremble = None if TREMBLE.name in known else given.pop(TREMBLE.name, None)
    if tremble is not None:
        tremble = FIT if tremble.lower() == FIT else repr(TREMBLE(tremble))
    given = dict.fromkeys(required, FIT) | given
    settings, free, varying = dict[str, Any](), list[Range](), list[int]()
    for key in filter(given.__contains__, known):
        entries, option = [entry.strip() for entry in given[key].split(";")], known[key]
        for place, entry in enumerate(entries):
            if entry.lower() not in (FIT, VARIES) and ".." not in entry:
                continue
            if not isinstance(option, Real) or option.low == option.high:
                raise InputError(
                    f"{member.name}: {key} has no range of real values, so it cannot be estimated. "
                    f"Give {key}=VALUE, and one model for each value that you want to compare."
                )
            varying += [len(free)] * (entry.lower() == VARIES)
            label = f"{key}_{place + 1}" if len(entries) > 1 else key
            free.append(_range(label, entry, option, powers.get(key)))
            entries[place] = FIT
        settings[key] = entries if len(entries) > 1 else entries[0]
    if len(varying) > 1:
        raise InputError(f"{member.name}: only one parameter can vary between subjects.")
    varies = varying[0] if varying else None
    member = replace(member, settings=settings, free=tuple(free), varies=varies, tremble=tremble)
    if member.settings.get("table") != FIT:
        member.player(member.generic())  # refuses a fixed value that is out of range
    return member
