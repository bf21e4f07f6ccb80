"""One draw solved, and held against a long simulation and against a far finer fit."""

import math
import time
from contextlib import suppress
from dataclasses import asdict

import numpy as np

import ipdsim
from analytic.rules.product import Product
from experiments.rule_survey.draws import Draw
from ipdsim.solution import expected_frequencies
from ipdsim.solution.translation import solving, span_of

ROUNDS = 3e7  # simulated for each draw
LONG = ipdsim.Horizon(rounds=8000, burn_in=2000)  # stands for the long run if play is quick enough
DEVIATIONS = 4.5  # which a right answer exceeds in under 1 of 100 surveys
FINER, MOST_WORK = 2, 8e8  # times the states, and the most that is spent on them


def examine(draw: Draw, seed: int) -> dict:
    record, begun = {"family": draw.family, "kind": draw.kind}, time.process_time()
    try:
        solution = ipdsim.solve(draw.match, **asdict(draw.horizon))
    except ipdsim.UnsolvableError as refusal:
        return record | {"refusal": str(refusal), "seconds": time.process_time() - begun}
    record |= {"error": solution.error, "seconds": time.process_time() - begun}
    frequencies = np.array(list(solution.frequencies.values()))
    record["absorbs"] = any(state.dwell_time == math.inf for state in solution.lock_in)
    return record | _finer(solution, frequencies) | _simulated(solution, frequencies, seed)


def _finer(solution, frequencies) -> dict:
    span = span_of(solution.horizon)
    with suppress(ipdsim.UnsolvableError), solving(solution.match, solution.horizon) as pair:
        for model in pair.solver.models(span):
            if not isinstance(model.chain, Product) or model.chain.work > MOST_WORK:
                break
            if model.chain.size >= FINER * solution.chain_size:
                finer = model.chain.chances @ model.occupation(span)
                return {"finer": float(np.abs(finer - frequencies).max() / solution.error)}
    return {}


def _simulated(solution, frequencies, seed) -> dict:
    """The greatest gap beyond the solver's error, in standard errors of the simulation."""
    match, horizon, error, stands = solution.match, solution.horizon, solution.error, True
    if horizon.is_long_run:
        horizon, slowest = LONG, solution.relaxation_time
        if slowest is None or slowest > LONG.burn_in / 15:
            try:
                expected, slack = expected_frequencies(match, LONG)
            except ipdsim.UnsolvableError:
                return {}
            if not (stands := bool(np.abs(expected - frequencies).max() < 1e-5 + error + slack)):
                frequencies, error = expected, slack
    length = horizon.burn_in + (horizon.rounds or 1 / (1 - horizon.continuation))
    runs = int(min(ROUNDS / length, 200_000))
    counts = ipdsim.simulate(
        match, **asdict(horizon), replicates=runs, seed=seed, threads=1, progress=False
    ).counts
    lengths, found = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    spread = (counts - found * lengths).std(axis=0) / lengths.mean() / math.sqrt(runs)
    # Where play can stay put, a few runs of a kind that none showed would move the mean.
    stay = min((solution.relaxation_time or math.inf) / lengths.mean(), 1)
    stderr = spread + max(stay, 1 / lengths.mean()) / runs
    beyond = np.maximum(np.abs(found - frequencies) - error, 0) / stderr
    return {"deviations": float(beyond.max()), "stderr": float(stderr.max()), "stands": stands}
