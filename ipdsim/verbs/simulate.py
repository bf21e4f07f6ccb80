"""``simulate``, as a command and as a method of studies."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core import options
from ipdsim.core.uncertainty import Estimates, estimate_all
from ipdsim.games import Game
from ipdsim.specifications.canonical import derived_seed
from ipdsim.specifications.run import ENDING, EXECUTION, SEAT_NOISE, Run
from ipdsim.verbs.method import Cell, Columns, Row, Setting, uncertainty
from ipdsim.verbs.outcomes import MATCH_MEASURES, MatchMethod, match_row
from ipdsim.verbs.verb import MATCH, PAIR, Verb, noting, on_match

if TYPE_CHECKING:
    from ipdsim import Simulation

LANES = 64  # of one block of the compiled engine
TASK_ROUNDS = 10**8  # well under a second
TASK_COUNTS = 2**18  # replicates times outcomes: a few megabytes

REPLICATES = noting(
    options.REPLICATES,
    f"The default is {options.DEFAULT_REPLICATES}, or more if they end at random.",
)
ROUNDS = noting(options.ROUNDS, f"The default is {options.DEFAULT_ROUNDS:,}.")
SAMPLING = ROUNDS, *ENDING[1:], options.ORDER, REPLICATES
RECORD = options.Option("record", "Write every round to this .parquet or .csv file.", default=False)
RECORD_ROUNDS = options.Option(
    "record_rounds", "Record these rounds only, as in 901:1000. The burn-in's are numbered too."
)
DOTS: dict[str, Any] = {"linestyle": "none", "marker": "o", "markersize": 3.5}


class Simulate(MatchMethod):
    name = "simulate"
    options = SEAT_NOISE, *SAMPLING
    diagnostics: ClassVar[Columns] = {"replicates": int, "seed": int}
    sampled = True
    look = DOTS

    def rows(self, cells: Sequence[Cell], run: Run) -> list[Row]:
        from ipdsim.simulation.simulating import plan_match, simulate_all

        plans, plan, settings = [], None, None
        for cell in cells:
            match = cell.match()
            if plan is None or cell.settings != settings or match.game is not plan.subject.game:
                plan = plan_match(match, Run.of({**cell.settings, "seed": run.seed}))
                settings = cell.settings
            seed = derived_seed(plan.seed, match, plan.horizon)
            plans.append(replace(plan, subject=match, seed=seed))
        simulations = simulate_all(plans, run)
        samples = [
            one.sample(_weights(one.match.game, one.horizon.order > 1)[1], frequencies=True)
            for one in simulations
        ]
        return list(map(_row, simulations, estimate_all(samples)))

    def lanes(self, base: Cell, engine: str, setting: Setting) -> tuple[Floats, Floats] | None:
        if engine == "mesa" or any(player.keyword == "custom" for player in base.players):
            return None
        lengths = setting("burn_in", 0) + np.where(
            np.isnan(continuation := setting("continuation", np.nan)),
            setting("rounds", options.DEFAULT_ROUNDS),
            1 / (1 - continuation),
        )
        width = len(base.game.outcomes) ** setting("order", 1)
        most = np.minimum(TASK_ROUNDS / lengths, TASK_COUNTS / width)
        # Runs of a fixed length have the usual replicates, and others at most the greater number.
        usual = np.isnan(continuation) & np.isnan(setting("replicates", np.nan))
        replicates = setting("replicates", options.DEFAULT_SHORT_REPLICATES)
        replicates[usual] = options.DEFAULT_REPLICATES
        return replicates, LANES * np.maximum(most // LANES, 1)

    def check(self, cell: Cell) -> None:
        Run.of(cell.settings).horizon(options.DEFAULT_ROUNDS)


def _row(simulation: "Simulation", found: Estimates) -> Row:
    row = match_row(simulation)
    names, _ = _weights(simulation.match.game, simulation.horizon.order > 1)
    figures = zip((*names, *simulation.frequencies), found.stderr, found.interval, strict=True)
    for name, stderr, interval in figures:
        row |= uncertainty(name, stderr, interval)
    notes = " ".join([*found.notes, *simulation.probe_notes]) or None
    return row | {"replicates": simulation.replicates, "seed": simulation.seed, "notes": notes}


@lru_cache(maxsize=1)  # most sweeps keep one game
def _weights(game: Game, outcomes: bool) -> tuple[tuple[str, ...], Floats]:
    """Measures, perhaps with single outcomes, and [outcome, measure]: what each adds to each."""
    row, column = np.indices(game.shape) == np.reshape(game.cooperative, (2, 1, 1))
    weights = np.reshape([row / 2 + column / 2, row, column, *game.payoffs], (5, -1)).T
    if outcomes:
        return (*MATCH_MEASURES, *game.outcomes), np.hstack([weights, np.eye(len(weights))])
    return MATCH_MEASURES, weights


VERB = Verb(
    on_match("simulate"),
    PAIR,
    (*MATCH, *SAMPLING, *EXECUTION, RECORD, RECORD_ROUNDS),
    methods=[Simulate()],
    for_plot={"trajectory": "auto"},
)
