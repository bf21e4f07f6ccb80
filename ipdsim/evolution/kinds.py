"""What each kind earns against each, and how often it cooperates: given, solved or simulated."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from analytic.core.arrays import Floats
from analytic.core.errors import LOOSEST, ToleranceError
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.uncertainty import NORMAL_QUANTILE, estimate
from ipdsim.games import Game
from ipdsim.players import Custom
from ipdsim.players.axelrod import Axelrod
from ipdsim.repeated.schedule import BATCH_REPLICATES, Payoffs, Schedule, solved
from ipdsim.repeated.slow_starts import slow_start_notes
from ipdsim.simulation.simulating import plan_match, simulate_all
from ipdsim.specifications.canonical import derived_seed
from ipdsim.specifications.match import Horizon
from ipdsim.specifications.run import Run

PAYOFF, COOPERATION = range(2)
DRAWS_SEED = 0  # of the tables that are drawn to carry errors through, so that results repeat


@dataclass(frozen=True, eq=False)
class Sampled:
    """The uncertainty of simulated tables. Each match has a seed of its own.

    ``stderr`` is [table, own, other] and ``interval`` [end, table, own, other].
    ``mixing[row, column]`` turns four independent normal numbers into those of one match, as
    [table, seat], with the correlations that its replicates show.
    """

    seed: int
    replicates: int
    stderr: Floats
    interval: Floats
    mixing: Floats


@dataclass(frozen=True, eq=False)
class Kinds:
    """``tables`` is [payoff or cooperation, own kind, other's kind], as are its ``errors``.

    ``traits`` has each kind's value of the parameters that differ among mutants.
    """

    names: tuple[str, ...]
    tables: Floats
    errors: Floats
    sampled: Sampled | None = None
    traits: dict[str, Floats] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def payoffs(self) -> Floats:
        return np.asarray(self.tables[PAYOFF])

    @property
    def possible(self) -> Floats:
        """[end, quantity]: the range of the quantities of ``averages``."""
        ends = [(0, 1)] * len(self.names)
        ends += [(one.min(), one.max()) for one in (*self.tables[::-1], *self.traits.values())]
        return np.array(ends, float).T

    def averages(self, meetings: Floats, tables: Floats | None = None) -> Floats:
        """Each kind's abundance, cooperation, payoff and the traits' means, as pairs meet."""
        tables = self.tables if tables is None else tables
        means = (tables[::-1] * meetings).sum(axis=(1, 2))
        return self.with_traits(np.append(meetings.sum(axis=1), means))

    def with_traits(self, values: Floats) -> Floats:
        """``values[..., quantity]``, which begin with the abundances, and the traits' means."""
        traits = np.reshape(list(self.traits.values()), (-1, len(self.names)))
        return np.concatenate([values, values[..., : len(self.names)] @ traits.T], axis=-1)

    def drawn(self, count: int, *, by_stderr: bool = False) -> Floats:
        """[draw, table, own, other]: tables that the simulated matches leave possible.

        Each entry has 95% of its draws in its interval, or else the spread of its standard error.
        The normal numbers are spread evenly over their quantiles, so that few draws go far.
        """
        assert self.sampled
        kinds, rng = len(self.names), np.random.default_rng(DRAWS_SEED)
        quantiles = ndtri((np.arange(count) + 0.5) / count)
        normal = rng.permuted(np.tile(quantiles / quantiles.std(), (kinds, kinds, 4, 1)), axis=3)
        seats = (self.sampled.mixing @ normal).T.reshape(count, 2, 2, kinds, kinds)
        upper = np.triu(np.ones((kinds, kinds), bool))
        scores = np.where(upper, seats[:, :, 0].swapaxes(2, 3), seats[:, :, 1])
        below, above = abs(self.sampled.interval - self.tables) / NORMAL_QUANTILE
        scale = self.sampled.stderr if by_stderr else np.where(scores < 0, below, above)
        return np.asarray(self.tables + scores * scale)


def of_actions(game: Game) -> Kinds:
    cooperation = np.zeros(game.shape)
    cooperation[game.cooperative[0]] = 1
    tables = np.array([game.payoffs[0], cooperation])
    return Kinds(game.actions[0], tables, np.zeros(tables.shape))


def of_players(
    names: tuple[str, ...], schedule: Schedule, method: str, tolerance: float | None, run: Run
) -> Kinds:
    """``run`` is that of the matches, should they be simulated."""
    if method == "simulate":
        return _simulated(names, schedule, run)
    try:
        found = (_kept if _are_built_in(schedule) else _solved)(schedule, run.progress, tolerance)
    except ToleranceError:
        raise  # which has a remedy of its own
    except UnsolvableError as refusal:
        note = why_simulated(refusal, schedule.horizon, method, tolerance)
        kinds = _simulated(names, schedule, run)
        return replace(kinds, notes=(note, *kinds.notes))
    refuse_lock_in(found, names)
    notes = slow_start_notes(schedule, found.values, names)
    return Kinds(names, *tables_of(found, schedule.game), notes=notes)


def why_simulated(
    refusal: UnsolvableError, horizon: Horizon, method: str, tolerance: float | None
) -> str:
    """The note for payoffs that the solver refuses. It is an error if they may not be simulated."""
    needs = {
        "give rounds or a continuation": horizon.is_long_run,
        "leave out payoff_method": method == "exact",
        "leave out tolerance": tolerance,
    }
    # The solver's own advice is to simulate, which here would mean the process.
    reason = str(refusal).partition(". ")[0].removesuffix(".")
    if remedy := ", ".join(step for step, is_needed in needs.items() if is_needed):
        raise UnsolvableError(
            f"{reason}. {remedy.capitalize()}, and such payoffs are simulated."
        ) from None
    return f"The payoffs are simulated, as one match cannot be solved: {reason}."


def refuse_lock_in(found: Payoffs, names: Sequence[str]) -> None:
    if found.lock_in:
        row, column = pair = next(iter(found.lock_in))
        stays = (f", first {one.name} lasting {one.dwell}" for one in found.lock_in[pair])
        raise UnsolvableError(
            f"{names[row]} against {names[column]} locks in{next(stays, '')}, so long-run payoffs "
            "would mislead. Give the length of a match, as rounds or a continuation."
        )


def tables_of(found: Payoffs, game: Game) -> tuple[Floats, Floats]:
    """The ``tables`` and ``errors`` of ``Kinds``."""
    assert found.cooperation is not None
    tables, errors = np.array([found.values[0], found.cooperation[0].clip(0, 1)]), found.errors[0]
    # A payoff's error is at least that of each frequency times the spread of the game's payoffs.
    each = errors / spread if (spread := np.ptp(game.payoffs)) else np.full(errors.shape, LOOSEST)
    return tables, np.array([errors, game.shape[1] * each])


def outcome_weights(game: Game) -> Floats:
    """[table, seat, outcome]: the payoff, and whether the seat cooperates."""
    cooperating = np.indices(game.shape) == np.reshape(game.cooperative, (2, 1, 1))
    return np.reshape([game.payoffs, cooperating], (2, 2, -1))


def check_length(horizon: Horizon) -> None:
    if horizon.is_long_run:
        raise InputError(
            "simulated payoffs need the length of a match: give rounds or continuation."
        )


def _are_built_in(schedule: Schedule) -> bool:
    """A user's own class may read a global that has changed since, so its answers are not kept."""
    return all(
        type(player).__module__.startswith("ipdsim.") and not isinstance(player, Custom | Axelrod)
        for player in schedule.players
    )


def _solved(schedule: Schedule, progress: bool, tolerance: float | None) -> Payoffs:
    return solved(schedule, progress, tolerance, lock_in=schedule.horizon.is_long_run)


_kept = lru_cache(maxsize=4)(_solved)  # a study of size or selection solves its matches once


def _simulated(names: tuple[str, ...], schedule: Schedule, run: Run) -> Kinds:
    check_length(schedule.horizon)
    weights, count = outcome_weights(schedule.game), len(names)
    alone = np.repeat(weights.mean(axis=1, keepdims=True), 2, axis=1)  # both seats are one kind
    plan = plan_match(schedule.match(0, 0), run)
    meetings = np.transpose(np.triu_indices(count)).tolist()
    figures, mixing = np.zeros((4, 2, count, count)), np.zeros((count, count, 4, 4))
    size = 1 + BATCH_REPLICATES // plan.replicates
    for begin in range(0, len(meetings), size):
        chunk = meetings[begin : begin + size]
        plans = [
            replace(plan, subject=schedule.match(*pair), seed=derived_seed(plan.seed, pair))
            for pair in chunk
        ]
        for (row, column), result in zip(chunk, simulate_all(plans, run), strict=True):
            sample = result.sample((alone if row == column else weights).reshape(4, -1).T)
            found = estimate(sample)
            own = np.array([found.mean, found.stderr, *zip(*found.interval, strict=True)], float)
            figures[:, :, row, column], figures[:, :, column, row] = own[:, ::2], own[:, 1::2]
            mixing[row, column] = _mixing(sample.totals - np.outer(sample.lengths, found.mean))
    sampled = Sampled(plan.seed, plan.replicates, figures[1], figures[2:], mixing)
    return Kinds(names, figures[0], np.zeros(figures[0].shape), sampled)


def _mixing(residuals: Floats) -> Floats:
    """A root of the correlations of these columns. One that never varies is independent."""
    sizes = np.sqrt((residuals**2).sum(axis=0))
    units = residuals / np.where(sizes > 0, sizes, 1)
    values, vectors = np.linalg.eigh(units.T @ units + np.diag(sizes == 0))
    return np.asarray(vectors * np.sqrt(values.clip(0)))
