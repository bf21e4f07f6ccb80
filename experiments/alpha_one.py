"""How often alpha = 1 is solved in random 2x2 games, how well, and whether simulation agrees.

    python -m experiments.alpha_one [--draws 24]

Payoffs are normal with deviation 2 and the betas log-uniform from 0.25 to 2. Every other draw has
noise, initial scores and foregone payoffs. Exits with 1 if a finite horizon disagrees.
"""

import argparse
import sys
import time

import numpy as np

from ipdsim import Game, Learner, Match, UnsolvableError, simulate, solve

ROUNDS, LATE, RUNS = 2000, 20_000, 10_000
MOST_DEVIATIONS = 4.5


def draw(seed: int) -> Match:
    generator = np.random.default_rng(seed)
    game = Game(*generator.normal(0, 2, (2, 2, 2)))
    betas = np.exp(generator.uniform(np.log(0.25), np.log(2), 2))
    if seed % 2 == 0:
        return Match(*(Learner(1, beta) for beta in betas), game=game)
    players = (
        Learner(1, beta, initial=generator.normal(), foregone=generator.uniform(0, 0.5))
        for beta in betas
    )
    return Match(*players, game=game, noise=generator.uniform(0, 0.05))


def trial(match: Match, long_run: bool) -> tuple[list[str], float]:
    """The table's cells, and the distance from a simulation in standard errors."""
    began = time.process_time()
    try:
        solution = solve(match) if long_run else solve(match, burn_in=ROUNDS, rounds=1)
    except UnsolvableError:
        return ["refused", f"{time.process_time() - began:.1f}", ""], 0
    seconds = time.process_time() - began
    burn_in, rounds, runs = (LATE, LATE, RUNS // 20) if long_run else (ROUNDS, 1, RUNS)
    run = simulate(match, burn_in=burn_in, rounds=rounds, replicates=runs, seed=1, progress=False)
    exact, played = (np.array(list(result.frequencies.values())) for result in (solution, run))
    # The plain error, which the result withholds for a rare outcome. One that no run happened to
    # end in has no spread, so one run's worth is added.
    spread = (run.counts / rounds).std(axis=0, ddof=1) / np.sqrt(runs) + 1 / runs + solution.error
    distance = float((np.abs(exact - played) / spread).max())
    return [f"{solution.error:.0e}", f"{seconds:.1f}", f"{distance:.1f}"], distance


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=24)
    print(
        "| draw | round 2,001: error | seconds | distance | long run: error | seconds | distance |"
    )
    print("| --- " * 7 + "|")
    worst = 0.0
    for seed in range(parser.parse_args().draws):
        (finite, distance), (endless, _) = (trial(draw(seed), flag) for flag in (False, True))
        worst = max(worst, distance)
        print(f"| {' | '.join([str(seed), *finite, *endless])} |", flush=True)
    return int(worst > MOST_DEVIATIONS)


if __name__ == "__main__":
    sys.exit(main())
