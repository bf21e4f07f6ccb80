"""Mixed strategies and payoffs as they are printed."""

from collections.abc import Sequence
from fractions import Fraction

from analytic.core.arrays import Floats

MAX_PRINTED_DENOMINATOR = 1000
TERMS_PER_LINE = 4


def mixture(names: Sequence[str], strategy: Floats) -> str:
    """An action's name, or a sum such as ``2/3 C + 1/3 D``."""
    played = [(chance, name) for chance, name in zip(strategy, names, strict=True) if chance]
    if len(played) == 1:
        return played[0][1]
    terms = [f"{_chance(p)} {name if name[:1].isalpha() else f'({name})'}" for p, name in played]
    starts = range(0, len(terms), TERMS_PER_LINE)
    return "\n + ".join(" + ".join(terms[i : i + TERMS_PER_LINE]) for i in starts)


def _chance(value: float) -> str:
    fraction = Fraction(value).limit_denominator(MAX_PRINTED_DENOMINATOR)
    return str(fraction) if float(fraction) == value else short(value)


def short(value: float) -> str:
    return f"{value:.7g}"
