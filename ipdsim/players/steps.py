"""A rule's methods, run in plain Python and checked. Every fault names the rule's own line."""

import math
import re
import traceback
from collections.abc import Callable, Sequence
from dataclasses import FrozenInstanceError, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ipdsim.core.errors import InputError
from ipdsim.games import Game

if TYPE_CHECKING:
    from ipdsim.players.rule import Rule

WAY_OUT = "Keep to arithmetic with math, if and for, or use --engine mesa"
MAX_STATE = 1000  # numbers: several for each action of the largest game


@dataclass(frozen=True)
class Seat:
    """What a rule's ``start`` is told: ``payoffs[own][other]`` and the cooperative action."""

    payoffs: list[list[float]]
    cooperative: int

    @property
    def actions(self) -> int:
        return len(self.payoffs)


def first_state(rule: "Rule", game: Game, seat: int) -> list[float]:
    """The state before round 1."""
    given = _call(rule.start, Seat(game.own_payoffs(seat).tolist(), game.cooperative[seat]))
    try:
        state = [float(number) for number in given]
    except (TypeError, ValueError):
        state = [math.nan]
    if len(state) > MAX_STATE or not all(map(math.isfinite, state)):
        wanted = f"a list of up to {MAX_STATE:,} finite numbers"
        raise fault(rule.start, f"must return {wanted}, got {given!r:.80}")
    if (resumed := rule.resumed_state) is None:
        return state
    if len(resumed) != len(state) or not all(map(math.isfinite, resumed)):
        raise InputError(f"{rule} needs a state of {len(state)} finite numbers in this seat.")
    return list(resumed)


def policy(rule: "Rule", state: Sequence[float], actions: int) -> list[float]:
    """The chance of choosing each action, before noise."""
    by_logit = hasattr(rule, "logit")
    method, seen = rule.logit if by_logit else rule.weight, list(state)
    given = [_call(method, seen, action) for action in range(actions)]
    if seen != list(state):
        raise fault(method, "changes the state, which only learn may do")
    try:
        values = [float(value) for value in given]
    except (TypeError, ValueError):
        raise fault(method, f"must return a number, got {given!r:.80}") from None
    if by_logit:
        top = max(values)
        weights = [math.exp(value - top) for value in values]
    else:
        weights = values
    total = sum(weights)
    if not (min(weights) >= 0 and 0 < total < math.inf):
        wanted = "finite numbers" if by_logit else "finite, at least 0, and not all 0"
        found = f"{shown(values)} in state {shown(state)}"
        raise fault(method, f"gave {found}. They must be {wanted}")
    return [weight / total for weight in weights]


def learned(
    rule: "Rule", state: Sequence[float], own: int, other: int, earnings: Sequence[float]
) -> list[float]:
    """The state after a round. The one given is left as it is."""
    after = list(state)
    if _call(rule.learn, after, own, other, list(earnings)) is not None:
        raise fault(rule.learn, "must change the state in place (state[0] = ...), not return it")
    if len(after) != len(state):
        raise fault(rule.learn, f"must keep the state's length {len(state)}, got {len(after)}")
    try:
        after = [float(number) for number in after]
    except (TypeError, ValueError):
        raise fault(rule.learn, f"must leave numbers in the state, got {after!r:.80}") from None
    if not all(map(math.isfinite, after)):
        change = f"from {shown(state)} to {shown(after)}"
        raise fault(rule.learn, f"took the state {change}, which is not finite. Keep it bounded")
    return after


def fault(method: Any, cause: str, place: tuple[str, int | None] | None = None) -> InputError:
    """The error for a method of a rule, at this file and line or else where the method begins."""
    file, line = place or (method.__code__.co_filename, method.__code__.co_firstlineno)
    return InputError(f"{Path(file).name}, line {line}: {method.__qualname__} {cause}.")


def _call(method: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return method(*arguments)
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        frames = frames[: -1 if isinstance(error, FrozenInstanceError) else None]
        own = [frame for frame in frames if frame.filename == method.__code__.co_filename]
        place = (own[-1].filename, own[-1].lineno) if own else None
        where = f" in state {shown(arguments[0])}" if isinstance(arguments[0], list) else ""
        if isinstance(error, FrozenInstanceError):
            where = ". A rule is shared by all its seats and runs, so keep this in the state"
        elif isinstance(error, TypeError) and re.search(
            "indices.*float|float.*integer", str(error)
        ):
            where += ". The state holds floats, so write int(state[...]) for an index"
        raise fault(method, f"raised {type(error).__name__} ({error}){where}", place) from error


def shown(numbers: Sequence[float]) -> str:
    return f"[{', '.join(f'{number:.6g}' for number in numbers[:8])}{', ...' * (len(numbers) > 8)}]"
