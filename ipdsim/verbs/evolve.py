"""``evolve``, as a command and as a method of studies."""

import math
from typing import TYPE_CHECKING, Any, ClassVar

import ipdsim
from ipdsim.core.options import NOISE, TOLERANCE, Option
from ipdsim.players import Player
from ipdsim.specifications import evolution_options as own
from ipdsim.specifications.canonical import derived_seed
from ipdsim.specifications.run import EXECUTION, Run
from ipdsim.verbs.method import Cell, Columns, Grid, Method, Row, uncertainty
from ipdsim.verbs.verb import GAME, SOLVED_ENDING, Argument, Verb

if TYPE_CHECKING:
    from ipdsim.evolution.mutants import Mutants

KINDS = Argument(
    "A B ...", "The kinds of player. With none, the game's own actions are the kinds.", many=True
)
NETWORK = Option(
    "network", "Simulate on this network, such as lattice:16, ring:50 or a file of links."
)
MATCHES = NOISE, *SOLVED_ENDING
PROCESS = own.SIZE, own.SELECTION, own.MUTATION, own.PROCESS
MUTANTS = own.MUTANTS, own.ANCHORS, own.GRID
CHAINS = own.SIMULATE, own.STEPS, own.CHAINS
PAYOFFS = own.PAYOFF_METHOD, TOLERANCE, own.MATCH_REPLICATES


class Evolve(Method):
    name = "evolve"
    options = *MATCHES, *PROCESS, *MUTANTS, *CHAINS, *PAYOFFS
    seated, network, fewest_players, sampled = False, None, 0, True
    diagnostics: ClassVar[Columns] = {"error": float, "replicates": int, "seed": int}

    def measures(self, grid: Grid) -> list[str]:
        traits = [name for mutants in _mutants(grid) for name in mutants.traits]
        games = *grid.games, *grid.renamed
        kinds = len(grid.base.players) or max(game.shape[0] for game in games)
        abundances = [] if traits else [f"abundance_{kind + 1}" for kind in range(kinds)]
        means = [f"mean_{name}" for name in dict.fromkeys(traits)]
        return ["cooperation", "payoff", *abundances, *means]

    def row(self, cell: Cell, run: Run) -> Row:
        keywords = cell.keywords(self.options)
        deciding = {name: value for name, value in cell.settings.items() if name != "replicates"}
        seed = derived_seed(run.seed, cell.players, cell.game, cell.network, deciding)
        keywords.update(seed=seed, engine=run.engine, threads=run.threads, progress=False)
        result = ipdsim.evolve(cell.players, game=cell.game, network=cell.network, **keywords)
        count, found = len(result.players), result.averages
        names = [f"abundance_{kind + 1}" for kind in range(count)]
        names += ["cooperation", "payoff", *(f"mean_{name}" for name in result.means)]
        row: Row = {"seed": result.seed, "notes": " ".join(result.notes) or None}
        row["horizon"] = str(result.setting.horizon) if result.setting.has_matches else None
        row["replicates"] = result.chains.replicates if result.chains else None
        row["error"] = None if result.error is None else float(result.error.max())
        for place in range(count if result.means else 0, len(names)):
            row[names[place]] = _number(found.values[place])
            if found.stderr is not None:
                low, high = found.ends[:, place].tolist()
                row |= uncertainty(names[place], _number(found.stderr[place]), (low, high))
        return row

    def named_players(self, grid: Grid) -> list[Player]:
        return [mutants.example for mutants in _mutants(grid)]

    def check(self, cell: Cell) -> None:
        Run.of(cell.settings).horizon()


def _mutants(grid: Grid) -> list["Mutants"]:
    from ipdsim.evolution.mutants import Mutants

    return [Mutants.read(text) for text in grid.values(own.MUTANTS) if text is not None]


def _number(value: Any) -> float | None:
    return None if math.isnan(value) else float(value)


VERB = Verb(
    lambda *players, **keywords: ipdsim.evolve(players, **keywords),
    [KINDS],
    (GAME, *MATCHES, *PROCESS, NETWORK, *MUTANTS, *CHAINS, *PAYOFFS, *EXECUTION),
    [Evolve()],
)
