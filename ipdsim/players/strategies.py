"""The named strategies, as data. Each takes its seat as an automaton derived from the game.

C is the seat's cooperative action and D its other one. A memory-one vector gives the chance of C
after CC, CD, DC and DD, the player's own move first. To add a strategy, add a line to ``RECIPES``.
"""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, field
from fractions import Fraction
from typing import Any, Self

import numpy as np

from analytic.repeated.determinant import Relation, forgiveness_limit
from ipdsim.core.errors import InputError, unknown
from ipdsim.core.frozen import settle
from ipdsim.core.options import PAYOFF, Real
from ipdsim.core.text import read_settings, write_settings
from ipdsim.games import Game
from ipdsim.players.automaton import Automaton
from ipdsim.players.dilemma import MAX_MEMORY, OUTCOMES, Dilemma
from ipdsim.players.player import Player

LEAST_SHARE = 1e-7  # of phi's limit: chances that near to 1 keep the relation to about 1e-9


@dataclass(frozen=True)
class Setting:
    """A strategy's parameter. A default of None is derived from the game."""

    read: Callable[[Any], Any]
    default: Any


@dataclass(frozen=True)
class Recipe:
    """``build(dilemma, **parameters)`` makes the automaton."""

    summary: str
    build: Callable[..., Automaton]
    settings: dict[str, Setting] = field(default_factory=dict)


def _number(name: str, low: float = 0, high: float = 1) -> Real:
    return Real(name, "", low, high)


def _opening(value: Any) -> float:
    word = str(value).strip().upper()
    try:
        return float(word == "C") if word in ("C", "D") else _number("opening")(value)
    except InputError:
        raise InputError(
            f"opening must be C, D or the chance of C, between 0 and 1, got {value!r}."
        ) from None


def _history_table(value: Any) -> tuple[float, ...]:
    entries = value.split(";") if isinstance(value, str) else np.ravel(np.array(value, object))
    if len(entries) not in [4**rounds for rounds in range(1, MAX_MEMORY + 1)]:
        raise InputError(
            f"table needs a chance for each history of 1 to {MAX_MEMORY} rounds, so 4, 16, 64, ... "
            f"numbers separated by ';', got {len(entries)}."
        )
    return tuple(map(_number("every entry of table"), entries))


def _random(dilemma: Dilemma, p: float | None) -> Automaton:
    return dilemma.constant(1 / dilemma.shape[0] if p is None else p)


def _tit_for_tat(dilemma: Dilemma, opening: float) -> Automaton:
    if dilemma.shape != (2, 2) and opening == 1:
        return dilemma.copycat()
    return dilemma.memory_one((1, 0, 1, 0), opening)


def _generous_tit_for_tat(dilemma: Dilemma, forgiveness: float | None, opening: float) -> Automaton:
    if forgiveness is None:
        forgiveness = forgiveness_limit(dilemma.payoffs[1])
    if forgiveness is None:
        raise InputError(
            "no forgiveness keeps the other player cooperating in this game. "
            "Choose one between 0 and 1, as in gtft:forgiveness=0.2"
        )
    return dilemma.memory_one((1, forgiveness, 1, forgiveness), opening)


def _tit_for_two_tats(dilemma: Dilemma, opening: float) -> Automaton:
    chances = {"calm": 1, "wary": 1, "angry": 0, "opening": opening}
    successors = [[0, 1, 0, 1], [0, 2, 0, 2], [0, 2, 0, 2], [0, 1, 0, 1]]
    return dilemma.automaton(chances, successors, start=3)


def _grim(dilemma: Dilemma, opening: float) -> Automaton:
    chances = {"trusting": 1, "triggered": 0, "opening": opening}
    return dilemma.automaton(chances, [[0, 1, 1, 1], [1, 1, 1, 1], [0, 1, 1, 1]], start=2)


