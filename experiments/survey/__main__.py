"""How much of the alpha-beta plane ``solve`` covers, and whether its error estimates hold.

python -m experiments.survey --seed 1 [--draws 300] [--every 1] [--records FILE] [--backwards]

Each draw is appended to the records as it finishes, so the same command resumes a broken run.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import ipdsim
from experiments.benchmarks.timing import print_table
from experiments.survey.checks import TOLERANCE, examine
from experiments.survey.draws import draw

MOST_SECONDS, MOST_MEGABYTES = 60, 2000


def simulation_seconds():
    """The processor time of 1e8 rounds on one thread."""
    match, times = ipdsim.Match("learner:alpha=0.8,beta=1"), []
    for _ in range(4):
        begun = time.process_time()
        ipdsim.simulate(match, rounds=1_562_500, replicates=64, seed=1, threads=1)
        times.append(time.process_time() - begun)
    return min(times)


def report(records):
    def tally(check, records=records):
        results = [record[check] for record in records if record[check] is not None]
        return f"{sum(results)} of {len(results)}"

    errors = np.array(
        [
            np.inf
            if r["refusal"] or r["seconds"] > MOST_SECONDS or r["megabytes"] > MOST_MEGABYTES
            else r["error"]
            for r in records
        ]
    )
    costs = np.array([record["seconds"] for record in records]) / simulation_seconds()
    gaps = [record["gap"] / record["error"] for record in records if "gap" in record]
    loose = [record["loose"] for record in records]
    loose_gaps = [record["gap"] / record["error"] for record in loose if "gap" in record]
    rows = [
        ["draws", len(records)],
        ["with several states to lock into", sum(bool(record["states"]) for record in records)],
        *(
            [f"answered to {bound:.0e}", f"{np.mean(errors <= bound):.1%}"]
            for bound in (1e-9, 1e-6, 1e-3)
        ),
        ["refused", int(np.sum(errors == np.inf))],
        ["within their estimate of a finer grid", tally("finer")],
        ["the greatest gap to it, as a share of the estimate", f"{max(gaps, default=0):.2f}"],
        [f"refused at tolerance {TOLERANCE:g}", sum(bool(record["refusal"]) for record in loose)],
        ["at that tolerance, within their estimate of the finer grid", tally("finer", loose)],
        ["the greatest such gap, as a share of the estimate", f"{max(loose_gaps, default=0):.2f}"],
        ["stays within the bounds from escape paths", tally("escapes")],
        ["those bounds single out the longest stay", tally("ordered")],
        ["within the bounds of the positive scheme", tally("positive")],
        ["those bounds narrower than 0.2", tally("decisive")],
        ["finite horizons that agree with simulation", tally("simulated")],
        ["median cost, in simulations of 1e8 rounds", f"{np.median(costs):.2f}"],
        ["greatest cost, in the same", f"{costs.max():.0f}"],
    ]
    print_table(["measure", "result"], rows)
    for check in "finer", "escapes", "positive", "simulated":
        if failed := [record["index"] for record in records if record[check] is False]:
            print(f"Draws that fail the check {check!r}: {failed}")
    if failed := [record["index"] for record in records if record["loose"]["finer"] is False]:
        print(f"Draws that fail the check 'finer' at the tolerance: {failed}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--every", type=int, default=1, help="which draws get the costly checks")
    parser.add_argument("--records", type=Path, default=Path("survey.jsonl"))
    parser.add_argument("--backwards", action="store_true", help="to share with a second process")
    given = parser.parse_args()
    given.records.touch()
    while True:
        earlier = map(json.loads, given.records.read_text().splitlines())
        records = {record["index"]: record for record in earlier if record["seed"] == given.seed}
        if not (missing := set(range(given.draws)) - records.keys()):
            break
        index = max(missing) if given.backwards else min(missing)
        with threadpool_limits(1):
            found = examine(
                draw(given.seed, index), given.seed * 10**6 + index, index % given.every == 0
            )
        with given.records.open("a") as file:
            print(json.dumps({"seed": given.seed, "index": index, **found}), file=file)
    report([records[index] for index in range(given.draws)])


if __name__ == "__main__":
    main()
