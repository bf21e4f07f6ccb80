"""How many learning rules ``solve`` answers, and whether its error estimates hold.

python -m experiments.rule_survey --seed 1 [--draws 200] [--records FILE]

Each draw is appended to the records as it finishes, so the same command resumes a broken run.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from experiments.benchmarks.timing import print_table
from experiments.rule_survey.checks import DEVIATIONS, examine
from experiments.rule_survey.draws import FAMILIES, draw


def column(records):
    def values(key):
        return np.array([record[key] for record in records if key in record])

    def within(key, most):
        return f"{(values(key) <= most).sum()} of {len(values(key))}"

    return {
        "draws": len(records),
        "with ends that absorb": int(values("absorbs").sum()),
        **{f"answered to {most:.0e}": (values("error") <= most).sum() for most in (1e-6, 1e-3)},
        "refused": len(values("refusal")),
        "agree with simulation": within("deviations", DEVIATIONS),
        "its median standard error": f"{np.median(values('stderr')):.0e}",
        "long runs too slow to simulate": int((values("stands") == 0).sum()),
        "within their estimate of a finer fit": within("finer", 1),
        "the greatest gap to it, over the estimate": f"{max(values('finer'), default=0):.2f}",
        "median seconds": f"{np.median(values('seconds')):.2f}",
        "most seconds": f"{values('seconds').max():.0f}",
    }


def report(records):
    columns = [column([r for r in records if r["family"] == family]) for family in FAMILIES]
    rows = [[measure, *(each[measure] for each in columns)] for measure in columns[0]]
    print_table(["measure", *FAMILIES], rows)
    for record in records:
        if record.get("deviations", 0) > DEVIATIONS or record.get("finer", 0) > 1:
            print("Fails a check:", record)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--records", type=Path, default=Path("rule_survey.jsonl"))
    given = parser.parse_args()
    given.records.touch()
    earlier = map(json.loads, given.records.read_text().splitlines())
    records = {record["index"]: record for record in earlier if record["seed"] == given.seed}
    for index in sorted(set(range(given.draws)) - records.keys()):
        found = examine(draw(given.seed, index), seed=given.seed * 10**6 + index)
        records[index] = {"seed": given.seed, "index": index, **found}
        with given.records.open("a") as file:
            print(json.dumps(records[index]), file=file)
    report([records[index] for index in range(given.draws)])


if __name__ == "__main__":
    main()
