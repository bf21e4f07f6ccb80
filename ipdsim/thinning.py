"""How much of a simulation's trajectory is recorded for its picture."""

from ipdsim.match import Match

POINTS = 60  # ten a decade over a million rounds: a smooth curve
MAX_NUMBERS = 10_000_000  # 80 MB


def points_to_plot(match: Match, replicates: int) -> int:
    """The ``trajectory`` to ask of ``simulate``: fewer points, or none, for very many runs."""
    return min(POINTS, MAX_NUMBERS // (replicates * len(match.game.outcomes)))
