"""How often ``validate`` accuses a correct simulator, and how often it catches a wrong one.

    python -m experiments.calibration [--seeds 1000] [--only TEXT]

Prints two Markdown tables, and exits with 1 if a false-alarm rate is above the level.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
from scipy import stats

import ipdsim
from ipdsim import Learner, Match

LEVEL = 0.01
TEXTBOOK = "R=3,S=0,T=5,P=1"


@dataclass(frozen=True)
class Case:
    """Runs judged against ``match``. A wrong simulator plays ``played`` instead."""

    name: str
    match: Match
    rounds: int | None
    replicates: int
    played: Match | None = None
    continuation: float | None = None
    order: int = 1

    @property
    def length(self) -> str:
        return f"{self.rounds:,}" if self.rounds else f"continuation {self.continuation}"


FAST = Match(Learner(0.5, 0.5))
HEADLINE = Match(Learner(0.8, 1))
SLOW = Match(Learner(0.85, 1))
SKEWED = Match(Learner(0.8, 0.5), game=TEXTBOOK, noise=0.02)
RARE = Match(Learner(0.5, 3), game="R=-1,S=-1,T=3,P=3")
WINDOWS = Match(Learner(0.9, 0.5, memory=4), Learner(0.6, 1, memory=2), game=TEXTBOOK)
LOCKED = Match(Learner(0.9, 1), game=TEXTBOOK)
ESCAPING = Match(Learner(0.95, 1))  # defects for thousands of rounds, then cooperates for good
RARE_STATE = Match(Learner(0.9, 1, initial=(0, 4)), game=TEXTBOOK)
GRIM = Match("grim", game=TEXTBOOK, noise=1e-4)
EXTORTED = Match("extort:chi=3", Learner(0.7, 0.5), game=TEXTBOOK, noise=0.01)

CORRECT = [
    Case("quick to forget", FAST, 1, 64),
    Case("quick to forget", FAST, 20, 1),
    Case("quick to forget", FAST, 100, 4096),
    Case("quick to forget", FAST, 100_000, 1),
    Case("quick to forget", FAST, 100_000, 64),
    Case("headline", HEADLINE, 100, 64),
    Case("headline", HEADLINE, 1000, 4),
    Case("headline", HEADLINE, 10_000, 1),
    Case("headline", HEADLINE, 1_000_000, 64),
    Case("slow to forget", SLOW, 100, 64),
    Case("slow to forget", SLOW, 10_000, 1),
    Case("slow to forget", SLOW, 100_000, 64),
    Case("skewed runs", SKEWED, 1000, 1),
    Case("skewed runs", SKEWED, 1000, 64),
    Case("rare outcomes", RARE, 10_000, 64),
    Case("finite memory", WINDOWS, 10_000, 64),
    Case("locked in", LOCKED, 1000, 1),
    Case("locked in", LOCKED, 1000, 1024),
    Case("locked in", LOCKED, 100_000, 64),
    Case("locked in, one escape", ESCAPING, 100_000, 1),
    Case("locked in, one escape", ESCAPING, 100_000, 64),
    Case("locked in, a rare state", RARE_STATE, 1000, 64),
    Case("grim with rare noise", GRIM, 100, 64),
    Case("grim with rare noise", GRIM, 100_000, 4),
    Case("learner against extortioner", EXTORTED, 10_000, 64),
    Case("sequences of 3", HEADLINE, 10_000, 64, order=3),
    Case("uncertain end", HEADLINE, None, 1, continuation=0.9),
    Case("uncertain end", HEADLINE, None, 4096, continuation=0.9),
    Case("uncertain end", FAST, None, 4, continuation=0.9999),
    Case("uncertain end, locked in", LOCKED, None, 64, continuation=0.999),
]
WRONG = [
    Case("alpha 0.8005 for 0.8", HEADLINE, 1_000_000, 64, Match(Learner(0.8005, 1))),
    Case("alpha 0.7995 for 0.8", HEADLINE, 1_000_000, 64, Match(Learner(0.7995, 1))),
    Case(
        "locked in, alpha 0.85 for 0.9", LOCKED, 1000, 4096, Match(Learner(0.85, 1), game=TEXTBOOK)
    ),
    Case("locked in, beta 0.9 for 1", LOCKED, 1000, 4096, Match(Learner(0.9, 0.9), game=TEXTBOOK)),
    Case(
        "locked in, noise 0.001 for 0",
        LOCKED,
        100_000,
        64,
        Match(LOCKED.row, game=TEXTBOOK, noise=0.001),
    ),
    Case(
        "locked in, one escape, alpha 0.945 for 0.95",
        ESCAPING,
        100_000,
        1024,
        Match(Learner(0.945, 1)),
    ),
    Case(
        "uncertain end, alpha 0.79 for 0.8", HEADLINE, None, 100_000, Match(Learner(0.79, 1)), 0.9
    ),
]


def run(case: Case, seeds: int) -> list[tuple[bool, bool, bool]]:
    """For each seed: whether validate objects, whether a t-test would, and ``mixed``."""
    results = []
    for seed in range(seeds):
        simulation = ipdsim.simulate(
            case.played or case.match,
            rounds=case.rounds,
            replicates=case.replicates,
            continuation=case.continuation,
            order=case.order,
            seed=seed,
            progress=False,
        )
        validation = ipdsim.judge(simulation, case.match, level=LEVEL)
        results.append((not validation.agrees, t_test_objects(validation), validation.mixed))
    return results


def t_test_objects(validation: ipdsim.Validation) -> bool:
    """The usual test, for comparison: Student's t over replicates, with the level shared out."""
    counts = validation.simulation.counts
    replicates, outcomes = counts.shape
    if replicates == 1:
        return False
    runs = counts / counts.sum(axis=1).mean()
    errors = runs - runs.sum(axis=1, keepdims=True) * list(validation.expected.values())
    limit = stats.t.isf(LEVEL / outcomes / 2, replicates - 1) / np.sqrt(replicates)
    margins = limit * errors.std(axis=0, ddof=1) + validation.moments.error
    return bool((abs(errors.mean(axis=0)) > margins).any())


def table(cases: list[Case], seeds: int, title: str) -> list[float]:
    """Print one row for each case, and return the shares of seeds at which validate objects."""
    print(
        f"| case | rounds | replicates | long enough | {title} in {seeds:,} seeds | by a t-test |"
    )
    print("|---|--:|--:|---|--:|--:|")
    rates = []
    for case in cases:
        objections, by_t_test, mixed = np.sum(run(case, seeds), axis=0)
        cells = [case.name, case.length, f"{case.replicates:,}", "yes" if mixed else "no"]
        cells += [f"{objections:,}", f"{by_t_test:,}" if case.replicates > 1 else "n/a"]
        print(f"| {' | '.join(cells)} |", flush=True)
        rates.append(objections / seeds)
    print()
    return rates


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=1000, help="a tenth for wrong simulators")
    parser.add_argument("--only", default="", help="run the cases whose name has this text")
    given = parser.parse_args()
    alarms = table([c for c in CORRECT if given.only in c.name], given.seeds, "false alarms")
    table([c for c in WRONG if given.only in c.name], max(given.seeds // 10, 1), "caught")
    return int(max(alarms, default=0) > LEVEL)


if __name__ == "__main__":
    sys.exit(main())
