"""Standard errors of simulated frequencies, or the reason why the runs cannot support them.

Rounds are correlated but replicates are independent, so an error comes from the spread between
replicates. It describes the expected frequency over runs of this length, not the long run.
"""

import numpy as np
from numpy.typing import NDArray

# A spread needs a few runs, and an outcome that only a few runs show has an unknown tail.
MIN_REPLICATES = 4
MIN_OCCURRENCES = 10
# Play counts as settled when an outcome is this many times rarer in the runs' second halves.
SETTLED_RATIO = 4
NEGLIGIBLE = 0.1  # of a variance, which is 5% of an error


def standard_errors(
    counts: NDArray[np.int64],
    late: NDArray[np.int64],
    *,
    certain: NDArray[np.bool_],
    reach: float = 1,
) -> tuple[NDArray[np.float64], list[str]]:
    """Errors of total counts over total rounds, NaN where there is none, and notes on them.

    ``counts`` is indexed [replicate, outcome], and ``late`` is its part from the second half of
    each run. ``certain`` marks the outcomes whose counts chance cannot change, and ``reach``
    is the share of a replicate that one rare fate can move.
    """
    replicates = len(counts)
    if certain.all():
        return np.zeros(len(certain)), []
    if replicates < MIN_REPLICATES:
        return np.where(certain, 0.0, np.nan), [
            f"No standard errors: {MIN_REPLICATES} replicates are the fewest that can show how "
            "runs differ, and a locked-in run looks steady from within. Use more, or validate."
        ]
    lengths = counts.sum(axis=1, dtype=float)
    totals = counts.sum(axis=0, dtype=float)
    frequencies = totals / lengths.sum()
    residuals = counts - lengths[:, None] * frequencies
    variances = (residuals**2).sum(axis=0) * replicates / (replicates - 1) / lengths.sum() ** 2
    rare = (totals < MIN_OCCURRENCES) | (np.count_nonzero(counts, axis=0) < MIN_REPLICATES)
    rare |= lengths.sum() - totals < MIN_OCCURRENCES
    notes = []
    stray = (reach * np.maximum(frequencies, 1 - frequencies) / replicates) ** 2
    if _settled(totals, late) and (stray > NEGLIGIBLE * variances)[~certain].any():
        variances += stray
        notes.append(
            "Play settles down during these runs, so they may have missed a rare fate. "
            "The standard errors allow for one such fate."
        )
    if (rare & ~certain).any():
        notes.append(
            f"No standard error for an outcome that occurred, or failed to, fewer than "
            f"{MIN_OCCURRENCES} times or in fewer than {MIN_REPLICATES} replicates."
        )
    return np.where(certain, 0.0, np.where(rare, np.nan, np.sqrt(variances))), notes


def _settled(totals: NDArray[np.float64], late: NDArray[np.int64]) -> bool:
    """Whether some outcome dies out, as happens when every run falls into a well and stays."""
    second = late.sum(axis=0, dtype=float)
    first = totals - second
    return bool(((first >= MIN_REPLICATES) & (SETTLED_RATIO * second < first)).any())
