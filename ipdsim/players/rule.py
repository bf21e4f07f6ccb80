"""A learning rule, written once as three short methods."""

import dis
import inspect
import math
import re
import time
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from functools import lru_cache, wraps
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

from ipdsim.core.errors import InputError
from ipdsim.core.frozen import settle
from ipdsim.core.options import PAYOFF, Choice, Count, Option, Real
from ipdsim.games import Game
from ipdsim.players.player import Player
from ipdsim.players.steps import Seat, fault, first_state, shown
from ipdsim.players.tracing.blocks import line_of

SIGNATURES = {
    "start": ("seat",),
    "weight": ("state", "action"),
    "logit": ("state", "action"),
    "learn": ("state", "own", "other", "earnings"),
}

STARTS, PATIENCE = 16, 2e-4  # a start is repeated that often, or for that many seconds

# Every rule by its name in text. A class that is defined again, as in a notebook, takes over.
RULES: dict[str, type["Rule"]] = {}


def parameter(low: float, high: float, help: str = "", default: Any = MISSING) -> Any:
    """Give a rule's parameter a range, which is checked, and which fits and sliders keep to.

    Parameters
    ----------
    low, high
        The least and the greatest value.
    help
        What the parameter means, in a sentence.
    default
        Its value if none is given. Without a default the parameter is required.

    Examples
    --------
    >>> import ipdsim
    >>> class Coin(ipdsim.Rule):
    ...     bias: float = ipdsim.parameter(0, 1, "Chance of the first action.", default=0.5)
    ...     def start(self, seat): return []
    ...     def weight(self, state, action): return self.bias if action == 0 else 1 - self.bias
    ...     def learn(self, state, own, other, earnings): pass
    >>> print(Coin(bias=0.25))
    coin:bias=0.25
    """
    if not low <= high:
        raise InputError(f"a parameter's low must not exceed its high, got {low} and {high}.")
    return field(default=default, metadata={"low": low, "high": high, "help": help})


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(parameter,))
class _Parametrised:
    """Tells type checkers that the annotated fields of a rule are its keywords."""


