"""The options of stochastic games, for the Python API and the command line alike."""

from ipdsim.core.options import Choice, Count, Real

# An equilibrium is selected for the highest sum of the two payoffs under these weights.
WEIGHTS = {"welfare": (1.0, 1.0), "row": (1.0, 0.0), "column": (0.0, 1.0), "first": (0.0, 0.0)}

DEFAULT_SELECTION = "welfare"
DEFAULT_STEPS = 1_000_000
DEFAULT_POINTS = 13
DEFAULT_RESTART = 0.001

SELECTION = Choice(
    "selection",
    "The equilibrium of each stage game: best in total (welfare), best for the row, best for the "
    "column, or the first found, with the smallest supports.",
    tuple(WEIGHTS),
    default=DEFAULT_SELECTION,
)
STEPS = Count("steps", "Steps of learning.", 1, 10**15, default=DEFAULT_STEPS)
POINTS = Count(
    "points",
    "Times at which the learners are held against exact values.",
    1,
    1000,
    default=DEFAULT_POINTS,
)
RESTART = Real(
    "restart",
    "Chance after each step that play begins again from the start.",
    0,
    1,
    default=DEFAULT_RESTART,
)
