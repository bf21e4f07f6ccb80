"""Chains of about 100,000 states against two closed forms.

python -m experiments.evolution.large

Each miss is the largest error in the log of a share, over the error that the solver states.
"""

import time

import numpy as np
from scipy.special import expit, gammaln, logsumexp

from analytic.evolution.process import Process
from analytic.evolution.stationary import long_run, state_count
from experiments.benchmarks.timing import print_table

STAG_HUNT = np.array([[4.0, 0], [3, 2]])


def solved(payoffs, process):
    found = long_run(payoffs, process)
    assert 0 < found.error < 1e-7  # by iteration, and not too cautious
    return found


def miss_of_drift(kinds, process):
    """Without selection the shares are Dirichlet-multinomial."""
    size, mutation = process.size, process.mutation
    if process.birth_death:
        weight = size * mutation / (kinds - 1 - kinds * mutation)
    else:
        weight = 2 * (size - 1) * mutation / ((kinds - 1) * (1 - mutation))
    found = solved(np.random.default_rng(1).random((kinds, kinds)), process)
    expected = (gammaln(found.counts + weight) - gammaln(weight) - gammaln(found.counts + 1)).sum(1)
    expected += gammaln(size + 1) + gammaln(kinds * weight) - gammaln(size + kinds * weight)
    misses = np.append(found.log_shares - expected, found.log_abundance + np.log(kinds))
    return abs(misses).max() / found.error


def miss_of_copies(copies, process):
    """With copies of a stag hunt's two kinds, the number of stag hunters is in detailed balance."""
    size, mutation, selection = process.size, process.mutation, process.selection
    found = solved(np.kron(STAG_HUNT, np.ones((copies, copies))), process)
    counts = np.column_stack([np.arange(size + 1), size - np.arange(size + 1)])
    earned = (counts @ STAG_HUNT.T - np.diag(STAG_HUNT)) / (size - 1)
    crossing = mutation / (2 * copies - 1)  # to one kind
    if process.birth_death:
        parents = counts * (1 + selection * earned)
        parents /= parents.sum(axis=1, keepdims=True)
        joining = parents * (1 - copies * crossing) + parents[:, ::-1] * copies * crossing
    else:
        copying = counts / (size - 1) * expit(selection * (earned - earned[:, ::-1]))
        joining = (1 - mutation) * copying + copies * crossing
    rising, falling = (counts[:, ::-1] * joining).T
    expected = np.append(0, np.cumsum(np.log(rising[:-1] / falling[1:])))
    hunters = found.counts[:, :copies].sum(axis=1)
    logs = [logsumexp(found.log_shares[hunters == count]) for count in range(size + 1)]
    return abs(logs - expected + logsumexp(expected)).max() / found.error


def main():
    rows = []
    for name, miss, given, kinds, process in [
        ("no selection", miss_of_drift, 10, 10, Process(10, 0, 1e-8)),
        ("stag hunt, imitation", miss_of_copies, 3, 6, Process(23, 10, 1e-8)),
        ("stag hunt, birth-death", miss_of_copies, 5, 10, Process(10, 10, 1e-4, True)),
    ]:
        begun = time.process_time()
        figures = f"{miss(given, process):.1g}", f"{time.process_time() - begun:.0f}"
        rows.append([name, kinds, f"{state_count(kinds, process):,}", *figures])
    print_table(["case", "kinds", "states", "miss", "seconds"], rows)


if __name__ == "__main__":
    main()
