"""The two ways in which ipdsim declines to answer."""

from collections.abc import Iterable
from difflib import get_close_matches

from analytic.core.errors import UnsolvableError

__all__ = ["InputError", "UnsolvableError", "unknown"]


class InputError(ValueError):
    """The input breaks a rule. The message is one line that names the cause.

    It is a ``ValueError``. On the command line it gives the exit status 2.

    Examples
    --------
    >>> from ipdsim import InputError, Learner
    >>> try:
    ...     Learner(alpha=80, beta=1)
    ... except InputError as error:
    ...     print(error)
    alpha must be between 0 and 1, got 80. For 80%, write 0.8.
    """


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among ``known``, with the nearest one as a suggestion."""
    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f" Choose from: {', '.join(choices)}." if choices else " There are none."
    return InputError(f"unknown {kind} {name!r}.{suggestion}{listing}")
