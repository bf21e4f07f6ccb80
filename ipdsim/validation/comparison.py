"""The test: do simulated frequencies lie where the exact moments of that same run allow?

Each outcome is tested on both sides, and the level is shared equally among these tests, so it
holds for the verdict as a whole however the outcomes are correlated.
"""

from dataclasses import dataclass

import numpy as np

from ipdsim.solution import RunMoments
from ipdsim.validation.tails import Floats, Tail

# In a reversible chain the scale of a spell is the relaxation time itself. These chains are not
# reversible, so the scale is tripled, which experiments/calibration.py shows to be enough.
SPELL_SAFETY = 3


@dataclass(frozen=True)
class Comparison:
    """``low`` to ``high`` are the expectations that the simulated frequencies leave possible."""

    p_values: Floats
    low: Floats
    high: Floats


def compare(
    frequencies: Floats, moments: RunMoments, rounds: int, runs: int, level: float
) -> Comparison:
    """Test the mean ``frequencies`` of independent runs. P-values allow for the several tests."""
    # Each takes the end of the solver's error that is kindest to the simulation.
    most = np.clip(moments.mean + moments.error, 0, 1)
    least = np.clip(moments.mean - moments.error, 0, 1)
    widest = most * (1 - least)  # the variance of a run that is one long spell
    variance = np.clip(moments.variance + moments.variance_error, 0, widest)
    spell = _spell_scale(moments.relaxation_time, rounds, variance, widest)
    above, below = Tail(runs, variance, 1 - least, spell), Tail(runs, variance, most, spell)
    tests = 2 * len(frequencies)
    chance = np.minimum(above.chance(frequencies - most), below.chance(least - frequencies))
    return Comparison(
        p_values=np.minimum(tests * chance, 1),
        low=np.maximum(frequencies - moments.error - above.margin(level / tests), 0),
        high=np.minimum(frequencies + moments.error + below.margin(level / tests), 1),
    )


def _spell_scale(
    relaxation_time: float | None, rounds: int, variance: Floats, widest: Floats
) -> Floats:
    """The share of a run that one stroke of chance can decide, for each outcome.

    An eigenvalue does not see a spell of fixed length, such as a punishment of 100 rounds. The
    variance does: its ratio to ``widest`` is the mean share of the spell that a round lies in.
    """
    memory = np.inf if relaxation_time is None else max(relaxation_time, 1) / rounds
    spread = np.divide(variance, widest, out=np.zeros_like(variance), where=widest > 0)
    return np.asarray(np.minimum(SPELL_SAFETY * np.maximum(memory, spread), 1))
