"""Open-ended evolution among memory-one strategies, whose chances are drawn from ranges."""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from analytic.core.arrays import Floats
from analytic.evolution.process import Process
from ipdsim.core.errors import InputError
from ipdsim.core.streams import generator_state, stream_words
from ipdsim.evolution.averages import REMEMBERING_LEVEL, UNSETTLED, Averages, Sums
from ipdsim.evolution.chains import Chains, Path, play
from ipdsim.evolution.mutants import CHANCES, Mutants, Values, corner_name
from ipdsim.games import Game
from ipdsim.kernels import mutants as compiled
from ipdsim.players import Automaton, Player
from ipdsim.repeated.schedule import Schedule
from ipdsim.specifications.run import Run

KEYS = *CHANCES, "opening"
CORNERS = list(product((0, 1), repeat=4))
NAMES = tuple(map(corner_name, CORNERS))

DEFAULT_CHAINS = 32
DEFAULT_MUTANTS = 2_000_000  # of one chain. All of them then take some 15 seconds of one core
CALL_TERMS = 20_000_000  # of fixation sums in one call, at the very most

# A probe has not met the chains if it is off by this many of their standard deviations, and by this
# share of the possible range besides, which one long-lived resident can add to a rare kind.
APART_DEVIATIONS, APART_SHARE = 4, 0.1


