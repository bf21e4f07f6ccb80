"""One draw of the survey: what ``solve`` answers, at what cost, and three checks of the answer."""

import contextlib
import time
from pathlib import Path

import numpy as np

import ipdsim
from analytic.learners.rule import Rule
from analytic.learners.transfer import Transfer
from analytic.markov.crossings import find_crossings
from analytic.markov.models import Direct, Locked
from analytic.markov.wells import find_wells
from analytic.pair import DIRECT
from experiments.survey import positive
from ipdsim.solution import expected_path

ROUNDS, REPLICATES = 1000, 16_384
PATH_ERROR = 1e-4  # at which a path stops refining: simulation could not check more


def examine(match, seed):
    """Each check is True if it passed, False if it failed, and None if it does not apply."""
    record = dict.fromkeys(["error", "refusal", "states", "finer", "positive", "decisive"])
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak of resident memory (Linux)
    begun = time.process_time()
    try:
        solution = ipdsim.solve(match)
    except ipdsim.UnsolvableError as refusal:
        solution, record["refusal"] = None, str(refusal)
    record["seconds"] = time.process_time() - begun
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    record["megabytes"] = int(peak) / 1024
    record["simulated"] = agrees_with_simulation(match, solution and solution.relaxation_time, seed)
    if solution is not None:
        frequencies = np.array(list(solution.frequencies.values()))
        record |= {"error": solution.error, "states": len(solution.lock_in)}
        record["frequencies"] = frequencies.tolist()
        with contextlib.suppress(ipdsim.UnsolvableError):
            record["gap"] = gap_to_finer(solution, frequencies)
            record["finer"] = record["gap"] <= solution.error
        # Tried on every draw, so that it would also expose a well that the solver missed.
        if (bounds := positive.bounds(match)) is not None:
            record["positive"] = bool(
                np.all((bounds[0] <= frequencies) & (frequencies <= bounds[1]))
            )
            record["decisive"] = bool(np.max(bounds[1] - bounds[0]) < 0.2)
    return record


def agrees_with_simulation(match, relaxation_time, seed):
    """Within 5 standard errors, and what a few runs with a fate that none drew would add."""
    with contextlib.suppress(ipdsim.UnsolvableError):
        exact = expected_path(match, [ROUNDS])[0]
        runs = ipdsim.simulate(match, rounds=ROUNDS, replicates=REPLICATES, seed=seed, threads=1)
        frequencies = runs.counts / ROUNDS
        spell = min(10 + (relaxation_time or ROUNDS), ROUNDS) / ROUNDS
        allowed = 5 * frequencies.std(axis=0) / REPLICATES**0.5 + 5 * spell / REPLICATES
        gaps = np.abs(frequencies.mean(axis=0) - exact)
        return bool(np.all(gaps <= allowed + PATH_ERROR))
    return None


def gap_to_finer(solution, frequencies):
    """The distance to the answer on a grid with 70% more points, and rates found afresh."""
    match = solution.match
    rules = [
        Rule.of(match.game.own_payoffs(seat), seat, player.alpha, player.beta, noise=match.noise)
        for seat, player in enumerate(match.seated)
    ]
    chains = (Transfer(*rules, density) for density in np.geomspace(7, 300, 200))
    chain = next(chain for chain in chains if chain.size >= 1.7 * solution.chain_size)
    model = Direct(chain)
    if solution.relaxation_time is None or solution.relaxation_time > DIRECT:
        wells = find_wells(chain)
        model = Locked(chain, wells, find_crossings(chain, wells, chain.density))
    return float(np.abs(chain.chances @ model.occupation(None) - frequencies).max())
