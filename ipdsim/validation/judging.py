"""``validate`` simulates and then judges; ``judge`` takes a simulation from anywhere."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from analytic.core.effort import Meter, OverspentError, watched
from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.players import Automaton, Custom
from ipdsim.players.purity import code_of, edition
from ipdsim.simulation.result import Simulation
from ipdsim.simulation.simulating import plan_match, simulate_all
from ipdsim.solution import RunMoments, Solution, solve
from ipdsim.solution.runs import metered_moments
from ipdsim.solution.slowness import Slowness
from ipdsim.solution.translation import at_work
from ipdsim.specifications.match import Horizon, Match, check_match
from ipdsim.specifications.run import DEFAULT_RUN, Run
from ipdsim.validation.comparison import compare
from ipdsim.validation.mixing import assess_mixing
from ipdsim.validation.outside import checked_counts, from_counts, from_play
from ipdsim.validation.result import Validation

SMALL_WORK = 5e8  # transitions, about half a second of compiled rounds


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
    counts: Any = None,
    play: Any = None,
    columns: Any = None,
    actions: Any = None,
    progress: bool = True,
) -> Validation:
    """Simulate a match, and test the result against the exact expectation of that same run.

    The long run, the k-shift and the closure are shown beside the test, and take no part in it.
    With ``counts`` or ``play``, those runs are tested and nothing is simulated.

    Parameters
    ----------
    match : Match
        The two players, the game and the noise.
    rounds : int, optional
        Counted rounds in each run: a million, unless this or ``continuation`` is given.
    replicates : int, optional
        Independent runs. The default is 64, or more if they end at random.
    burn_in : int, default 0
        Uncounted rounds before the counted ones.
    continuation : float, optional
        In place of ``rounds``, the chance that another round follows: at least 0 and below 1.
    order : int, default 1
        Count sequences of this many consecutive outcomes, from 1 to 8.
    seed : int, optional
        Seed of all random numbers, at least 0. Without one, one is drawn.
    engine : {"auto", "compiled", "mesa"}, default "auto"
        What plays. ``"auto"`` compiles, unless a player can only run as a Mesa agent.
    threads : int, optional
        Threads of the compiled engine. The default is all cores.
    k : int or inf, default 12
        Rounds that the k-shift looks ahead.
    level : float, default 0.01
        The greatest chance that a correct simulator is said to disagree, from 1e-12 to 0.5.
    counts : DataFrame, array or path, optional
        Another program's runs, with a row for each run and a column for each outcome.
    play : DataFrame or path, optional
        Recorded play, as ``fit`` takes it.
    columns, actions : str or mapping, optional
        The roles of the columns in ``play``, and the meaning of its labels, as for ``fit``.
    progress : bool, default True
        Whether a terminal shows the progress of long work.

    Examples
    --------
    >>> from ipdsim import Match, validate
    >>> result = validate(Match("learner:alpha=0.5,beta=1"), rounds=10_000, seed=1)
    >>> result.verdict, round(result.expected["CC"], 3)
    ('agree', 0.141)
    """
    run = Run.of(locals())
    if play is None and (columns is not None or actions is not None):
        raise InputError("columns and actions say how to read play. Give play, or leave them out.")
    if counts is not None or play is not None:
        check_match(match)
        if counts is not None and play is not None:
            raise InputError("counts and play each give the runs to test. Give one of them.")
        for name in _given(run, "replicates", "seed", "engine", "threads"):
            raise InputError(f"{name} is for a simulation, and these runs are given. Leave it out.")
        if play is None:
            return judge(from_counts(counts, match, run), k=k, level=level)
        return judge(from_play(play, match, run, columns, actions), k=k, level=level)
    plan = plan_match(match, run, "auto")
    # Whatever can be refused is refused before the first round is played.
    options.LEVEL(level)
    with at_work(progress):
        _answers_for(match, plan.horizon, k)
    (simulation,) = simulate_all([plan], run)
    return judge(simulation, k=k, level=level)


def judge(
    simulation: Any,
    match: Match | None = None,
    *,
    rounds: int | None = None,
    burn_in: int = 0,
    continuation: float | None = None,
    order: int = 1,
    k: float | None = options.DEFAULT_K,
    level: float = options.DEFAULT_LEVEL,
) -> Validation:
    """Test whether a simulation could have come from ``match``, by default its own.

    This holds an agent of your own, or a whole simulator, against the players that it should equal.

    Parameters
    ----------
    simulation : Simulation, DataFrame, array or path
        A result of ``simulate``, or counts with a row for each run and a column for each outcome.
        A table's columns are found by name, and an array's follow ``match.game.outcomes``.
    match : Match, optional
        The players and the game. Counts need it.
    rounds, burn_in, continuation, order
        What was counted, as in ``simulate``. Counts need ``rounds`` or ``continuation``.
    k, level
        As in ``validate``.

    Examples
    --------
    >>> from ipdsim import Match, judge
    >>> judge([[0, 1, 0, 9]] * 5, Match("tft", "alld"), rounds=10).verdict
    'agree'
    """
    run = Run.of(locals())
    if not isinstance(simulation, Simulation):
        if match is None:
            raise InputError(
                f"simulation must be a result of simulate, got {simulation!r:.80}. For counts, "
                "write judge(counts, match, rounds=...)."
            )
        check_match(match)
        simulation = from_counts(simulation, match, run)
    for name in _given(run, "rounds", "burn_in", "continuation", "order"):
        if getattr(run, name) != getattr(simulation.horizon, name):
            raise InputError(f"the simulation is of {simulation.horizon}. Leave {name} out.")
    match = simulation.match if match is None else match
    check_match(match)
    if match.game.outcomes != simulation.match.game.outcomes:
        raise InputError(
            f"the simulation's outcomes are not those of {match.game}. "
            "Judge it against a game with the same actions."
        )
    checked_counts(simulation.counts, len(simulation.horizon.labels(match.game)))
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
        slowness=Slowness(match, horizon, code_of(match.seated), rough=True),
    )


def _given(run: Run, *names: str) -> list[str]:
    return [name for name in names if getattr(run, name) != getattr(DEFAULT_RUN, name)]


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
    return _solve_all(match, horizon, options.shift_length(k), edition(match.seated))


@lru_cache(maxsize=8)  # judging many seeds of one match solves it once
def _solve_all(match: Match, horizon: Horizon, k: float, code: str) -> _Answers:
    """The long run and the k-shift may each take half the work of the test, or ``SMALL_WORK``.

    The test is the mean and the variance, so what the relaxation time took is deducted.
    ``code`` only keeps an edited rule from meeting its old answers.
    """
    with watched(everything := Meter()):
        moments, work = metered_moments(match, horizon)
    answers, spare = _Answers(moments, k, {}, {}), work - (everything.spent - work)
    for method in options.METHOD.choices:
        keywords: dict[str, Any] = {"method": method, "k": k if method == "shift" else None}
        try:
            with watched(Meter(max(spare / 2, SMALL_WORK))):
                solution = solve(match, **keywords, order=horizon.order, progress=False)
            answers.solutions[method] = solution.roughly()
        except (InputError, UnsolvableError) as refusal:
            answers.unavailable[method] = str(refusal)
        except OverspentError:
            answers.unavailable[method] = "it would take longer than the test itself. Use solve."
    return answers
