"""Every option, defined once for the Python API, the command line and study files.

An option is called with a value, or with its text, and returns the checked value.
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from ipdsim.core.errors import InputError, unknown


@dataclass(frozen=True)
class Option:
    """A keyword, which is also ``--name`` and a study's key. This one takes any text.

    ``default`` is that of the Python keyword. On the command line, an option may be ``repeated``,
    take ``many`` words at once, or be ``signed``, so that its text can begin with a hyphen.
    """

    name: str
    help: str
    _: KW_ONLY
    default: Any = None
    repeated: bool = False
    many: bool = False
    signed: bool = False

    def __call__(self, value: Any) -> Any:
        return value


@dataclass(frozen=True)
class Parsed(Option):
    """Whatever ``read`` accepts. A study's range of it is rounded if it is ``whole``."""

    read: Callable[[Any], Any]
    whole: bool = False

    def __call__(self, value: Any) -> Any:
        return self.read(value)


@dataclass(frozen=True, kw_only=True)
class Flag(Option):
    """True or false."""

    default: bool = False

    def __call__(self, value: Any) -> bool:
        if value not in (True, False):
            raise InputError(f"{self.name} must be true or false, got {_shown(value)}.")
        return bool(value)


@dataclass(frozen=True)
class Real(Option):
    """A finite number from ``low`` to ``high``, which is itself left out if ``below``.

    In text it may be a fraction, such as 11/13.
    """

    low: float
    high: float
    below: bool = False

    def __call__(self, value: Any) -> float:
        if type(value) is float and -math.inf < self.low <= value < self.high:  # as in most cells
            return value + 0.0
        try:
            number = math.nan if isinstance(value, bool) else _number(value)
        except (TypeError, ValueError, ArithmeticError):
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{self.name} must be a finite number, got {_shown(value)}.")
        if not self.low <= number <= self.high or (self.below and number == self.high):
            rule = "at least {:g} and below {:g}" if self.below else "between {:g} and {:g}"
            percent = self.high == 1 and 2 <= number <= 100
            remedy = f" For {number:g}%, write {number / 100:g}." if percent else ""
            raise InputError(
                f"{self.name} must be {rule.format(self.low, self.high)}, "
                f"got {number:.15g}.{remedy}"
            )
        return number + 0.0  # -0.0 would give one specification a second text form


@dataclass(frozen=True)
class Count(Option):
    """A whole number from ``low`` to ``high``, which may be written as 1e6 or 1_000_000."""

    low: int
    high: int

    def __call__(self, value: Any) -> int:
        try:
            number = Decimal(str(value))  # exact, where a float would round a long seed
        except InvalidOperation:
            number = Decimal("nan")
        if not number.is_finite() or number != number.to_integral_value():
            raise InputError(f"{self.name} must be a whole number, got {_shown(value)}.")
        if number < self.low:
            raise InputError(f"{self.name} must be at least {self.low}, got {value}.")
        if number > self.high:
            raise InputError(f"{self.name} must be at most {self.high:,}, got {value}.")
        return int(number)


@dataclass(frozen=True)
class Choice(Option):
    """One of a few words, in any letter case."""

    choices: tuple[str, ...]

    def __call__(self, value: Any) -> str:
        word = str(value).strip().lower()
        if word not in self.choices:
            raise unknown(self.name, value, self.choices)
        return word


def is_unbounded(value: Any) -> bool:
    """Whether a count is given as infinite."""
    return str(value).strip().lower() in ("inf", "infinity", "unbounded")


def shift_length(value: Any) -> float:
    """The k of a k-shift: a count, or infinity for the limit."""
    return math.inf if is_unbounded(value) else K(value)


def _tolerance(value: Any) -> float:
    number = Real("tolerance", "", -math.inf, math.inf)(value)
    if not 0 < number < 1:
        raise InputError(
            f"tolerance must be above 0 and below 1, got {number:.15g}. For four decimals, "
            "write 1e-4."
        )
    return number


def _number(value: Any) -> float:
    above, slash, below = value.partition("/") if isinstance(value, str) else (value, "", "")
    return float(above) / float(below) if slash else float(above)


def _shown(value: Any) -> str:
    return repr(value) if isinstance(value, str) else " ".join(str(value).split())


DEFAULT_GAME = "R=1,S=-2,T=2,P=0"
DEFAULT_ROUNDS = 1_000_000
DEFAULT_REPLICATES = 64
DEFAULT_SHORT_REPLICATES = 100_000  # for matches that end at random, and so mostly soon
DEFAULT_K = 12
DEFAULT_LEVEL = 0.01

# With these bounds beta times a score stays far inside the range of a float.
PAYOFF = Real("payoff", "What a player receives for one outcome.", -1e15, 1e15)
BETA = Real("beta", "Sensitivity of the softmax choice to the scores.", 0, 1e15)
ALPHA = Real("alpha", "Share of every score that is kept from one round to the next.", 0, 1)
MEMORY = Count("memory", "Rounds that count towards the scores.", 1, 100_000)
INITIAL = Real("initial", "A score before round 1.", -1e15, 1e15)
FOREGONE = Real("foregone", "Weight of what the actions not played would have earned.", 0, 1)
NOISE = Real(
    "noise", "Chance that a chosen action is replaced by one of the others.", 0, 1, default=0
)

# Counts are kept in floats, which hold whole numbers exactly up to 9e15.
ROUNDS = Count("rounds", "Counted rounds in one match.", 1, 10**15)
BURN_IN = Count("burn_in", "Uncounted rounds before the counted ones.", 0, 10**15, default=0)
CONTINUATION = Real("continuation", "Chance that another round follows.", 0, 1, below=True)
ORDER = Count("order", "Count sequences of this many consecutive outcomes.", 1, 8, default=1)

REPLICATES = Count("replicates", "Independent runs of the match.", 1, 10**7)
SEED = Count("seed", "Seed of all random numbers. Without one, one is drawn.", 0, 2**128)
THREADS = Count("threads", "Threads of the compiled engine. The default is all cores.", 1, 1024)
ENGINE = Choice(
    "engine",
    "compiled, mesa, or auto: compiled unless a player is a Mesa agent of your own.",
    ("auto", "compiled", "mesa"),
    default="auto",
)
WORKERS = Count("workers", "Local processes. The default, and the most, is one a core.", 1, 10**6)
TRAJECTORY = Count("trajectory", "Rounds at which the state of play is recorded.", 0, 100_000)

METHOD = Choice(
    "method",
    "exact, shift (the paper's k-shift) or closure (its infinity-shift approximation).",
    ("exact", "shift", "closure"),
    default="exact",
)
TOLERANCE = Parsed(
    "tolerance",
    "Error of a frequency that is good enough, such as 1e-4. The default is 1e-10, or 5e-7 if "
    "that is costly.",
    _tolerance,
)
K = Count("k", "Rounds that the k-shift looks ahead, or inf for its limit.", 1, 10**15)
LEVEL = Real(
    "level",
    "Greatest chance that a correct simulator is said to disagree.",
    1e-12,
    0.5,
    default=DEFAULT_LEVEL,
)
