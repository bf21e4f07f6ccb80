"""The refusal that takes the place of a number that cannot be trusted."""

LOOSEST = 1e-3  # an answer less accurate than this is refused


class UnsolvableError(Exception):
    """The problem is too large, or cannot be computed to the stated accuracy."""


class UnresolvedError(UnsolvableError):
    """The computation ran, and did not converge. A finer model might."""


class RoundingError(UnresolvedError):
    """Beta is so large that the last digits of a float decide the answer."""

    def __str__(self) -> str:
        return f"beta times the scores is so large that rounding {self.args[0]}. Lower beta."
