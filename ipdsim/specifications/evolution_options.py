"""The options of ``evolve``. Light enough for ``--help`` to import."""

import math
from typing import Any

from ipdsim.core.options import Choice, Count, Flag, Option, Parsed, Real, is_unbounded

DEFAULT_SIZE = 100
FINITE_SIZE = Count("size", "Players in the population.", 2, 10**7)


def _size(value: Any) -> float:
    return math.inf if is_unbounded(value) else FINITE_SIZE(value)


SIZE = Parsed(
    "size",
    f"Players in the population, or inf for the replicator dynamics. The default is "
    f"{DEFAULT_SIZE}, or the network's.",
    _size,
    whole=True,
)
SELECTION = Real("selection", "How much payoffs count. At 0 they do not.", 0, 1e15, default=1)
MUTATION = Real(
    "mutation", "Chance of a mutation in each step. Without it, the limit of rare ones.", 0, 1
)
PROCESS = Choice(
    "process",
    "imitation, or birth-death with fitness 1 + selection x payoff.",
    ("imitation", "birth-death"),
    default="imitation",
)
MUTANTS = Option(
    "mutants",
    "Draw each mutant at random: memory-one, pure-memory-one, arcsine-memory-one, or a player "
    "with ranges, such as learner:alpha=0..0.9,beta=1. A number is that many memory-one mutants.",
)
ANCHORS = Count(
    "anchors",
    "Mutants between whose matches all payoffs are interpolated. By default, enough.",
    12,
    1000,
)
GRID = Count(
    "grid", "Replace each range of the mutants by this many values, solved exactly.", 2, 2000
)
SIMULATE = Flag("simulate", "Run the process, and hold it against the exact answer.")
STEPS = Count(
    "steps", "Counted steps of each chain. Under rare mutations a step is a mutant.", 1, 10**13
)
CHAINS = Count("replicates", "Independent chains.", 1, 100_000)
PAYOFF_METHOD = Choice(
    "payoff_method",
    "exact, simulate, or auto: exact unless a pair of players cannot be solved.",
    ("auto", "exact", "simulate"),
    default="auto",
)
MATCH_REPLICATES = Count("match_replicates", "Runs of each match, if it is simulated.", 1, 10**7)
