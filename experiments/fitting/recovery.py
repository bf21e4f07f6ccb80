"""How often intervals hold the truth, and how often the true model is told from the others.

    python -m experiments.fitting.recovery [coverage] [confusion] [bias] [--sets 200]

A data set is one session of ``laboratory``. Every second one carries its state over.
"""

import argparse
from collections import Counter

import numpy as np
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

import ipdsim
from experiments.benchmarks.timing import print_table
from experiments.fitting.laboratory import GAME, SUBJECTS, laboratory
from ipdsim.fitting.baseline import Baseline
from ipdsim.fitting.inference import deal_folds, estimates, held_out
from ipdsim.fitting.likelihood import ModelLikelihood
from ipdsim.fitting.models import parse_model
from ipdsim.fitting.sample import Sample
from ipdsim.fitting.search import search
from ipdsim.specifications.play import read_play

MIXTURE = "alld+allc+grim+tft"
TRUTHS = {
    "learner": {"alpha": 0.6, "beta": 0.05},
    "bush-mosteller": {"rate": 0.4, "aspiration": 30},
    "roth-erev": {"forgetting": 0.2, "experimentation": 0.15},
    "ewa": {"phi": 0.7, "delta": 0.4, "kappa": 0.3, "sensitivity": 0.1},
    "learner:foregone=fit": {"alpha": 0.6, "beta": 0.05, "foregone": 0},
    MIXTURE: {"alld": 0.3, "allc": 0, "grim": 0.3, "tft": 0.4, "tremble": 0.08},
    "baseline": {"cooperation": 0.5, "spread": 0.5},
}
RIVALS = [name for name in TRUTHS if ":" not in name]


def session(model, number, purpose):
    """The sample, whether it was carried over, and the generator."""
    random = np.random.default_rng([purpose, list(TRUTHS).index(model), number])
    truth, carry_over = dict(TRUTHS[model]), bool(number % 2)
    tremble = truth.pop("tremble", 0)
    if model == MIXTURE:
        players, carry_over = (
            random.choice(list(truth), SUBJECTS, p=list(truth.values())).tolist(),
            False,
        )
    elif model == "baseline":
        players, carry_over = [f"random:p={p}" for p in random.beta(0.5, 0.5, SUBJECTS)], False
    else:
        settings = ",".join(f"{name}={value}" for name, value in truth.items())
        players = [f"{model.partition(':')[0]}:{settings}"] * SUBJECTS
    data = laboratory(players, random, carry_over, tremble)
    return Sample(read_play(data, GAME)), carry_over, random


def likelihood(model, sample, carry_over):
    if model == "baseline":
        return Baseline(sample)
    return ModelLikelihood(parse_model(model), sample, carry_over)


def coverage(sets):
    rows = []
    for model, truth in TRUTHS.items():
        found = {name: [] for name in truth}
        for number in range(sets):
            sample, carry_over, random = session(model, number, 0)
            own = likelihood(model, sample, carry_over)
            for item, estimate in zip(
                own.ranges, estimates(own, search(own, random, 10))[1], strict=True
            ):
                found[item.name].append([estimate.value, *estimate.interval])
        for name, value in truth.items():
            middle, low, high = np.transpose(found[name])
            covered = np.mean((low <= value) & (value <= high))
            medians = (f"{np.median(part):.3g}" for part in (middle, high - low))
            rows.append([f"`{model}`", name, value, *medians, f"{covered:.1%}"])
    print_table(["model", "parameter", "truth", "median estimate", "median width", "covered"], rows)


def confusion(sets):
    rows = []
    for model in RIVALS:
        first, misled = Counter(), 0
        for number in range(sets):
            sample, _, random = session(model, number, 1)
            folds, scores = deal_folds(sample.clusters, random), {}
            for rival in RIVALS:
                ways = (False,) if rival in (MIXTURE, "baseline") else (False, True)
                tried = (likelihood(rival, sample, way) for way in ways)
                each = (held_out(own, search(own, random, 3)[0], folds) for own in tried)
                scores[rival] = max(each, key=np.sum)
            first[best := max(scores, key=lambda name: scores[name].sum())] += 1
            gaps = scores[best] - scores[model]
            misled += gaps.sum() > stdtrit(SUBJECTS - 1, 0.975) * sample.variance(gaps)[0, 0] ** 0.5
        rows.append(
            [f"`{model}`", *(f"{first[r] / sets:.0%}" for r in RIVALS), f"{misled / sets:.0%}"]
        )
    print_table(["truth", *(f"`{name}`" for name in RIVALS), "truth clearly beaten"], rows)


def bias(sets):
    """Wilcox's: subjects who differ in sensitivity seem to ignore foregone payoffs."""
    pooled, varied = "learner:foregone=fit", "learner:foregone=fit,beta=varies"
    values, covered, warned = [], [], 0
    for number in range(sets):
        random = np.random.default_rng([2, number])
        betas = 0.03 * np.exp(random.normal(size=SUBJECTS))
        data = laboratory([ipdsim.Learner(0.8, beta, foregone=1) for beta in betas], random, True)
        result = ipdsim.fit(data, pooled, varied, game=GAME, carry_over=True, starts=2)
        values.append([result[model].parameters["foregone"] for model in (pooled, varied)])
        covered.append([result[model].interval["foregone"][1] == 1 for model in (pooled, varied)])
        warned += any("beta=varies" in note for note in result[pooled].notes)
    rows = zip((pooled, varied), np.median(values, axis=0), np.sum(covered, axis=0), strict=True)
    header = ["model", "median `foregone`, where the truth is 1", "covered"]
    print_table(
        header, [[f"`{m}`", f"{value:.2f}", f"{held} of {sets}"] for m, value, held in rows]
    )
    print(f"The pooled fit pointed to beta=varies in {warned} of {sets}.")


def main():
    parts = {"coverage": (coverage, 1), "confusion": (confusion, 8), "bias": (bias, 20)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--sets", type=int, default=200, help="confusion takes 1/8, and bias 1/20")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.parts:
            run, divisor = parts[name]
            run(max(arguments.sets // divisor, 1))


if __name__ == "__main__":
    main()
