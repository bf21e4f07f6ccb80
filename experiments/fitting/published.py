"""Fits to the experiment of Dal Bo and Frechette (2011), beside values found independently.

    python -m experiments.fitting.published DF2011.csv

The data is not part of this project: docs/fitting-checks.md says where to get it. The shares are
those of the paper's table 7. The other values come from a likelihood that was written separately.
"""

import argparse
import sys

import pandas as pd

import ipdsim
from experiments.benchmarks.timing import print_table

GAME, COLUMNS = "R=40,S=12,T=50,P=25", "match=game,R=reward"
FOUR, STRATEGIES = "learner:foregone=fit,initial=fit", "alld+allc+grim+tft+pavlov"

# Treatment, model, whether it is carried over, log-likelihood, estimates and their errors.
KNOWN = [
    ("D75R40", "learner", False, -398.974737, "alpha=0.417532 beta=0.111701", "0.0947 0.0395"),
    ("D75R40", "learner", True, -334.400581, "alpha=0.585910 beta=0.054018", "0.0846 0.0157"),
    (
        "D75R40",
        FOUR,
        True,
        -322.545139,
        "alpha=0.612407 beta=0.048027 foregone=0.000000 initial=31.740",
        "",
    ),
    (
        "D75R40",
        "memory-one:opening=fit",
        False,
        -329.807797,
        "opening=0.659091 cc=0.978469 cd=0.407407 dc=0.481481 dd=0.094203",
        "",
    ),
    (
        "D75R40",
        "bush-mosteller:opening=fit",
        False,
        -411.807843,
        "opening=0.673643 rate=0.613258 aspiration=13.4697",
        "",
    ),
    (
        "D75R40",
        STRATEGIES,
        False,
        -310.905375,
        "alld=0.109233 allc=0.296464 grim=0.266971 tft=0.327332 pavlov=0.000000 tremble=0.091344",
        "",
    ),
    ("all", "learner", False, -3348.610643, "alpha=0.537989 beta=0.089880", "0.0366 0.0111"),
    ("all", "learner", True, -2428.919656, "alpha=0.650143 beta=0.049033", ""),
    (
        "all",
        FOUR,
        False,
        -3288.869045,
        "alpha=0.508441 beta=0.122608 foregone=0.251141 initial=-2.5758",
        "",
    ),
]
TABLE_7 = {
    "D5R32": (0.92, 0, 0, 0.08, 0, 0),
    "D5R40": (0.78, 0.08, 0.04, 0.10, 0, 0),
    "D5R48": (0.53, 0.07, 0, 0.38, 0.02, 0),
    "D75R32": (0.65, 0, 0, 0.35, 0, 0),
    "D75R40": (0.11, 0.30, 0.27, 0.33, 0, 0),
    "D75R48": (0, 0.08, 0.12, 0.56, 0, 0.24),
}


def fitted(data, treatment, model, carry_over=False, game=GAME):
    rows = data if treatment == "all" else data[data.treatment == treatment]
    return ipdsim.fit(rows, model, game=game, columns=COLUMNS, carry_over=carry_over)[model]


def agrees(value, text):
    """To one unit in the last digit given."""
    return abs(value - float(text)) <= 10.0 ** -len(text.partition(".")[2])


def estimates(data):
    rows, checks = [], []
    for treatment, model, carry_over, log_likelihood, values, errors in KNOWN:
        found = fitted(data, treatment, model, carry_over)
        known = dict(item.split("=") for item in values.split())
        own = [agrees(found.estimates[name].value, text) for name, text in known.items()]
        own += [
            agrees(found.stderr[name], text)
            for name, text in zip(known, errors.split(), strict=False)
        ]
        checks += [*own, agrees(found.log_likelihood, f"{log_likelihood:.6f}")]
        shown = ", ".join(f"{name} {found.estimates[name].value:.6f}" for name in known)
        scores = f"{found.log_likelihood:.6f}", f"{log_likelihood:.6f}"
        rows.append([treatment, found.label, shown, *scores, "yes" if all(own) else "NO"])
    print_table(["treatment", "model", "estimates", "log-likelihood", "known", "all agree"], rows)
    return checks


def shares(data):
    model = f"{STRATEGIES}+t2"
    result = ipdsim.fit(data, model, columns="match=game", by="treatment")
    rows, checks = [], []
    for treatment, published in TABLE_7.items():
        pairs = list(zip(result[model, treatment].shares.values(), published, strict=True))
        checks += [round(own, 2) == known for own, known in pairs]
        rows.append([treatment, *(f"{own:.3f} ({known:.2f})" for own, known in pairs)])
    print_table(["treatment", *model.split("+")], rows)
    print(f"{sum(checks)} of {len(checks)} shares round to the published ones, in brackets.\n")
    return checks


def traps(data):
    ridge = fitted(data, "D5R40", FOUR)
    print(f"D5R40, {FOUR}:", *ridge.notes, sep="\n  ")
    table = fitted(data, "D5R32", "memory-one:opening=fit")
    shown = table.to_dict()["predictions"]["cooperation"]
    endless = ipdsim.solve(ipdsim.Match(table)).frequencies
    print(
        f"D5R32: cooperation is {shown['observed']:.3f}. Memory-one predicts "
        f"{shown['predicted']:.3f}, and {endless['CC'] + endless['CD']:.3f} in the long run."
    )
    lower = data.assign(reward=data.reward - 25)
    moved = fitted(lower, "all", "learner", game="R=15,S=-13,T=25,P=0").log_likelihood
    print(f"With 25 points less, the pooled learner's log-likelihood is {moved:.0f}.\n")
    pooled = ipdsim.fit(data, "learner", f"{STRATEGIES}+t2", game=GAME, columns=COLUMNS)
    print(*pooled.report()[1:3], sep="\n\n")
    return [
        ridge.status.get("beta") == "no maximum",
        round(shown["predicted"], 3) == 0.077,
        round(moved) == -4225,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="DF2011 from the R package stratEst, as CSV")
    data = pd.read_csv(parser.parse_args().data)
    data["reward"] = data.treatment.str.partition("R")[2].astype(int)
    checks = [*estimates(data), *shares(data), *traps(data)]
    print(f"\n{sum(checks)} of {len(checks)} values agree.")
    sys.exit(not all(checks))


if __name__ == "__main__":
    main()
