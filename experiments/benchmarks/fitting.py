"""The speed of a fit, beside a plain Python likelihood under SciPy. Times are the processor's.

    python -m experiments.benchmarks.fitting [DF2011.csv]

Without a file, the data are simulated sessions of about that size.
"""

import math
import sys
import time

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

import ipdsim
from experiments.benchmarks.timing import print_table
from experiments.fitting.laboratory import laboratory
from ipdsim.fitting.likelihood import ModelLikelihood
from ipdsim.fitting.models import parse_model
from ipdsim.fitting.sample import Sample
from ipdsim.fitting.search import search
from ipdsim.specifications.play import read_play

GAME, STARTS = "R=40,S=12,T=50,P=25", 10


def table():
    if len(sys.argv) > 1:
        names = {"id": "subject", "game": "match", "period": "round", "choice": "action"}
        data = pd.read_csv(sys.argv[1]).rename(columns=names | {"other.choice": "other"})
        return data.assign(reward=data.treatment.str.partition("R")[2].astype(int))
    random, players = np.random.default_rng(0), ["learner:alpha=0.54,beta=0.09"] * 40
    sessions = [laboratory(players, random).assign(reward=40) for _ in range(6)]
    return joined(sessions).sort_values(["subject", "match", "round"])


def tenfold(data):
    """Copies that differ in a payoff, as equal matches would be computed only once."""
    return joined([data.assign(reward=data.reward + copy / 100) for copy in range(10)])


def joined(parts):
    step = max(part.subject.max() for part in parts) + 1
    apart = (part.assign(subject=part.subject + step * at) for at, part in enumerate(parts))
    return pd.concat(apart, ignore_index=True)


def plain_rows(data):
    rows = []
    for row in data.itertuples():
        own, other = row.action.upper() == "D", row.other.upper() == "D"
        rows.append((row.round == 1, int(own), [[row.reward, 12], [50, 25]][own][other]))
    return rows


def plain(rows):
    """What one would write by hand, with the payoffs looked up beforehand, from good starts."""

    def loss(values):
        (alpha, beta), total, scores = values.tolist(), 0.0, [0.0, 0.0]
        for opens, own, payoff in rows:
            if opens:
                scores = [0.0, 0.0]
            gap = beta * (scores[1 - own] - scores[own])
            total += max(gap, 0.0) + math.log1p(math.exp(-abs(gap)))
            scores[own] += payoff
            scores = [alpha * scores[0], alpha * scores[1]]
        return total

    starts = np.random.default_rng(0).uniform([0.1, 0.01], [0.9, 0.3], (STARTS, 2))
    return -min(minimize(loss, at, bounds=[(0, 1), (0, 10)]).fun for at in starts)


def read(data):
    return read_play(data, GAME, columns="R=reward")


def estimate(play):
    likelihood = ModelLikelihood(parse_model("learner"), Sample(play), carry_over=False)
    return search(likelihood, np.random.default_rng(0), STARTS)[0].total


def whole(data):
    result = ipdsim.fit(data, "learner", game=GAME, columns="R=reward", carry_over=False)
    return result["learner"].log_likelihood


def timed(work, data, repeats=3):
    times = []
    for _ in range(repeats):
        begun = time.process_time()
        value = work(data)
        times.append(time.process_time() - begun)
    return min(times), value


def main():
    data = table()
    baseline, expected = timed(plain, plain_rows(data), 2)
    rows = [["the estimate, in plain Python under SciPy", f"{baseline:.2f}", 1, "", ""]]
    works = [
        ("the estimate", estimate, read),
        ("all of `fit`: reading, intervals, folds and baseline too", whole, pd.DataFrame),
    ]
    for name, work, prepared in works:
        seconds, value = timed(work, prepared(data))
        assert abs(value - expected) < 1e-4, (value, expected)
        more = timed(work, prepared(tenfold(data)), 2)[0]
        ratios = f"{baseline / seconds:.0f}", f"{more:.2f}", f"{more / seconds:.1f}"
        rows.append([name, f"{seconds:.3f}", *ratios])
    header = [
        f"{len(data):,} choices, {STARTS} starts",
        "seconds",
        "speed",
        "ten times the rows",
        "ratio",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
