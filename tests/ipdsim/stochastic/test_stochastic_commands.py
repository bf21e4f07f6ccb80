"""``ipdsim stochastic``, and the tables and pictures of its results."""

import pytest

from ipdsim.stochastic import StochasticGame, evaluate, learn, solve


def test_solve(cli):
    data = cli("stochastic solve big-match --discount 0.8 --json").data
    assert data["start_values"] == pytest.approx([2.5, -2.5])
    assert data["policies"][0]["play"] == pytest.approx({"top": 5 / 6, "bottom": 1 / 6})
    assert "0.218484" in cli("stochastic solve Soccer").out
    repeated = cli("stochastic solve R=3,S=0,T=5,P=1 --memory 2 --discount 0.5 --json").data
    assert (len(repeated["states"]), repeated["start_values"]) == (21, pytest.approx([2, 2]))


@pytest.mark.parametrize("players", ["minimax-q random", "minimax-q,random"])
def test_learn(cli, players):
    data = cli(f"stochastic learn big-match --players {players} --steps 4e5 --seed 1 --json").data
    assert data["start_values"] == [pytest.approx(5, abs=1e-3), None]
    assert data["history"][-1]["largest_distance"] < 1e-3 < data["history"][0]["largest_distance"]
    assert "does not learn" in data["notes"][1]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("solve nosde", 3, "cycled"),
        ("solve socer", 2, "Did you mean 'soccer'"),
        ("solve missing.toml", 2, "cannot be read"),
        ("solve soccer --discount 1", 2, "discount must be at least 0 and below 1"),
        ("solve soccer --memory 2", 2, "belongs to a repeated game"),
        ("solve R=3,S=0,T=5,P=1 --memory 20", 3, "Shorten the memory"),
        ("learn nosde --players minimax", 2, "Did you mean 'minimax-q'"),
        ("learn nosde --players nash-q:selection=best", 2, "unknown selection 'best'"),
        ("learn nosde --players random", 2, "neither player learns"),
        ("learn nosde --steps 0", 2, "steps must be at least 1"),
    ],
)
def test_refusals(cli, line, status, message):
    assert message in cli(f"stochastic {line}").refusal(status)


def test_results_print_tabulate_and_draw_with_any_names():
    game = StochasticGame(
        [[[1, 0], [0, 1]]],
        transitions=[[[[1]] * 2] * 2],
        discount=0.5,
        states=[r"$\oops$"],
        actions=[["_a", "[b]"], ["$x^$", "y"]],
    )
    solution, run = solve(game), learn(game, steps=100, seed=1)
    assert solution.to_frame().loc[r"$\oops$", "row:[b]"] == pytest.approx(0.5)
    assert run.to_frame().loc[100, "exploitability"] == run.exploitability
    assert "_a 0.5, [b] 0.5" in str(evaluate(game, "random", "random"))
    for result in (solution, run):
        result.plot().canvas.draw()
