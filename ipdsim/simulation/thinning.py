"""How much of a simulation's trajectory is recorded for its picture."""

from dataclasses import replace

from ipdsim.simulation.simulating import Plan

# With 64 runs of a million rounds these weigh as much as 9,000 evenly spaced samples, which fills
# a histogram of the two cooperation probabilities.
POINTS = 1000
MAX_NUMBERS = 2_000_000  # 16 MB


def with_trajectory(plan: Plan) -> Plan:
    """The same runs, recorded at fewer points if they are many, and none if they end at random."""
    if plan.horizon.rounds is None:
        return plan
    size = plan.replicates * len(plan.horizon.labels(plan.match.game))
    return replace(plan, trajectory=min(POINTS, MAX_NUMBERS // size))