def _proportional(baseline: str, share: Fraction) -> Callable[..., Automaton]:
    """Own payoff - own baseline = chi (other's payoff - other's baseline) in the long run."""

    def build(dilemma: Dilemma, chi: float, phi: float | None, opening: float) -> Automaton:
        relation = Relation.proportional(*dilemma.payoffs, OUTCOMES.index(baseline))
        return dilemma.memory_one(_enforcing(relation, "chi", chi, phi, share), opening)

    return build


def _equalizer(
    dilemma: Dilemma, target: float | None, phi: float | None, opening: float
) -> Automaton:
    relation = Relation.equalizing(dilemma.payoffs[1])
    return dilemma.memory_one(_enforcing(relation, "target", target, phi, Fraction(1, 2)), opening)


def _enforcing(
    relation: Relation, name: str, value: float | None, phi: float | None, share: Fraction
) -> Sequence[float]:
    """The vector at this value, by default mid-range, and phi, by default a share of its limit."""
    ranges = relation.feasible()
    if not ranges:
        raise InputError(
            f"no {name} is feasible in this game. Use memory-one with your own vector."
        )
    if value is None:
        value = sum(ranges[0]) / 2
    if not any(low <= value <= high for low, high in ranges):
        spans = (
            f"at least {low:.15g}" if high == np.inf else f"between {low:.15g} and {high:.15g}"
            for low, high in ranges
        )
        raise InputError(f"{name} must be {' or '.join(spans)} in this game, got {value:.15g}.")
    limit = relation.greatest_scale(value)
    if phi is not None and not 0 < phi <= float(limit):
        raise InputError(
            f"phi must be above 0 and at most {float(limit)!r} at {name} {value:.15g} in this "
            f"game, got {phi:.15g}."
        )
    if phi is not None and phi < (least := float(f"{LEAST_SHARE * limit:.1g}")):
        raise InputError(
            f"phi must be at least {least:g} at {name} {value:.15g} in this game, "
            f"or rounding would break its relation, got {phi:.15g}."
        )
    return relation.vector(value, share * limit if phi is None else phi)


def _vector(*chances: float) -> Callable[..., Automaton]:
    return lambda dilemma, opening: dilemma.memory_one(chances, opening)


OPENS = {"opening": Setting(_opening, 1.0)}
SCALE = {"phi": Setting(_number("phi", -PAYOFF.high, PAYOFF.high), None)}
FACTOR = {"chi": Setting(_number("chi", -PAYOFF.high, PAYOFF.high), 2.0)}

RECIPES = {
    "allc": Recipe("Always cooperates.", lambda dilemma: dilemma.constant(1)),
    "alld": Recipe("Always defects.", lambda dilemma: dilemma.memory_one((0, 0, 0, 0), 0)),
    "random": Recipe(
        "Cooperates with chance p, or picks uniformly.",
        _random,
        {"p": Setting(_number("p"), None)},
    ),
    "tft": Recipe("Tit-for-tat: copies the other's last move.", _tit_for_tat, OPENS),
    "stft": Recipe(
        "Suspicious tit-for-tat: opens with D.", _tit_for_tat, {"opening": Setting(_opening, 0.0)}
    ),
    "gtft": Recipe(
        "Generous tit-for-tat: forgives as often as is safe.",
        _generous_tit_for_tat,
        {"forgiveness": Setting(_number("forgiveness"), None)} | OPENS,
    ),
    "tf2t": Recipe("Defects after two defections in a row.", _tit_for_two_tats, OPENS),
    "t2": Recipe(
        "After any defection it defects twice, then cooperates again.",
        lambda dilemma: dilemma.automaton(
            {"calm": 1, "first": 0, "second": 0}, [[0, 1, 1, 1], [2, 2, 2, 2], [0, 0, 0, 0]]
        ),
    ),
    "grim": Recipe("Defects for ever once either player has.", _grim, OPENS),
    "pavlov": Recipe("Win-stay, lose-shift: C after CC and DD.", _vector(1, 0, 0, 1), OPENS),
    "memory-one": Recipe(
        "A chance of C after each outcome, own move first.",
        lambda dilemma, cc, cd, dc, dd, opening: dilemma.memory_one((cc, cd, dc, dd), opening),
        {key: Setting(_number(key), MISSING) for key in ("cc", "cd", "dc", "dd")} | OPENS,
    ),
    "memory-n": Recipe(
        "A chance of C after each history of n rounds.",
        Dilemma.memory_n,
        {"table": Setting(_history_table, MISSING)} | OPENS,
    ),
    # The default shares of phi's limit give the vectors that were published for (3, 0, 5, 1).
    "extort": Recipe(
        "Takes chi times the other's surplus over DD.",
        _proportional("DD", Fraction(1, 2)),
        FACTOR | SCALE | OPENS,
    ),
    "generous": Recipe(
        "Bears chi times the other's shortfall from CC.",
        _proportional("CC", Fraction(1)),
        FACTOR | SCALE | OPENS,
    ),
    "equalizer": Recipe(
        "Fixes the other's long-run payoff at target.",
        _equalizer,
        {"target": Setting(_number("target", PAYOFF.low, PAYOFF.high), None)} | SCALE | OPENS,
    ),
}


