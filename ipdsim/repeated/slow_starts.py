"""Automata that take very long to reach their long run, as ``grim`` does under tiny noise.

They have no list of states to lock into, so their early payoffs are solved for directly.
"""

from dataclasses import replace

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.players import Automaton, Player
from ipdsim.repeated.schedule import Schedule, solved
from ipdsim.specifications.match import Horizon

# A start that lasts 1,000 rounds, as the shortest lock-in does, moves these rounds by this share.
EARLY_ROUNDS, NOTICEABLE = 100_000, 0.01
RARE = 0.005  # a chance; automata that have none so small are spared the second solve


def slow_start_notes(
    schedule: Schedule, payoffs: Floats, names: tuple[str, ...]
) -> tuple[str, ...]:
    """A note if some long-run ``payoffs[seat, row, column]`` are far from the early ones."""
    if not schedule.horizon.is_long_run:
        return ()
    row, column = (
        np.array([_least_chance(player, noise) for player in seated])
        for seated, noise in zip(schedule.seated, schedule.match(0, 0).noises, strict=True)
    )
    wanted = schedule.meetings & (np.minimum.outer(row, column) < RARE)
    wanted &= np.isfinite(payoffs[0])
    if not wanted.any():
        return ()
    early = solved(replace(schedule, horizon=Horizon(EARLY_ROUNDS)), False, only=wanted).values
    gaps = np.where(wanted, abs(early - payoffs), 0)
    spans = np.ptp(schedule.game.payoffs, axis=(1, 2))
    slow = ((gaps > NOTICEABLE * spans[:, None, None]) & (spans > 0)[:, None, None]).any(axis=0)
    if not slow.any():
        return ()
    seat, i, j = np.unravel_index(np.where(slow, gaps, 0).argmax(), gaps.shape)
    return (
        f"Play is slow to reach its long run in {slow.sum():,} of the matches. In {names[i]} "
        f"against {names[j]}, the {('row', 'column')[seat]} player gets {early[seat, i, j]:.3g} "
        f"a round over the first {EARLY_ROUNDS:,}, and {payoffs[seat, i, j]:.3g} in the long run. "
        "Give rounds to rank such runs.",
    )


def _least_chance(player: Player, noise: float) -> float:
    """Of the moves that an automaton can carry out, and NaN for any other player."""
    if not isinstance(player, Automaton):
        return np.nan
    policy = player.tables[0]
    chances = policy * (1 - noise) + (1 - policy) * noise / (policy.shape[1] - 1)
    return float(chances[chances > 0].min())
