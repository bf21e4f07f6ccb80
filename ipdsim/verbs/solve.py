"""``solve``, as a command and as four methods of studies."""

from collections.abc import Mapping
from typing import Any, ClassVar

import ipdsim
from ipdsim.core import options
from ipdsim.core.options import Parsed
from ipdsim.specifications.run import SEAT_NOISE, Run
from ipdsim.verbs.method import Cell, Columns, Row
from ipdsim.verbs.outcomes import MatchMethod, match_row
from ipdsim.verbs.verb import MATCH, PAIR, SOLVED_ENDING, Verb, on_match

K = Parsed(
    "k", f"{options.K.help} The default is {options.DEFAULT_K}.", options.shift_length, whole=True
)
EXACT = *SOLVED_ENDING, options.ORDER, options.TOLERANCE
ERRORS: Columns = {"error": float, "payoff_error": float}


class Solved(MatchMethod):
    method: ClassVar[str]  # of ``solve``

    def row(self, cell: Cell, run: Run) -> Row:
        from analytic.core.errors import ToleranceError
        from ipdsim.solution.payoffs import SolvedPayoffs, lock_in_cell

        keywords = cell.keywords(option for option in self.options if option not in MATCH)
        # An outcome's column is the sum of so many sequences, and must meet the tolerance too.
        sequences = len(cell.game.outcomes) ** (keywords.get("order", 1) - 1)
        if tolerance := keywords.get("tolerance"):
            keywords["tolerance"] = tolerance / sequences
        try:
            solution = ipdsim.solve(cell.match(), method=self.method, progress=False, **keywords)
        except ToleranceError as unmet:
            raise ToleranceError(sequences * unmet.tolerance, sequences * unmet.reached) from None
        solution = solution.roughly()
        row = {
            "error": sequences * solution.error,
            "payoff_error": max(SolvedPayoffs.of(solution).errors),
            "relaxation_time": solution.relaxation_time,
            "lock_in": lock_in_cell(solution),
            "k": solution.k,
            "stable_roots": sum(root.stable for root in solution.roots),
        }
        return match_row(solution) | {name: row[name] for name in self.diagnostics}


class Exact(Solved):
    name = method = "exact"
    options = SEAT_NOISE, *EXACT
    diagnostics: ClassVar[Columns] = ERRORS | {"relaxation_time": float, "lock_in": str}

    def check(self, cell: Cell) -> None:
        Run.of(cell.settings).horizon()


class LongRun(Solved):
    """The exact answer whatever the study's horizon, so that the two can stand side by side."""

    name, method = "long-run", "exact"
    options = SEAT_NOISE, options.ORDER, options.TOLERANCE
    diagnostics = Exact.diagnostics
    look: ClassVar[Mapping[str, Any]] = {"linestyle": "-.", "marker": "1"}


class Shift(Solved):
    name = method = "shift"
    options = SEAT_NOISE, K, options.TOLERANCE
    diagnostics: ClassVar[Columns] = ERRORS | {"k": float}
    approximate = True
    look: ClassVar[Mapping[str, Any]] = {"linestyle": ":", "marker": "+"}


class Closure(Solved):
    name = method = "closure"
    options = (SEAT_NOISE,)
    diagnostics: ClassVar[Columns] = ERRORS | {"stable_roots": int}
    approximate = True
    look: ClassVar[Mapping[str, Any]] = {"linestyle": "--", "marker": "x"}


VERB = Verb(
    on_match("solve"),
    PAIR,
    (*MATCH, *EXACT, options.METHOD, K),
    [Exact(), LongRun(), Shift(), Closure()],
)
