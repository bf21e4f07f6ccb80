"""The paper's page says what its data say, and the data are what ``solve`` gives today."""

from pathlib import Path

import pandas as pd
import pytest

from experiments.paper import claims, data
from ipdsim import Learner, Match, solve

DOCS = Path(__file__).parents[2] / "docs"
TABLE = pd.read_csv(DOCS / "paper" / "data.csv")


def test_the_page_holds_the_computed_table():
    assert claims.report(TABLE) in (DOCS / "paper.md").read_text()


@pytest.mark.parametrize(
    ("method", "alpha", "k", "memory", "options"),
    [
        ("shift", 0.9, 12, None, {"method": "shift", "k": 12}),
        ("window", 1, 4, 4, {}),
        ("limit", 0.8, None, None, {}),
        ("closure", 0.9, None, None, {"method": "closure"}),
        ("exchangeable", 1, 2000, None, {"burn_in": 2000, "rounds": 1}),
    ],
)
def test_the_stored_data(method, alpha, k, memory, options):
    stored = data.select(TABLE, method, 0.5, alpha=alpha, **({"k": k} if k else {}))
    solution = solve(Match(Learner(alpha, 0.5, memory)), **options)
    assert stored[list(data.OUTCOMES)].iloc[0].to_dict() == pytest.approx(
        solution.frequencies, abs=1e-9
    )


def test_merging_cd_with_dc_changes_no_frequency():
    solution = solve(Match(Learner(0.9, 1, memory=4)))
    expected = list(solution.frequencies.values())
    assert data.window_frequencies(0.9, 1, 4) == pytest.approx(expected, abs=1e-12)
