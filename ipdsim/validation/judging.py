"""``validate`` simulates and then judges; ``judge`` takes a simulation from anywhere."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.players import Automaton, Custom
from ipdsim.simulation.result import Simulation
from ipdsim.simulation.simulating import plan_match, simulate_all
from ipdsim.solution import RunMoments, Solution, run_moments, solve
from ipdsim.specifications.match import Horizon, Match, check_match
from ipdsim.specifications.run import Run
from ipdsim.validation.comparison import compare
from ipdsim.validation.mixing import assess_mixing
from ipdsim.validation.result import Validation


def validate(
    match: Match,
    *,
    rounds: int | None = None,
    replicates: int | None = None,
    burn_in: int = 0,
    continuation: float | None = None,
    order: int = 1,
    seed: int | None = None,
    engine: str = "auto",
    threads: int | None = None,
    k: float | None = options.DEFAULT_K,
    level: float = options.DEFAULT_LEVEL,
    progress: bool = True,
) -> Validation:
    """Simulate a match, and test the result against the exact expectation of that same run.

    A correct simulator is said to disagree with probability at most ``level``. The long run, the
    ``k``-shift and the closure are shown beside the test, and take no part in it.
    """
    run = Run.of(locals())
    plan = plan_match(match, run, "auto")
    # Whatever can be refused is refused before the first round is played.
    options.LEVEL(level)
    _answers_for(match, plan.horizon, k)
    (simulation,) = simulate_all([plan], run)
    return judge(simulation, k=k, level=level)


def judge(
    simulation: Simulation,
    match: Match | None = None,
    *,
    k: float | None = options.DEFAULT_K,
    level: float = options.DEFAULT_LEVEL,
) -> Validation:
    """Test whether a simulation could have come from ``match``, by default its own.

    This holds an agent of your own against the built-in player that it should equal.
    """
    if not isinstance(simulation, Simulation):
        raise InputError(f"simulation must be a result of simulate, got {simulation!r}.")
    match = simulation.match if match is None else match
    check_match(match)
    if match.game.outcomes != simulation.match.game.outcomes:
        raise InputError(
            f"the simulation's outcomes are not those of {match.game}. "
            "Judge it against a game with the same actions."
        )
    _check_counts(simulation)
    level, horizon, runs = options.LEVEL(level), simulation.horizon, simulation.replicates
    answers = _answers_for(match, horizon, k)
    delay = sum(len(player.policy) for player in match.seated if isinstance(player, Automaton))
    return Validation(
        match=match,
        simulation=simulation,
        level=level,
        moments=answers.moments,
        comparison=compare(simulation.counts, answers.moments, horizon, level, delay),
        mixing=assess_mixing(answers.moments, answers.solutions.get("exact"), horizon, runs),
        k=answers.k,
        solutions=dict(answers.solutions),
        unavailable=dict(answers.unavailable),
    )


def _check_counts(simulation: Simulation) -> None:
    """Every figure derives from the counts, which may have come from another program."""
    counts, horizon = np.asarray(simulation.counts), simulation.horizon
    width = len(horizon.labels(simulation.match.game))
    if counts.ndim != 2 or counts.shape[1] != width or not counts.size:
        raise InputError(
            f"counts must have a row for each replicate and {width:,} columns, got the shape "
            f"{counts.shape}."
        )
    if (wrong := ~np.isfinite(counts) | (counts < 0) | (counts != np.floor(counts))).any():
        raise InputError(f"counts must be whole numbers from 0 up, got {counts[wrong][0]}.")
    if not counts.any(axis=1).all():
        raise InputError("counts must have a round in every replicate, got a row of zeros.")


@dataclass(frozen=True)
class _Answers:
    """All that the solver contributes. Each method has a solution, or a reason for none."""

    moments: RunMoments
    k: float
    solutions: dict[str, Solution]
    unavailable: dict[str, str]


def _answers_for(match: Match, horizon: Horizon, k: float | None) -> _Answers:
    for player in match.seated:
        if isinstance(player, Custom):
            raise UnsolvableError(
                f"{player} is a Mesa agent, so there is no exact answer to test it "
                "against. Use simulate. If it should equal a built-in player, then use "
                "judge(simulation, match)."
            )
    k = options.DEFAULT_K if k is None else k
    return _solve_all(match, horizon, options.shift_length(k))


@lru_cache(maxsize=8)  # judging many seeds of one match solves it once
def _solve_all(match: Match, horizon: Horizon, k: float) -> _Answers:
    answers = _Answers(run_moments(match, horizon), k, {}, {})
    for method in options.METHOD.choices:
        try:
            answers.solutions[method] = solve(
                match, method=method, k=k if method == "shift" else None, order=horizon.order
            )
        except (InputError, UnsolvableError) as refusal:
            answers.unavailable[method] = str(refusal)
    return answers