class Rule(Player, _Parametrised):
    """The base of a learning rule of your own, which is then simulated, solved and fitted.

    Annotated fields are the rule's parameters. Write ``start``, ``learn``, and either ``weight``
    or ``logit``. All but ``start`` are plain arithmetic with ``math``, ``if`` and ``for``.

    - ``start(seat)`` returns the state before round 1, a short list of numbers. ``seat`` has
      ``payoffs[own][other]``, the number of ``actions``, and the ``cooperative`` one.
    - ``weight(state, action)``: actions are chosen in proportion to it.
    - ``logit(state, action)``: actions are chosen by its softmax.
    - ``learn(state, own, other, earnings)`` changes the state in place. ``earnings[a]`` is what
      action ``a`` would have earned in this round.

    Parameters
    ----------
    **parameters
        A value for each annotated field that has no default, and for any other.

    Examples
    --------
    >>> import ipdsim
    >>> class Copycat(ipdsim.Rule):
    ...     rate: float = 0.3
    ...     def start(self, seat): return [0.5]
    ...     def weight(self, state, action): return state[0] if action == 0 else 1 - state[0]
    ...     def learn(self, state, own, other, earnings):
    ...         state[0] += self.rate * ((other == 0) - state[0])
    >>> print(ipdsim.Match(Copycat(rate=0.5), "tft", game="R=3,S=0,T=5,P=1"))
    copycat:rate=0.5 against tft in R=3,S=0,T=5,P=1
    """

    keyword = "rule"
    family = "rule"
    options: ClassVar[Mapping[str, Option]] = {}
    resumed_state: ClassVar[tuple[float, ...] | None] = None  # set on a copy by ``resumed``

    if TYPE_CHECKING:  # a rule has only those that it defines

        def start(self, seat: Seat) -> list[float]: ...
        def weight(self, state: list[float], action: int) -> float: ...
        def logit(self, state: list[float], action: int) -> float: ...
        def learn(
            self, state: list[float], own: int, other: int, earnings: list[float]
        ) -> None: ...

    def __init_subclass__(cls) -> None:
        for name in inspect.get_annotations(cls).keys() & {*vars(Rule), *dir(Player), *SIGNATURES}:
            raise InputError(f"{cls.__name__} cannot have a parameter called {name}. Rename it.")
        for name in (vars(cls).keys() & cls.options.keys()) - inspect.get_annotations(cls).keys():
            raise InputError(
                f"{cls.__name__} sets the parameter {name} without an annotation, which would have "
                f"no effect. Write {name}: float = ..."
            )
        if "__init__" in vars(cls):
            raise InputError(
                f"{cls.__name__} cannot have an __init__. Write each parameter as an annotated "
                "field, such as rate: float = 0.3, and what follows from them as a property."
            )
        for name in inspect.get_annotations(cls):
            is_constant = "ClassVar" in str(inspect.get_annotations(cls)[name])
            if isinstance(vars(cls).get(name), tuple | list | dict | set) and not is_constant:
                raise InputError(
                    f"the parameter {name} of {cls.__name__} must be one number or a word. To make "
                    "it a constant, remove its annotation."
                )
        if cls.__post_init__ is not Rule.__post_init__:
            cls.__post_init__ = _checking_first(cls.__post_init__)  # type: ignore[method-assign]
        dataclass(frozen=True, kw_only=True, eq=False)(cls)
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", cls.__name__)
        cls.keyword = words.strip("_").replace("_", "-").lower()
        cls.options = {item.name: _option(item) for item in fields(cls)}
        if not _missing(cls):  # else it may be the base of others
            RULES[cls.keyword] = cls

    def __new__(cls, /, *_: Any, **parameters: Any) -> Self:
        for name in (parameters.keys() - cls.options.keys()) & set(dir(cls)):
            raise InputError(
                f"{name} is a constant of {cls.__name__}. To make it a parameter, annotate it: "
                f"{name}: float = ..."
            )
        return super().__new__(cls)

    def __post_init__(self) -> None:
        _check_methods(type(self))
        for item in fields(self):
            settle(
                self,
                **{item.name: _checked(getattr(self, item.name), item, self.options[item.name])},
            )

    def resumed(self, state: Sequence[float]) -> Self:
        """This rule with ``state`` before round 1, in place of the one that ``start`` gives."""
        rule = copy(self)
        settle(rule, resumed_state=tuple(map(float, state)))
        return rule

    def with_parameters(self, **changes: Any) -> Self:
        rule = super().with_parameters(**changes)
        return rule if self.resumed_state is None else rule.resumed(self.resumed_state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and _identity(self) == _identity(other)

    def __hash__(self) -> int:
        return hash(_identity(self))

    def __str__(self) -> str:
        state = "" if self.resumed_state is None else f" from {shown(self.resumed_state)}"
        return super().__str__() + state

    def seated(self, game: Game, seat: int) -> "Rule":
        state, deadline = first_state(self, game, seat), time.perf_counter() + PATIENCE
        for _ in range(0 if str(self.start.__module__).startswith("ipdsim.") else STARTS):
            if first_state(self, game, seat) != state:
                raise fault(
                    self.start,
                    "gives another state each time, so no run could be repeated. Make the "
                    "starting value a parameter, and sweep over it",
                )
            if time.perf_counter() > deadline:
                break
        return self

    def learns_from_earnings(self, game: Game) -> bool:
        code = self.learn.__code__
        other = code.co_varnames[1 + SIGNATURES["learn"].index("other")]
        named = (
            step.argval for step in dis.get_instructions(code) if step.opcode not in dis.hasconst
        )
        if not any(other in (name if isinstance(name, tuple) else [name]) for name in named):
            return True
        from ipdsim.players.tracing.program import trace

        try:  # it may only be handed on, as to super().learn
            return not trace(self, len(first_state(self, game, 0)), *game.shape).reads_other
        except InputError:
            return False


def _identity(rule: Rule) -> tuple[Any, ...]:
    return type(rule), *rule.parameters.values(), rule.resumed_state


def _annotated(item: Field[Any]) -> list[str]:
    """The names in the annotation, whether or not its module defers annotations."""
    return re.findall(r"\w+", str(item.type))


def _checking_first(method: Callable[[Any], None]) -> Any:
    """A rule's own ``__post_init__`` then sees numbers, also where they were given as text."""

    @wraps(method)
    def checking(self: Rule) -> None:
        Rule.__post_init__(self)
        method(self)

    return checking


def _option(item: Field[Any]) -> Option:
    if words := re.findall(r"['\"](.*?)['\"]", "".join(str(item.type).split("Literal")[1:])):
        return Choice(item.name, "", tuple(words))
    if "str" in _annotated(item):
        return Option(item.name, "")
    low, high = item.metadata.get("low", PAYOFF.low), item.metadata.get("high", PAYOFF.high)
    low, high, help = max(low, PAYOFF.low), min(high, PAYOFF.high), item.metadata.get("help", "")
    if "bool" in _annotated(item):
        return Count(item.name, help, 0, 1)
    if "int" in _annotated(item) and "float" not in _annotated(item):
        return Count(item.name, help, math.ceil(low), math.floor(high))
    return Real(item.name, help, low, high)


def _checked(value: Any, item: Field[Any], option: Option) -> Any:
    word = str(value).strip().lower()
    if word == "none" and (item.default is None or {"None", "Optional"} & {*_annotated(item)}):
        return None
    if isinstance(option, Choice):
        spellings = {choice.lower(): choice for choice in option.choices}
        return spellings[replace(option, choices=tuple(spellings))(value)]
    if "bool" in _annotated(item):
        return bool(option({"true": 1, "false": 0}.get(word, value)))
    return option(value) if isinstance(option, Real | Count) else str(value)


def _missing(kind: type) -> list[str]:
    wanted = [["start"], ["weight", "logit"], ["learn"]]
    return [" or ".join(names) for names in wanted if not any(hasattr(kind, n) for n in names)]


def _check_methods(kind: type) -> None:
    if missing := _missing(kind):
        raise InputError(f"the rule {kind.__name__} must define {' and '.join(missing)}.")
    if hasattr(kind, "weight") and hasattr(kind, "logit"):
        raise InputError(f"the rule {kind.__name__} defines both weight and logit. Keep one.")
    for name, arguments in SIGNATURES.items():
        method: Callable[..., Any] | None = getattr(kind, name, None)
        code = getattr(method, "__code__", None)
        spare = range(1 + len(getattr(method, "__defaults__", None) or ()))
        if method and (code is None or code.co_argcount - 1 - len(arguments) not in spare):
            raise InputError(
                f"{kind.__name__}.{name} must be a method {name}(self, {', '.join(arguments)})."
            )
    _check_in_place(kind.learn)  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def _check_in_place(learn: Any) -> None:
    """After ``state = ...`` a rule would quietly learn nothing. ``state += ...`` keeps the list."""
    code = learn.__code__
    for before, step in pairwise(dis.get_instructions(code)):
        names = step.argval if isinstance(step.argval, tuple) else [step.argval]
        stored = names[: step.opname.count("STORE_FAST") + step.opname.count("STORE_DEREF")]
        if (state := code.co_varnames[1]) in stored and not before.argrepr.endswith("="):
            cause = f"replaces {state}, which leaves the player's as it was. Assign to {state}[:]"
            raise fault(learn, cause, (code.co_filename, line_of(step)))
