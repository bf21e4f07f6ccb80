"""The recent outcomes of a repeated game as states, and how the future is weighed."""

from ipdsim.core.options import Count, Real

MEMORY = Count("memory", "Latest outcomes that make up the state.", 0, 20)
DISCOUNT = Real("discount", "Weight of the next step against this one.", 0, 1, below=True)
DEFAULT_MEMORY = 1
DEFAULT_DISCOUNT = 0.95


def count_histories(outcomes: int, memory: int) -> int:
    """How many histories have at most ``memory`` rounds."""
    return sum(outcomes**length for length in range(memory + 1))
