"""``solve``: what the players do, computed rather than played."""

from ipdsim.solution.result import Root, Solution
from ipdsim.solution.runs import (
    RunMoments,
    cooperation_distribution,
    expected_frequencies,
    expected_path,
    run_moments,
)
from ipdsim.solution.slowness import LockedState
from ipdsim.solution.solving import solve

__all__ = [
    "LockedState",
    "Root",
    "RunMoments",
    "Solution",
    "cooperation_distribution",
    "expected_frequencies",
    "expected_path",
    "run_moments",
    "solve",
]
