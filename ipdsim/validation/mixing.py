"""Whether a run is long enough to stand for the long run. This is no part of the verdict.

It is if both hold:

- it has had time to leave any state that it fell into, and
- what remains of its opening moves no frequency by more than a standard error, or by ``BIAS``.

Both are computed, so the answer does not depend on the seed.
"""

import math
from dataclasses import dataclass

import numpy as np

from ipdsim.core import options
from ipdsim.solution import RunMoments, Solution
from ipdsim.specifications.match import Horizon
from ipdsim.validation.comparison import mean_length

# Over 50 relaxation times, the spread of a run is a fifth of that of a locked-in one, or less.
RELAXATION_TIMES = 50
# A difference that no plot shows. Without it, play with no chance in it would never be mixed.
BIAS = 1e-3


@dataclass(frozen=True)
class Mixing:
    """The answer, its reason in words, and a number of rounds that would do, if one is known."""

    mixed: bool
    reason: str
    rounds_needed: float | None = None


def assess_mixing(
    moments: RunMoments, long_run: Solution | None, horizon: Horizon, runs: int
) -> Mixing:
    if long_run is None:
        return Mixing(False, "the long run is not known, so nothing shows that the runs reach it.")
    gaps = np.abs(moments.mean - list(long_run.frequencies.values()))
    spread = np.sqrt(np.maximum(moments.variance, 0))
    unbiased = bool((gaps <= np.maximum(spread / math.sqrt(runs), BIAS)).all())
    time = moments.relaxation_time
    if time is None or math.isinf(time):
        # A cycle never relaxes, yet its average settles. Rival fates show in the spread of runs.
        if unbiased and spread.max() ** 2 <= BIAS:
            return Mixing(True, "every run comes close to the long run.")
        return Mixing(False, "single runs differ from the long run, and may do so at any length.")
    forgetting = f"play forgets its past in {_about(time)}"
    length = horizon.burn_in + mean_length(horizon)
    if unbiased and length >= RELAXATION_TIMES * time:
        return Mixing(True, f"{forgetting}, so the runs stand for the long run.")
    needed = _rounds_needed(float(gaps.max()), time, mean_length(horizon))
    remedy = f"Runs of {_count(needed)} rounds would stand for it."
    if needed > options.ROUNDS.high:
        remedy = "No run that can be simulated would stand for it."
    reason = (
        f"{forgetting}, and these runs differ from the long run by up to {gaps.max():.2g} "
        f"on average. {remedy}"
    )
    return Mixing(False, reason, needed)


def _rounds_needed(gap: float, time: float, rounds: float) -> float:
    """A length that meets both conditions with the same burn-in: 1, 2 or 5 times a power of ten.

    A transient of this relaxation time has shown the share 1 - exp(-rounds / time) of its total
    effect on the counts, and a longer run divides that total by its own length.
    """
    shown = -math.expm1(-rounds / time) if time else 1.0
    least = max(RELAXATION_TIMES * time, gap * rounds / shown / BIAS, rounds + 1)
    if least > 1e300:
        return math.inf
    decade = 10.0 ** math.floor(math.log10(least))
    return min(step * decade for step in (1, 2, 5, 10) if step * decade >= least)


def _about(time: float) -> str:
    return "a round or so" if time < 1.5 else f"about {_count(float(f'{time:.2g}'))} rounds"


def _count(rounds: float) -> str:
    return (
        f"{rounds:,.0f}" if rounds < 1e9 else f"{rounds:.2g}".replace("e+0", "e").replace("+", "")
    )
