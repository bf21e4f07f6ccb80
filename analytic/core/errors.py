"""The refusal that takes the place of a number that cannot be trusted."""

import math

LOOSEST = 1e-3  # an answer less accurate than this is refused, unless a tolerance allows it


class UnsolvableError(Exception):
    """The problem is too large, or cannot be computed to the stated accuracy.

    The message says why, and what to do instead. On the command line it gives the exit status 3.

    Examples
    --------
    >>> from ipdsim import Match, UnsolvableError, solve
    >>> try:
    ...     solve(Match("q-learner", "tft"))
    ... except UnsolvableError:
    ...     print("Simulate this one.")
    Simulate this one.
    """


class UnresolvedError(UnsolvableError):
    """The computation ran, and did not converge. A finer model might."""


class ToleranceError(UnsolvableError):
    """There is an answer, but it is less accurate than was asked for."""

    def __init__(self, tolerance: float, reached: float, subject: str = "") -> None:
        super().__init__(tolerance, reached, subject)
        self.tolerance, self.reached, self.subject = tolerance, reached, subject

    @property
    def enough(self) -> float:
        """The error that was reached, rounded up to two digits."""
        step = 10.0 ** (math.floor(math.log10(self.reached)) - 1)
        return (math.floor(self.reached / step) + 1) * step

    def __str__(self) -> str:
        return (
            f"{self.subject}{': ' * bool(self.subject)}tolerance {self.tolerance:g} cannot be met: "
            f"the least error reached is {self.enough:.1e}. "
            f"Give tolerance {self.enough:.1e} or more."
        )


class RoundingError(UnresolvedError):
    """Beta is so large that the last digits of a float decide the answer."""

    def __str__(self) -> str:
        return f"beta times the scores is so large that rounding {self.args[0]}. Lower beta."
