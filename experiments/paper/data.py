"""Everything that the figures and claims rest on, as one table for the paper's game.

A row has a method, beta, alpha and k, then each outcome's frequency and error. The errors of the
simulated rows are standard errors.

    shift                     the stationary vector of the k-shift
    window                    the k-th order chain
    limit                     the true long run with unbounded memory
    closure                   where w <- Q(w) w leads from the uniform vector
    stable, unstable          each interior root of the closure
    fold                      a root at an alpha where the number of roots changes
    exchangeable              the round after k rounds at alpha 1
    simulated ...             the limit, a window or the exchangeable case, played
"""

import math
import sys
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import expit

from analytic import paper
from ipdsim import Learner, Match, Simulation, Solution, simulate, solve

OUTCOMES = "CC", "CD", "DC", "DD"
BETAS = 0.5, 1.0
ALPHAS = [step / 20 for step in range(21)]
LIMIT_ALPHAS = sorted({*ALPHAS[:-1], 0.82, 0.83, 0.84, 0.86, 0.88, 0.91, 0.92, 0.93, 0.94, 0.97})
CLOSURE_ALPHAS = sorted({step / 50 for step in range(51)} | {*ALPHAS})
FOLD_ALPHAS = np.arange(900, 925) / 1000
LONGEST_SHIFT, WINDOW = 12, 10
FAR_SHIFTS = 20, 50, 100, 200, 500, 1000, math.inf
SLOWEST_SIMULATED = 2000  # rounds of relaxation, so that the burn-in is 25 of them

Row = dict[str, float | str]


def compute() -> pd.DataFrame:
    rows: list[Row] = []
    for beta in BETAS:
        for part in (_shifts, _limits, _windows, _closures, _exchangeable):
            print(f"beta {beta:g}: {part.__name__[1:]}", file=sys.stderr)
            rows.extend(part(beta))
    return pd.DataFrame(rows)


def select(table: pd.DataFrame, method: str, beta: float, **others: float) -> pd.DataFrame:
    wanted = pd.Series({"method": method, "beta": beta, **others})
    return table[(table[wanted.index] == wanted).all(axis=1)]


def squared_errors(table: pd.DataFrame, method: str, beta: float) -> pd.DataFrame:
    """Figure 3's sum, by k, with its error to first order."""
    rows, outcomes = select(table, method, beta, alpha=1).set_index("k"), list(OUTCOMES)
    gaps = rows[outcomes] - select(table, "exchangeable", beta, k=1000)[outcomes].iloc[0]
    errors = rows[[f"{outcome}_error" for outcome in OUTCOMES]].to_numpy()
    return pd.DataFrame(
        {"sum": (gaps**2).sum(axis=1), "error": (2 * abs(gaps) * errors).sum(axis=1)}
    )


def _shifts(beta: float) -> Iterator[Row]:
    for alpha in ALPHAS:
        for k in (*range(1, LONGEST_SHIFT + 1), *(FAR_SHIFTS if alpha == 1 else ())):
            yield _solved("shift", solve(Match(Learner(alpha, beta)), method="shift", k=k), k)


def _limits(beta: float) -> Iterator[Row]:
    for alpha in LIMIT_ALPHAS:
        match = Match(Learner(alpha, beta))
        solution = solve(match)
        yield _solved("limit", solution)
        # Slower play would show the state that it fell into first, and not the long run.
        if solution.relaxation_time is not None and solution.relaxation_time < SLOWEST_SIMULATED:
            row = _played("simulated limit", match)
            if all(row[outcome] for outcome in OUTCOMES):  # else it missed the rare spells
                yield row
    yield _solved("limit", solve(Match(Learner(1, beta))))


def window_frequencies(alpha: float, beta: float, k: int) -> list[float]:
    """The k-th order chain's marginal, on 3^k histories instead of 4^k.

    As S = -T, the outcomes CD and DC both take 2 from each player's score of C over D.
    """
    leads = np.zeros(1)
    for age in range(k, 0, -1):
        leads = np.add.outer(leads, beta * alpha**age * np.array([1, -2, 0])).ravel()
    c, d = expit(leads), expit(-leads)
    both, one, neither = paper.stationary_marginal([c * c, 2 * c * d, d * d]).tolist()
    return [both, one / 2, one / 2, neither]


def _windows(beta: float) -> Iterator[Row]:
    cases = [(alpha, WINDOW) for alpha in CLOSURE_ALPHAS[:-1]]
    for alpha, k in (*cases, *((1, k) for k in range(1, LONGEST_SHIFT + 1))):
        match = Match(Learner(alpha, beta, memory=k))
        yield _row("window", match, k, window_frequencies(alpha, beta, k), [1e-10] * 4)
        if alpha == 1:
            yield _played("simulated window", match, k)


def _closures(beta: float) -> Iterator[Row]:
    counts = {}
    for alpha in sorted({*CLOSURE_ALPHAS, *(FOLD_ALPHAS.tolist() if beta == 0.5 else ())}):
        solution = _closure(alpha, beta)
        counts[alpha] = len(solution.roots)
        yield _solved("closure", solution)
        for root in solution.roots:
            method, values = "stable" if root.stable else "unstable", root.frequencies.values()
            yield _row(method, solution.match, math.nan, list(values), [solution.error] * 4)
    for ends in pairwise(counts):
        outside, inside = sorted(ends, key=counts.__getitem__)
        if counts[outside] == 1 and counts[inside] == 3:
            yield _fold(outside, inside, beta)


def _fold(outside: float, inside: float, beta: float) -> Row:
    """By bisection, from an alpha with one root and an alpha with three."""
    while abs(inside - outside) > 2e-5:
        middle = (outside + inside) / 2
        several = len(_closure(middle, beta).roots) > 1
        outside, inside = (outside, middle) if several else (middle, inside)
    solution = _closure(inside, beta)
    values = next(root.frequencies.values() for root in solution.roots if not root.stable)
    return _row("fold", solution.match, math.nan, list(values), [solution.error] * 4)


def _closure(alpha: float, beta: float) -> Solution:
    return solve(Match(Learner(alpha, beta)), method="closure")


def _exchangeable(beta: float) -> Iterator[Row]:
    match = Match(Learner(1, beta))
    for k in (1000, 2000):
        yield _solved("exchangeable", solve(match, burn_in=k, rounds=1), k)
        run = simulate(match, rounds=1, burn_in=k, replicates=20_000, seed=1, progress=False)
        yield _simulated("simulated exchangeable", run, k)


def _played(method: str, match: Match, k: float = math.nan) -> Row:
    burn_in = 25 * SLOWEST_SIMULATED
    run = simulate(match, rounds=100_000, burn_in=burn_in, replicates=64, seed=1, progress=False)
    return _simulated(method, run, k)


def _simulated(method: str, run: Simulation, k: float) -> Row:
    errors = [math.nan if error is None else error for error in run.stderr.values()]
    return _row(method, run.match, k, list(run.frequencies.values()), errors)


def _solved(method: str, solution: Solution, k: float = math.nan) -> Row:
    return _row(
        method, solution.match, k, list(solution.frequencies.values()), [solution.error] * 4
    )


def _row(method: str, match: Match, k: float, values: list[float], errors: list[float]) -> Row:
    assert isinstance(match.row, Learner)
    row: Row = {"method": method, "beta": match.row.beta, "alpha": match.row.alpha, "k": k}
    row |= dict(zip(OUTCOMES, values, strict=True))
    return row | {f"{o}_error": f"{e:.2g}" for o, e in zip(OUTCOMES, errors, strict=True)}