class MutantChain:
    """A ``RunningChain`` without invasions. Its first resident was last seen at step ``held``."""

    invasions: NDArray[np.int64]

    def __init__(self, world: compiled.World, seed: int, number: int, start: Floats) -> None:
        words = generator_state(stream_words(seed, 1, first=number)[0]).view(np.int64)
        self.totals, self._done = np.zeros(len(world.totals)), 0
        self._start, self.held = start, 0
        self._world = world._replace(generator=words, resident=start.copy(), totals=self.totals)

    def advance(self, last: int) -> int:
        mutants = min(last - self._done, 1 + CALL_TERMS // max(self._world.size, 100))
        compiled.mutate(self._world, mutants)
        self._done += mutants
        if (self._world.resident == self._start).all():
            self.held = self._done
        return self._done


def run_open_ended(
    mutants: Mutants, schedule: Schedule, process: Process, steps: int | None, run: Run
) -> Chains:
    """Chains begin with each of the schedule's players in turn, and probes at the extremes."""
    assert run.seed is not None
    seed, replicates = run.seed, run.replicates or DEFAULT_CHAINS
    steps = steps or DEFAULT_MUTANTS
    world = _world(mutants, schedule, process)
    given = [_chances(player, schedule.game) for player in schedule.players]
    starts = [given[number % len(given)] for number in range(replicates)]
    starts += _extremes(world, replicates * steps)
    # The first long-lived resident can take long to arrive, so the warm-up is a long one.
    warm_up = -(-steps // 2)
    marks, chains = (warm_up // 2, warm_up, warm_up + steps), dict[int, MutantChain]()

    def begin(number: int) -> MutantChain:
        chains[number] = MutantChain(world, seed, number, np.array(starts[number]))
        return chains[number]

    sums, path = play(begin, marks, replace(run, replicates=len(starts)))
    # No draw brings a first resident back, so it is no part of the long run.
    lingers = any(chains[number].held >= warm_up for number in range(replicates))
    kept = [*range(len(NAMES) + 2), *(len(NAMES) + 2 + KEYS.index(key) for key in mutants.traits)]
    possible = np.outer([0.0, 1.0], np.ones(len(kept)))
    possible[:, len(NAMES) + 1] = min(world.stage), max(world.stage)
    sums = replace(sums, totals=sums.totals[..., kept])
    counts = np.rint(sums.means(2)[:replicates, : len(NAMES)] * steps).astype(np.int64)
    averages = _averages(sums, replicates, possible, lingers)
    path = Path(path.times, path.values[:, kept])
    return Chains(seed, replicates, steps, warm_up, "compiled", averages, counts, path)


def _extremes(world: compiled.World, draws: int) -> list[list[float]]:
    """The probes' first residents: as near to each corner as this many draws are likely to get."""
    inward = min(draws ** (-1 / max(int((world.choices[:4] < 1).sum()), 1)), 0.5)
    ends = []
    for choices, values in zip(world.choices, world.values, strict=True):
        share = {compiled.UNIFORM: inward, compiled.ARCSINE: np.sin(inward * np.pi / 2) ** 2}
        margin = share.get(choices, 0) * np.ptp(values)
        ends.append(sorted({values.min() + margin, values.max() - margin}))
    # Each opens as it would after mutual cooperation.
    return [[*one, ends[4][-1 if one[0] > 0.5 else 0]] for one in product(*ends[:4])]


def _averages(sums: Sums, replicates: int, possible: Floats, lingers: bool) -> Averages:
    """The chains after the first ``replicates`` are probes, and no part of the mean."""
    found = Averages.of(sums.sample(possible, slice(replicates)))
    means = sums.means(2)
    own, probes = means[:replicates], means[replicates:]
    allowed = APART_DEVIATIONS * own.std(axis=0) + APART_SHARE * (possible[1] - possible[0])
    apart = (abs(probes - found.values) > allowed).any()
    if not (lingers or apart or _drifts(replace(sums, totals=sums.totals[:replicates]))):
        return found
    reached = np.vstack([found.ends, probes.clip(*possible)])
    interval = np.array([reached.min(axis=0), reached.max(axis=0)])
    return replace(
        found, stderr=np.full(len(allowed), np.nan), interval=interval, notes=(UNSETTLED,)
    )


def _drifts(sums: Sums) -> bool:
    """Whether Student's test tells cooperation or payoff in the warm-up from those that count."""
    changes = (sums.means(2) - sums.means(1))[:, len(NAMES) : len(NAMES) + 2]
    if (count := len(changes)) < 2:
        return False
    errors = changes.std(axis=0, ddof=1) / np.sqrt(count) + 1e-12  # rounding is no change
    return bool(4 * stdtr(count - 1, -abs(changes.mean(axis=0)) / errors).min() < REMEMBERING_LEVEL)


def _world(mutants: Mutants, schedule: Schedule, process: Process) -> compiled.World:
    horizon = schedule.horizon
    example = mutants.player({key: own.values[0] for key, own in mutants.parameters.items()})
    example.seated(schedule.game, 0)  # which refuses a game that is not 2x2
    given = {key: Values((value,)) for key, value in example.parameters.items()}
    given |= {key: own for key, own in mutants.parameters.items() if own.varies}
    ranged = compiled.ARCSINE if mutants.is_arcsine else compiled.UNIFORM
    choices = [ranged if given[key].ranged else len(given[key].values) for key in KEYS]
    width = max(*choices, 2)
    R, S, T, P = schedule.game.dilemma_payoffs(0).values()
    continuation = horizon.continuation
    return compiled.World(
        np.zeros(4, np.int64),
        np.zeros(5),
        np.array(choices, np.int64),
        np.array([np.resize(given[key].values, width) for key in KEYS], float),
        (R, S, T, P),
        float(schedule.match(0, 0).noises[0]),
        horizon.burn_in,
        horizon.rounds or 0,
        compiled.LONG_RUN_RESTART if continuation is None else 1 - continuation,
        process.size,
        float(process.selection),
        process.birth_death,
        np.zeros(len(NAMES) + 2 + len(KEYS)),
    )


def _chances(player: Player, game: Game) -> list[float]:
    """A memory-one player's chances of cooperating, in the order of ``KEYS``."""
    seated, cooperative = player.seated(game, 0), game.cooperative[0]
    if isinstance(seated, Automaton):
        policy, transitions = seated.tables
        order = [cooperative, 1 - cooperative]
        after = policy[:, cooperative][transitions[:, order][:, :, order]].reshape(-1, 4)
        if (after == after[0]).all():
            return [*after[0].tolist(), float(policy[seated.start, cooperative])]
    raise InputError(
        f"memory-one mutants need a first resident that is memory-one, got {player}. "
        "Give one such as tft, or none for alld."
    )
