"""The chance that one mutant takes over, and the abundance of each kind if mutations are rare.

With k mutants among N, let g(k) be the chance of losing one over that of gaining one. One mutant
fixes with chance 1 / (1 + g(1) + g(1) g(2) + ... + g(1) ... g(N - 1)). The products may fall far
below the least float and then rise far above the greatest, so they are kept as logarithms.
"""

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import UnsolvableError
from analytic.evolution.elimination import dense_log_stationary
from analytic.evolution.process import LEAST_FITNESS, Process
from analytic.markov.gth import log_stationary

MAX_TERMS = 2 * 10**9  # size times kinds squared: about a minute
BATCH_TERMS = 200_000  # which stay in the cache


def log_fixation(payoffs: Floats, process: Process, favour: float = 0) -> Floats:
    """[resident, mutant]. On the diagonal is the neutral chance, 1 / size.

    ``favour`` is added to the mutants' payoffs, and taken from the residents'.
    """
    kinds, size = len(payoffs), process.size
    if size * kinds**2 > MAX_TERMS:
        raise UnsolvableError(
            f"size times the square of the kinds may be {MAX_TERMS:,}, got size {size:,} and "
            f"{kinds:,} kinds. Use a smaller size or fewer kinds."
        )
    residents, mutants = np.divmod(np.arange(kinds**2)[:, None], kinds)
    logs = np.empty(kinds**2)
    batch, held, new = 1 + BATCH_TERMS // size, payoffs - favour, payoffs + favour
    for first in range(0, kinds**2, batch):
        r, m = residents[first : first + batch], mutants[first : first + batch]
        products = _log_products(held[r, r], held[r, m], new[m, r], new[m, m], process)
        top = np.maximum(products.max(axis=1), 0)
        total = np.exp(-top) + np.exp(products - top[:, None]).sum(axis=1)
        logs[first : first + batch] = -top - np.log(total)
    table = logs.reshape(kinds, kinds)
    if process.birth_death:  # a mutant that cannot breed, among residents that can, never fixes
        around = ((size - 2) * np.diag(held)[:, None] + held) / (size - 1)
        barren = process.fitness(new.T) == LEAST_FITNESS
        table[barren & (process.fitness(around) > LEAST_FITNESS)] = -np.inf
    return table


def _log_products(rr: Floats, rm: Floats, mr: Floats, mm: Floats, process: Process) -> Floats:
    """[pair, k - 1]: log g(1) ... g(k). ``rm`` is a resident's payoff against a mutant."""
    size = process.size
    k = np.arange(1.0, size)
    if process.birth_death:
        resident = process.fitness(rr + (rm - rr) * (k / (size - 1)))
        mutant = process.fitness(mr + (mm - mr) * ((k - 1) / (size - 1)))
        return np.cumsum(np.log(resident / mutant), axis=1)
    # The residents' lead is linear in k, so its sum has a closed form and gathers no rounding.
    slope = ((rm - rr) - (mm - mr)) / (size - 1)
    first = (rr - mr) + (rm - rr) / (size - 1)
    return np.asarray(process.selection * k * (first + slope * ((k - 1) / 2)))


def log_abundance(log_chances: Floats) -> Floats:
    """The log of the share of the time for which each kind is the resident.

    Where some kinds can never be displaced, the first resident is equally likely to be any kind.
    """
    if np.isfinite(log_chances).all():
        return dense_log_stationary(log_chances)
    return log_stationary(log_chances, np.ones(len(log_chances)))