@dataclass(frozen=True, init=False)
class Strategy(Player):
    """A named strategy with its parameters: ``Strategy("extort", chi=3)`` is ``extort:chi=3``.

    Parameters
    ----------
    name : str
        allc, alld, random, tft, stft, gtft, tf2t, t2, grim, pavlov, memory-one, memory-n, extort,
        generous or equalizer.
    **given
        The strategy's parameters. The command ``ipdsim players`` lists them with their defaults.

    Examples
    --------
    An extortioner takes three times the other's surplus over mutual defection, which pays 1:

    >>> from ipdsim import Match, Strategy, solve
    >>> match = Match(Strategy("extort", chi=3), "allc", game="pd")
    >>> [round(payoff - 1, 3) for payoff in solve(match).payoffs]
    [2.727, 0.909]
    """

    keyword = "strategy"

    name: str
    values: tuple[tuple[str, Any], ...]

    def __init__(self, name: str, /, **given: Any) -> None:
        if name not in RECIPES:
            raise unknown("strategy", name, RECIPES)
        settings = RECIPES[name].settings
        for key in given.keys() - settings.keys():
            raise unknown(f"{name} parameter", key, settings)
        values = {
            key: setting.default if given.get(key) is None else setting.read(given[key])
            for key, setting in settings.items()
        }
        if missing := [key for key, value in values.items() if value is MISSING]:
            example = ",".join(f"{key}=..." for key in missing)
            raise InputError(f"{name} needs a value for {' and '.join(missing)}: add {example}")
        settle(self, name=name, values=tuple(values.items()))

    @classmethod
    def read(cls, name: str, settings: str) -> Self:
        """The strategy of this name with the parameters in ``key=value,...``.

        Parameters
        ----------
        name : str
            The strategy's name.
        settings : str
            Its parameters, or empty text for the defaults.

        Examples
        --------
        >>> from ipdsim import Strategy
        >>> print(Strategy.read("extort", "chi=3"))
        extort:chi=3
        """
        return cls(name, **read_settings(settings, name, RECIPES[name].settings))

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.values)

    def with_parameters(self, **changes: Any) -> Self:
        return type(self)(self.name, **(self.parameters | changes))

    def seated(self, game: Game, seat: int) -> Automaton:
        try:
            return RECIPES[self.name].build(Dilemma(game, seat, str(self)), **self.parameters)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def __str__(self) -> str:
        settings = RECIPES[self.name].settings
        given = {key: value for key, value in self.values if value != settings[key].default}
        if given.get("opening") in (0, 1):
            given["opening"] = "C" if given["opening"] else "D"
        return f"{self.name}:{write_settings(given)}" if given else self.name
