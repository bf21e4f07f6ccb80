"""What the data say about each numerical claim of the paper's section 6."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.paper.data import (
    BETAS,
    LONGEST_SHIFT,
    OUTCOMES,
    WINDOW,
    select,
    squared_errors,
)


def report(table: pd.DataFrame) -> str:
    """A Markdown table, with a column for each beta."""
    columns = [dict(_findings(table, beta)) for beta in BETAS]
    rows = [["quantity", *(f"beta {beta:g}" for beta in BETAS)], ["---"] * (1 + len(BETAS))]
    rows += [[name, *(column[name] for column in columns)] for name in columns[0]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _findings(table: pd.DataFrame, beta: float) -> Iterator[tuple[str, str]]:
    def by_alpha(method: str, **others: float) -> pd.DataFrame:
        return select(table, method, beta, **others).set_index("alpha")[list(OUTCOMES)]

    limit, closure = by_alpha("limit"), by_alpha("closure")
    shift, window = by_alpha("shift", k=LONGEST_SHIFT), by_alpha("window", k=WINDOW)
    yield (
        "P(DD) of the 12-shift rises with alpha",
        "yes" if shift.DD.is_monotonic_increasing else "no",
    )
    yield "true P(DD), for alpha under 1, is greatest at alpha", f"{limit.DD.drop(1).idxmax():g}"

    shifts, windows = (squared_errors(table, m, beta)["sum"] for m in ("shift", "window"))
    yield "squared error of the m-shift at m = 1, 6, 12, inf", _listed(shifts[[1, 6, 12, np.inf]])
    yield "it falls with m", "yes" if shifts.is_monotonic_decreasing else "no"
    yield "squared error of the chain at k = 1, 6, 12", _listed(windows[[1, 6, 12]])
    yield "it is least at k", f"{windows.idxmin():g}"
    better = windows.index[shifts[windows.index] < windows - 1e-9]
    yield "orders from 2 to 12 at which the shift is closer", f"{len(better)} of 11"
    chains = select(table, "window", beta, alpha=1).set_index("k")
    yield "P(CC) of the chain at alpha 1 and k = 8, 10, 12", _listed(chains.CC[[8, 10, 12]])
    yield "P(CC) of the m-shift's limit at alpha 1", _listed(by_alpha("shift", k=np.inf).CC)

    for name, other in (("10th-order chain", window), ("true limit", limit)):
        gaps = (closure - other).abs().max(axis=1)
        yield f"closure against the {name} at alpha 0.5, 0.7, 0.8", _listed(gaps[[0.5, 0.7, 0.8]])
    counted = by_alpha("exchangeable", k=2000).loc[1]
    gaps = pd.Series([(rows.loc[1] - counted).abs().max() for rows in (closure, window)])
    yield "closure, and 10th-order chain, against 2,000 rounds at alpha 1", _listed(gaps)
    folds = [f"{alpha:.4f}" for alpha in select(table, "fold", beta).alpha]
    yield "alphas between which the closure has two stable roots", " to ".join(folds) or "none"

    alphas = [0.8, 0.85, 0.9, 0.92, 0.93, 0.97]
    yield f"true P(CC) at alpha {', '.join(map(str, alphas))}", _listed(limit.CC[alphas])
    yield "long-run P(DD) at alpha 1", f"{limit.DD[1]:.6f}"

    played = select(table, "simulated limit", beta).set_index("alpha")
    errors = played[[f"{outcome}_error" for outcome in OUTCOMES]].to_numpy()
    scores = (played[list(OUTCOMES)] - limit.loc[played.index]).abs() / errors
    yield "simulation against the true limit: most standard errors", f"{scores.max().max():.1f}"


def _listed(values: pd.Series) -> str:
    return ", ".join(f"{value:#.3g}" for value in values)
