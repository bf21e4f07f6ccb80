"""One draw of the survey: what ``solve`` answers, at what cost, and four checks of the answer."""

import contextlib
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import ipdsim
from analytic.learners.scores import ScoreLearner
from analytic.learners.transfer import Transfer
from analytic.markov.crossings import find_crossings
from analytic.markov.models import Direct, Locked
from analytic.markov.wells import find_wells
from analytic.solver.climbing import DIRECT
from experiments.survey import escapes, positive
from experiments.survey.dynamics import attractors_of, chances_of
from ipdsim.solution import expected_path
from ipdsim.solution.translation import solving

ROUNDS, REPLICATES = 1000, 16_384
TOLERANCE = 1e-4
PATH_ERROR = 1e-4  # at which a path stops refining: simulation could not check more
LASTING = np.log(1e6)  # the log of a stay that the solver must not overlook


def examine(match, seed, thorough=True):
    """Each check is True if it passed, False if it failed, and None if it does not apply.

    Escape paths and the positive scheme cost the most, and are tried only if ``thorough``.
    """
    record = dict.fromkeys(
        ["error", "refusal", "states", "finer", "positive", "decisive", "escapes", "ordered"]
    )
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak of resident memory (Linux)
    loose = record["loose"] = solved_loosely(match)
    begun = time.process_time()
    try:
        solution = ipdsim.solve(match, progress=False)
        record["states"] = len(solution.lock_in)
    except ipdsim.UnsolvableError as refusal:
        solution, record["refusal"] = None, str(refusal)
    record["seconds"] = time.process_time() - begun
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    record["megabytes"] = int(peak) / 1024
    record["simulated"] = agrees_with_simulation(match, solution and solution.relaxation_time, seed)
    if solution is not None:
        frequencies = np.array(list(solution.frequencies.values()))
        record["error"] = solution.error
        record["frequencies"] = frequencies.tolist()
        with contextlib.suppress(ipdsim.UnsolvableError):
            finer = on_finer_grid(solution)
            for answer in (record, loose):
                if answer["error"] is not None:
                    answer["gap"] = float(np.abs(finer - answer["frequencies"]).max())
                    answer["finer"] = answer["gap"] <= answer["error"]
        # Tried with or without states, so that it would also expose a well that the solver missed.
        if thorough and (bounds := positive.bounds(match)) is not None:
            record["positive"] = bool(
                np.all((bounds[0] <= frequencies) & (frequencies <= bounds[1]))
            )
            record["decisive"] = bool(np.max(bounds[1] - bounds[0]) < 0.2)
    if thorough and (stays := compared_stays(match)):
        record["stays"] = stays
        record["escapes"] = all(max(a[0], b[0]) <= min(a[1], b[1]) for a, b in stays)
        *others, longest = sorted(paths for _, paths in stays)
        record["ordered"] = all(greatest < longest[0] for _, greatest in others)
    return record


def solved_loosely(match):
    """The answer at ``TOLERANCE``. It leaves nothing in the solver's keeping for the next."""
    record = dict.fromkeys(["error", "refusal", "finer"])
    begun = time.process_time()
    try:
        solution = ipdsim.solve(match, tolerance=TOLERANCE, progress=False)
        record |= {"error": solution.error, "frequencies": list(solution.frequencies.values())}
    except ipdsim.UnsolvableError as refusal:
        record["refusal"] = str(refusal)
    record["seconds"] = time.process_time() - begun
    ipdsim.solve(ipdsim.Match("learner:alpha=0,beta=1"))  # which takes its place
    return record


def compared_stays(match):
    """For each attractor, the range of the log of its stay by the solver, and by escape paths."""
    attractors = attractors_of(match)
    with solving(match) as pair:
        states = pair.states
    if states is None or len(attractors) < len(states.frequencies):
        return []
    distances = np.abs(states.frequencies[:, None] - chances_of(match, attractors)).sum(axis=2)
    listed = linear_sum_assignment(distances)[1]
    stays = [
        ((stay - error, stay + error), escapes.log_stay(match, attractors[listed], index))
        for index, (stay, error) in enumerate(
            zip(states.log_dwell_times.tolist(), states.log_dwell_errors.tolist(), strict=True)
        )
    ]
    for unlisted in np.delete(attractors, listed, axis=0):
        paths = escapes.log_stay(match, np.vstack([unlisted, attractors[listed]]), 0)
        stays.append(((0.0, LASTING), paths))
    return stays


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


def on_finer_grid(solution):
    """The answer on a grid with 70% more points, and rates found afresh."""
    match = solution.match
    rules = [
        ScoreLearner.of(
            match.game.own_payoffs(seat), seat, player.alpha, player.beta, noise=match.noises[seat]
        )
        for seat, player in enumerate(match.seated)
    ]
    chains = (Transfer(*rules, density) for density in np.geomspace(7, 300, 200))
    chain = next(chain for chain in chains if chain.size >= 1.7 * solution.chain_size)
    model = Direct(chain)
    if solution.relaxation_time is None or solution.relaxation_time > DIRECT:
        chain.is_hard = True
        wells = find_wells(chain)
        model = Locked(chain, wells, find_crossings(chain, wells, chain.density))
    return chain.chances @ model.occupation(None)
