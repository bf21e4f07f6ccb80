"""``simulate``, as a command and as a method of studies."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core import options
from ipdsim.core.uncertainty import estimate_table, why_withheld
from ipdsim.games import Game
from ipdsim.specifications.canonical import Seeds
from ipdsim.specifications.run import ENDING, EXECUTION, SEAT_NOISE, Run
from ipdsim.verbs.method import UNCERTAINTY, Cell, Columns, Row, Setting
from ipdsim.verbs.outcomes import MATCH_MEASURES, MatchMethod, match_columns
from ipdsim.verbs.verb import MATCH, PAIR, Verb, noting, on_match

if TYPE_CHECKING:
    from ipdsim.simulation.batches import Batch

LANES = options.DEFAULT_REPLICATES  # about one block of the compiled engine
TASK_ROUNDS = 10**8  # well under a second
TASK_COUNTS = 2**18  # runs times outcomes: a few megabytes
PROBE_LANES = 52  # of a cell in a 2x2 game, and about as many in others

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
        from ipdsim.simulation.plan import Plan
        from ipdsim.simulation.simulating import plan_match, simulate_batches

        plans, seeds, settings, actions = [], Seeds(run.seed), None, None
        for cell in cells:
            match = cell.match()
            if cell.settings != settings or match.game.actions != actions:
                plan = plan_match(match, Run.of({**cell.settings, "seed": run.seed}))
                settings, actions = cell.settings, match.game.actions
            plans.append(Plan(match, plan.horizon, plan.replicates, seeds(match, plan.horizon)))
        rows: dict[int, Row] = {}
        for batch, places in simulate_batches(plans, run).items():
            rows.update(zip(places, _rows(batch), strict=True))
        return [rows[place] for place in range(len(cells))]

    def lanes(self, base: Cell, engine: str, setting: Setting) -> tuple[Floats, Floats] | None:
        if engine == "mesa" or any(player.keyword == "custom" for player in base.players):
            return None
        lengths = setting("burn_in", 0) + np.where(
            np.isnan(continuation := setting("continuation", np.nan)),
            setting("rounds", options.DEFAULT_ROUNDS),
            1 / (1 - continuation),
        )
        width = len(base.game.outcomes) ** setting("order", 1)
        # Runs of a fixed length have the usual replicates, and others at most the greater number.
        usual = np.isnan(continuation) & np.isnan(setting("replicates", np.nan))
        replicates = setting("replicates", options.DEFAULT_SHORT_REPLICATES)
        replicates[usual] = options.DEFAULT_REPLICATES
        counts = width * (1 + PROBE_LANES / replicates)
        most = np.minimum(TASK_ROUNDS / lengths, TASK_COUNTS / counts)
        return replicates, LANES * np.maximum(most // LANES, 1)

    def check(self, cell: Cell) -> None:
        Run.of(cell.settings).horizon(options.DEFAULT_ROUNDS)


def _rows(batch: "Batch") -> list[Row]:
    from ipdsim.simulation.result import UNPROBED

    first, evidence = batch.plans[0], batch.evidence
    game, horizon = first.subject.game, first.horizon
    payoffs = np.array([plan.subject.game.payoffs for plan in batch.plans])
    payoffs = payoffs.reshape(len(payoffs), 2, -1).swapaxes(1, 2)
    columns = match_columns(game, horizon, evidence.frequencies, evidence.means(payoffs))
    outcomes = game.outcomes if horizon.order > 1 else ()
    names = *MATCH_MEASURES, *outcomes, *horizon.labels(game)
    sample = evidence.sample(_weights(game, payoffs, bool(outcomes)), frequencies=True)
    _, *found = estimate_table(sample).reshape(4, len(payoffs), -1)
    for prefix, table in zip(UNCERTAINTY, found, strict=True):
        columns.update(zip([prefix + name for name in names], table.T, strict=True))
    withheld, note = np.isnan(found[0].sum(axis=1)).tolist(), why_withheld(first.replicates)
    notes = [[None, UNPROBED], [note, f"{note} {UNPROBED}"]]  # [withheld][failed]
    keys = *columns, "horizon", "replicates", "seed", "notes"
    numbers, shared = np.array([*columns.values()]).T.tolist(), (str(horizon), first.replicates)
    return [
        dict(zip(keys, (*own, *shared, plan.seed, notes[rare][failed]), strict=True))
        for own, plan, rare, failed in zip(
            numbers, batch.plans, withheld, batch.failed.tolist(), strict=True
        )
    ]


def _weights(game: Game, payoffs: Floats, outcomes: bool) -> Floats:
    """[cell, outcome, measure]: what each adds to the measures, and perhaps to single outcomes."""
    row, column = np.indices(game.shape) == np.reshape(game.cooperative, (2, 1, 1))
    cooperation = np.reshape([row / 2 + column / 2, row, column], (1, 3, -1)).swapaxes(1, 2)
    parts = [cooperation.repeat(len(payoffs), axis=0), payoffs]
    if outcomes:
        parts.append(np.eye(row.size)[None].repeat(len(payoffs), axis=0))
    return np.concatenate(parts, axis=2)


VERB = Verb(
    on_match("simulate"),
    PAIR,
    (*MATCH, *SAMPLING, *EXECUTION, RECORD, RECORD_ROUNDS),
    methods=[Simulate()],
    for_plot={"trajectory": "auto"},
)
