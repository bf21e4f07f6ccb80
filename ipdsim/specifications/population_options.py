"""The options of a population. Light enough for ``--help`` to import."""

from ipdsim.core.options import Choice, Real

SHARE = Real("share", "The part of the agents that is of one kind.", 0, 1)
PLACEMENT = Choice(
    "placement",
    "random: each replicate scatters the kinds anew. alternating: A, B, A, B along the nodes.",
    ("random", "alternating"),
    default="random",
)

DEFAULT_NETWORK = "lattice:32"
DEFAULT_ROUNDS = 1000
# The default replicates take about this many moves, a few seconds, within the bounds below.
DEFAULT_MOVES = 250_000_000
FEWEST_REPLICATES = 8
MOST_REPLICATES = 64
MOST_SHORT_REPLICATES = 2000  # for runs that end at random, and so mostly soon
