"""``simulate``: play a match many times and count the outcomes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from ipdsim.core import options
from ipdsim.core.errors import InputError
from ipdsim.core.files import PathLike
from ipdsim.simulation.batches import Batch, job_for, play_batches
from ipdsim.simulation.driver import drive
from ipdsim.simulation.plan import Plan, check_recorded
from ipdsim.simulation.result import Simulation
from ipdsim.specifications.match import Match, check_match
from ipdsim.specifications.run import DEFAULT_RUN, Run

# With 64 runs of a million rounds these weigh as much as 9,000 evenly spaced samples, which fills
# a histogram of the two cooperation probabilities.
PICTURE_POINTS = 1000
PICTURE_NUMBERS = 2_000_000  # 16 MB


def simulate(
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
    trajectory: int | Literal["auto"] = 0,
    record: bool | PathLike = False,
    record_rounds: tuple[int | None, int | None] | range | str | None = None,
    progress: bool = True,
) -> Simulation:
    """Play a match many times and count its outcomes.

    The counts depend on the seed, and never on the engine or the threads. If runs end at random,
    frequencies are total counts over total rounds.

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
    trajectory : int or "auto", default 0
        Also keep the state of the runs at up to this many rounds, evenly spaced on a log scale.
        ``"auto"`` keeps as many as the picture needs.
    record : bool or path, default False
        True keeps every counted round in ``result.record``. A path that ends in .parquet or .csv
        writes them there.
    record_rounds : (first, last), range or str, optional
        Record these rounds only, as in ``(901, 1000)``. The burn-in's are numbered too.
    progress : bool, default True
        Whether a terminal shows the progress of long work.

    Returns
    -------
    Simulation
        Its ``frequencies`` and ``payoffs``, with 95% intervals. Print it for a table.

    Examples
    --------
    >>> from ipdsim import Match, simulate
    >>> result = simulate(Match("learner:alpha=0.5,beta=1"), rounds=10_000, seed=1)
    >>> round(result.frequencies["CC"], 3), round(result.stderr["CC"], 4)
    (0.142, 0.0008)
    >>> result = simulate(Match("tft", "alld"), rounds=3, replicates=1, record=True, engine="mesa")
    >>> result.record.query("seat == 'row'")["action"].tolist()
    ['C', 'D', 'D']
    """
    run = Run.of(locals())
    plan = replace(plan_match(match, run, trajectory), keeps=True)
    if record is False or record is None:
        if record_rounds is not None:
            raise InputError("record_rounds needs a record. Add record, with a file or True.")
        return simulate_all([plan], run)[0]
    from ipdsim.simulation.recording import Recording  # Arrow is slow to import

    recording = Recording(job_for([plan]), plan.horizon, record, record_rounds)
    with recording.taping() as tape:
        (batch,) = drive([plan], run, partial(play_batches, tape=tape))
    return replace(batch.simulation(0), recording=recording)


def plan_match(match: Match, run: Run, trajectory: int | Literal["auto"] = 0) -> Plan[Match]:
    """``auto`` records fewer points if the runs are many, and none if they end at random."""
    check_match(match)
    plan = Plan.of(match, run)
    width = len(plan.horizon.labels(match.game))
    if trajectory == "auto":
        affordable = PICTURE_NUMBERS // (plan.replicates * width)
        trajectory = min(PICTURE_POINTS, affordable) if plan.horizon.rounds else 0
    points = options.TRAJECTORY(trajectory)
    check_recorded(plan.replicates * (points + 3) * (width + 3), "a thinner trajectory")
    return replace(plan, trajectory=points) if points else plan


def simulate_all(plans: Sequence[Plan[Match]], run: Run = DEFAULT_RUN) -> list[Simulation]:
    """What ``simulate`` gives for each plan, with the lanes filled across plans."""
    found = {
        place: batch.simulation(member)
        for batch, places in simulate_batches(plans, run).items()
        for member, place in enumerate(places)
    }
    return [found[place] for place in range(len(plans))]


def simulate_batches(plans: Sequence[Plan[Match]], run: Run) -> dict[Batch, list[int]]:
    """The same as arrays: batches of plans that are alike, each with their places in ``plans``."""
    batches = defaultdict(list)
    for place, batch in enumerate(drive(plans, run, play_batches)):
        batches[batch].append(place)
    return batches
