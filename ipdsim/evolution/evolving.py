"""``evolve``: from players and options to the one way of answering that fits them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np

from analytic.core.arrays import Floats
from analytic.evolution import network as on_network
from analytic.evolution import replicator, stationary
from analytic.evolution.process import Process
from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.streams import resolve_seed
from ipdsim.evolution import kinds as tables
from ipdsim.evolution.exact import Exact, solve_evolution
from ipdsim.evolution.kinds import COOPERATION, Kinds
from ipdsim.evolution.limit import infinite_limit
from ipdsim.evolution.mutants import Mutants
from ipdsim.evolution.result import Evolution
from ipdsim.evolution.setting import Setting
from ipdsim.games import Game, GameLike, parse_game
from ipdsim.players import PlayerLike, parse_player
from ipdsim.repeated.schedule import Schedule
from ipdsim.repeated.tournament import entrants_of
from ipdsim.specifications.evolution import EvolvingPopulation
from ipdsim.specifications.networks.named import Complete
from ipdsim.specifications.run import Run


def evolve(
    players: Sequence[PlayerLike] | Mapping[str, PlayerLike] | Game | Any = (),
    *,
    game: GameLike | Any = options.DEFAULT_GAME,
    noise: float = 0,
    rounds: int | None = None,
    continuation: float | None = None,
    burn_in: int = 0,
    size: float | str | None = None,
    selection: float = 1,
    mutation: float | None = None,
    process: str = "imitation",
    network: Any = None,
    mutants: str | int | None = None,
    anchors: int | None = None,
    grid: int | None = None,
    simulate: bool = False,
    steps: int | None = None,
    replicates: int | None = None,
    payoff_method: str = "auto",
    tolerance: float | None = None,
    match_replicates: int | None = None,
    seed: int | None = None,
    engine: str = "auto",
    threads: int | None = None,
    progress: bool = True,
) -> Evolution:
    """Which kinds of player selection favours: fixation chances and long-run abundances.

    Parameters
    ----------
    players : list, mapping or matrix, optional
        The kinds. With none, the game's actions are the kinds. A square matrix of numbers, a
        DataFrame or a ``Game`` here is that game. With ranges of ``mutants``, the first residents.
    game, noise
        As in ``Match``. The game must be symmetric, and may be a bare matrix.
    rounds, continuation, burn_in
        The horizon of each match, as in ``solve``. Without one, the long run.
    size : int or inf, optional
        The players in the population, at least 2: by default 100, or the network's. ``inf`` gives
        the replicator dynamics.
    selection : float, default 1
        How much payoffs count, at least 0.
    mutation : float, optional
        The chance of a mutation in each step. Without it, or at 0, the limit of rare mutations.
    process : {"imitation", "birth-death"}, default "imitation"
        Copying by Fermi's rule, or breeding in proportion to 1 + selection x payoff.
    network : str, path or networkx.Graph, optional
        Who meets whom. The process is then simulated.
    mutants : str or int, optional
        Where random mutants come from, such as ``memory-one`` or ``learner:alpha=0..1,beta=1``. A
        number is that many memory-one mutants.
    anchors : int, optional
        The mutants between whose matches all others' payoffs are interpolated, from 12 to 1,000.
        By default their number grows until the error is small. Memory-one mutants need none.
    grid : int, optional
        Replace each range of the mutants by this many values, from 2 to 2,000. They are then kinds,
        with an exact long run.
    simulate : bool, default False
        Whether to run the process.
    steps, replicates : int, optional
        The counted steps of each simulated run, and the number of runs. Under rare mutations a step
        is a mutant.
    payoff_method : {"auto", "exact", "simulate"}, default "auto"
        Whether matches are solved or played. ``"auto"`` solves, unless a pair cannot be solved.
    tolerance : float, optional
        The error that is good enough in a solved match, as in ``solve``.
    match_replicates : int, optional
        The runs of each match that is played.
    seed, engine, threads, progress
        As in ``simulate``.

    Examples
    --------
    >>> from ipdsim import evolve
    >>> players = ["allc", "alld", "tft", "pavlov"]
    >>> result = evolve(players, game="donation:b=3,c=1", noise=0.01, size=50)
    >>> result.abundance.round(3).tolist()
    [0.001, 0.015, 0.002, 0.982]
    >>> f"{evolve([[4, 0], [3, 2]], size=100).abundance[0]:.3g}"
    '2.61e-23'
    """
    keywords = dict(locals())
    if _is_game(players):
        if not (isinstance(game, str) and game == options.DEFAULT_GAME):
            raise InputError("a payoff matrix is given in place of the players, so leave out game.")
        players, game = (), players
    if not isinstance(players, Mapping):
        several = np.iterable(players) and not isinstance(players, str)
        players = list(cast(Any, players)) if several else [] if players is None else [players]
    game = Game(game) if isinstance(game, list | tuple | np.ndarray) else parse_game(game)
    setting = Setting.of(game, keywords, has_players=bool(players))
    run = Run.of(keywords)
    run = replace(run, seed=resolve_seed(run.seed))
    if setting.mutants and setting.mutants.is_continuous(setting.grid):
        return _open_ended(setting, setting.mutants, players, run)
    traits: dict[str, Floats] = {}
    if setting.mutants:
        listed = setting.mutants.on_grid(setting.grid)
        setting = replace(setting, mutants=listed)
        players, traits = listed.kinds(setting.opening_counts)
    kinds = replace(_kinds(setting, players, run), traits=traits)
    if setting.size == math.inf:
        return Evolution(setting, kinds.names, kinds, limit=infinite_limit(kinds))
    population = _population(setting, kinds)
    _check_fitness(setting.finite, kinds.payoffs, kinds.errors[0], kinds.names)
    if not setting.simulated:
        exact = solve_evolution(kinds, setting.finite, None)
        return Evolution(setting, kinds.names, kinds, population, exact)
    from ipdsim.evolution.chains import run_chains  # numba is slow to import

    chains = run_chains(kinds, population, setting.steps, run)
    return Evolution(setting, kinds.names, kinds, population, _beside(kinds, population), chains)


def _is_game(players: Any) -> bool:
    if isinstance(players, Game) or hasattr(players, "columns"):
        return True
    if not isinstance(players, list | tuple | np.ndarray) or not len(players):
        return False
    return isinstance(players[0], list | tuple | np.ndarray | Real)


def _kinds(setting: Setting, players: Any, run: Run) -> Kinds:
    """Whatever can be refused without the payoffs is refused before they are worked out."""
    if not players:
        return tables.of_actions(setting.game)
    if len(players) == 1:
        raise InputError("evolve needs two or more players, or none for the game's own actions.")
    names, kinds = entrants_of(players)
    if setting.size == math.inf:
        replicator.check_kinds(len(kinds))
    elif not setting.simulated:
        stationary.check_states(len(kinds), setting.finite)
    schedule = Schedule(kinds, setting.game, setting.noise, setting.horizon, True)
    # The engine that was asked for is that of the chains, if there are any.
    engine = "auto" if setting.simulated else run.engine
    matches = replace(run, replicates=setting.match_replicates, engine=engine)
    return tables.of_players(names, schedule, setting.payoff_method, setting.tolerance, matches)


def _population(setting: Setting, kinds: Kinds) -> EvolvingPopulation:
    """A complete network is well mixed, except that there no offspring replaces its parent."""
    process, network = setting.finite, setting.network
    if isinstance(network, Complete) and not (process.birth_death and process.mutation):
        network = None
    return EvolvingPopulation(kinds.payoffs, kinds.tables[COOPERATION], process, network)


def _open_ended(setting: Setting, mutants: Mutants, players: Any, run: Run) -> Evolution:
    if run.engine == "mesa":
        raise InputError("mutants from ranges run on the compiled engine. For mesa, give a grid.")
    given = players.values() if isinstance(players, Mapping) else players
    starts = tuple(map(parse_player, given or [mutants.first_resident]))
    _check_fitness(setting.finite, setting.game.payoffs[0], 0, setting.game.actions[0])
    if mutants.is_memory_one:  # numba is slow to import
        from ipdsim.evolution.memory_one import run_memory_one as run_chains
    else:
        from ipdsim.evolution.anchors import run_anchored as run_chains
    chains = run_chains(mutants, setting, starts, run)
    return Evolution(setting, mutants.part_names, chains=chains, starts=tuple(map(str, starts)))


def _check_fitness(
    process: Process, payoffs: Floats, errors: Floats | float, names: Sequence[str]
) -> None:
    if process.birth_death and (1 + process.selection * (payoffs + errors)).min() < 0:
        own, other = divmod(int(payoffs.argmin()), len(payoffs))
        least = float(payoffs.min())
        digit = 10.0 ** (math.floor(math.log10(-1 / least)) - 2)
        raise InputError(
            f"birth-death needs a fitness of at least 0, but {names[own]} against {names[other]} "
            f"has 1 + {process.selection:g} x ({least:.6g}) = {1 + process.selection * least:.3g}. "
            f"Lower selection to {math.floor(-1 / least / digit) * digit:.3g}, or use imitation."
        )


def _beside(kinds: Kinds, population: EvolvingPopulation) -> Exact | None:
    """The exact answer that a simulation is held against, if there is one."""
    process, network, links = population.process, population.network, None
    if network:
        if network.is_random or not on_network.is_small(len(kinds.names), process):
            return None
        links = population.neighbours(0, 0)
    try:
        return solve_evolution(kinds, process, links)
    except UnsolvableError:
        return None
