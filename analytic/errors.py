"""The refusal that takes the place of a number that cannot be trusted."""


class UnsolvableError(Exception):
    """The problem is too large, or cannot be computed to the stated accuracy."""


class UnresolvedError(UnsolvableError):
    """The computation ran, and did not converge. A finer model might."""
