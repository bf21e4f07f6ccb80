"""Galla's noise-driven cycles (2009): learners whose mean dynamics come to rest keep circling.

In matching pennies, each player updates on the mean earnings of a batch of N rounds. Near the rest
point the two log odds u follow u' = J u + e. J is the Jacobian of the mean dynamics, and e is the
sampling error of a batch, of variance V / N in each coordinate. Here J is a rotation times a
number, so with its eigenvalues l, N times one log odds has

    variance V / (1 - |l|^2),    spectrum V / 2 times the sum over l of 1 / |exp(i w) - l|^2.

Run with ``python -m experiments.noisy_cycles [picture.png]``.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import welch

import ipdsim

ALPHA, GAIN = 0.98, 0.1  # the gain is alpha x beta
V = (2 * GAIN) ** 2  # heads earn 2 more or 2 less than tails, with even chances
BATCHES = 1, 10, 100
UPDATES, SETTLING, SEGMENT = 2048, 300, 1024
SEEDS, REPLICATES = 32, 4  # each seed is one record, which then fits in memory


class BatchLearner(ipdsim.Rule):
    """The state: the log odds of the first action, its earnings' lead in this batch, the count."""

    batch: int = 1

    def start(self, seat):
        return [0.0, 0.0, 0.0]

    def logit(self, state, action):
        return state[0] if action == 0 else 0.0

    def learn(self, state, own, other, earnings):
        state[1] += earnings[0] - earnings[1]
        state[2] += 1
        if state[2] >= self.batch:
            state[0] = ALPHA * state[0] + GAIN * state[1] / self.batch
            state[1] = state[2] = 0.0


def match(batch):
    return ipdsim.Match(BatchLearner(batch=batch), game="matching-pennies")


def theory():
    """The scaled variance, and the scaled spectrum as a function of radians per update."""
    (rest,) = ipdsim.dynamics(match(1)).rest_points
    return V / (1 - rest.radius**2), lambda angles: sum(
        V / 2 / abs(np.exp(1j * angles) - value) ** 2 for value in rest.eigenvalues
    )


def log_odds(batch, seed):
    """[replicate, update]: the row's, times the root of the batch."""
    record = ipdsim.simulate(
        match(batch),
        rounds=UPDATES * batch,
        burn_in=SETTLING * batch,
        replicates=REPLICATES,
        seed=seed,
        record=True,
        progress=False,
    ).record
    first = record[(record["state_2"] == 0) & (record["seat"] == record["seat"].iloc[0])]
    return first.pivot(index="replicate", columns="round", values="state_0").to_numpy() * batch**0.5


def spectrum(runs):
    """Radians per update, and the mean power there, whose mean over a turn is the variance."""
    cycles, power = welch(runs, nperseg=SEGMENT, detrend=False)
    return 2 * np.pi * cycles[1:-1], power.mean(axis=0)[1:-1] / 2


def peak(angles, power):
    """The middle of the part above half the greatest power, which is steadier than the top."""
    return np.average(angles, weights=np.maximum(power - power.max() / 2, 0))


def main():
    variance, predicted = theory()
    figure, ax = plt.subplots(figsize=(5, 3.4), layout="constrained")
    print("batch    N x variance      peak, radians per update")
    for batch, colour, marker in zip(
        BATCHES, ("#de8f05", "#029e73", "#0173b2"), "^so", strict=True
    ):
        runs = np.vstack([log_odds(batch, seed) for seed in range(SEEDS)])
        squares, (angles, power) = (runs**2).mean(axis=1), spectrum(runs)
        error = squares.std(ddof=1) / len(squares) ** 0.5
        print(f"{batch:<8} {squares.mean():.3f} +- {error:.3f}    {peak(angles, power):.4f}")
        ax.plot(angles, power, marker, color=colour, markersize=3, label=f"batches of {batch}")
    fine = np.linspace(0, 0.3, 30_001)
    print(f"theory   {variance:.5f}           {fine[predicted(fine).argmax()]:.4f}")
    ax.plot(fine, predicted(fine), color="black", linewidth=1, label="linear theory")
    ax.set(xlim=(0, 0.3), xlabel="radians per update", ylabel="N x power of the row's log odds")
    ax.legend()
    if len(sys.argv) > 1:
        figure.savefig(sys.argv[1], dpi=130)


if __name__ == "__main__":
    main()
