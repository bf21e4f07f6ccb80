"""A sweep's rows, against the calls that they stand for."""

import math

import numpy as np
import pytest

import ipdsim
from ipdsim import Learner, Match
from ipdsim.studies import Study, sweep
from ipdsim.studies.tasks import plan_tasks
from ipdsim.verbs.simulate import LANES

LEARNER = "learner:alpha=0.5,beta=0.5"
OUTCOMES = ["CC", "CD", "DC", "DD"]


def rows(players=LEARNER, **keywords):
    study = Study(players, **{"seed": 1, "replicates": 4} | keywords)
    return sweep(study, workers=1, progress=False).table.to_pylist()


def frequencies(row):
    return {outcome: row[outcome] for outcome in OUTCOMES}


def test_every_row_is_what_its_method_gives_alone():
    methods = ["simulate", "exact", "shift", "closure"]
    table = rows(axes={"row.beta": [0.2, 0.7], "T": [2, 3]}, methods=methods, rounds=300, k=3)
    assert [(row["row.beta"], row["T"], row["method"]) for row in table] == [
        (beta, T, method) for beta in (0.2, 0.7) for T in (2, 3) for method in methods
    ]
    for row in table:
        game = f"R=1,S=-2,T={row['T']},P=0"
        match = Match(Learner(0.5, row["row.beta"]), LEARNER, game=game)
        if row["method"] == "simulate":
            alone = ipdsim.simulate(match, rounds=300, replicates=4, seed=row["seed"])
            assert {name: row[f"stderr_{name}"] for name in OUTCOMES} == alone.stderr
        else:
            given = {"exact": {"rounds": 300}, "shift": {"k": 3}, "closure": {}}[row["method"]]
            alone = ipdsim.solve(match, method=row["method"], **given)
            assert row["error"] == alone.error
        assert frequencies(row) == alone.frequencies
        assert (row["row_payoff"], row["column_payoff"]) == alone.payoffs
        assert row["horizon"] == str(alone.horizon)
        assert row["row_cooperation"] == pytest.approx(row["CC"] + row["CD"])
        assert row["cooperation"] == pytest.approx(row["CC"] + (row["CD"] + row["DC"]) / 2)


def test_cooperation_follows_the_cooperative_action():
    game = ipdsim.Game([[1, 5], [0, 3]], actions=["take", "give"], cooperative="give")
    (row,) = rows(["allc", "alld"], game=game, methods="exact")
    assert (row["give/take"], row["row_cooperation"], row["column_cooperation"]) == (1, 1, 0)


def test_a_cells_numbers_depend_on_its_specification_and_the_seed_alone():
    grid = rows(axes={"alpha": {"from": 0.1, "to": 0.5, "count": 5}, "beta": [1, 2]}, rounds=200)
    assert len({row["seed"] for row in grid}) == len(grid)
    wanted = next(row for row in grid if (row["alpha"], row["beta"]) == (0.3, 2))
    axes = {"rounds": [200, 50], "column.alpha": [0.3, 0.9], "T": [2, 4]}
    for others in ({"rounds": 200}, {"axes": axes, "game": "R=1,S=-2,T=9,P=0"}):
        row = rows("learner:beta=2,alpha=0.3", **others)[0]
        assert (row["seed"], frequencies(row)) == (wanted["seed"], frequencies(wanted))
    assert rows("learner:beta=2,alpha=0.3", rounds=200, seed=2)[0]["seed"] != wanted["seed"]


def test_a_cell_that_cannot_be_computed_has_its_reason():
    table = rows(axes={"memory": [2, 50, "inf"]}, methods=["exact", "closure"])
    statuses = ["ok", "invalid", "unsolvable", "invalid", "ok", "ok"]
    assert [row["status"] for row in table] == statuses
    assert all((row["CC"] is None) == bool(row["reason"]) for row in table)
    assert table[4]["CC"] == pytest.approx(0.173613, abs=1e-6)


def test_a_bad_cell_spares_those_that_share_its_lanes():
    table = rows([LEARNER, "equalizer:target=0.5"], axes={"R": [1, 0.25, 1.5]}, rounds=50)
    assert [row["status"] for row in table] == ["ok", "invalid", "ok"]


def test_continuation_is_a_setting_and_an_axis():
    both = {"players": ["tft", "alld"], "methods": ["exact", "simulate"], "replicates": 4000}
    table = rows(axes={"continuation": [0.5, 0.9]}, **both)
    for row in table:  # tit-for-tat is exploited in round 1 alone
        reach = 4 * row["stderr_CD"] if row["method"] == "simulate" else 1e-12
        assert row["CD"] == pytest.approx(1 - row["continuation"], abs=reach)
    assert list(map(frequencies, rows(continuation=0.9, **both))) == [*map(frequencies, table[2:])]


def test_an_automaton_from_a_table_plays_as_the_strategy_it_spells():
    moves = {"C": "kind", "D": "cross"}
    states = {"kind": {"play": "C", "next": moves}, "cross": {"play": "D", "next": moves}}
    opponents = [{"name": "mine", "states": states}, "tft"]
    mine, named = rows(axes={"column": opponents}, methods="exact", noise=0.1)
    assert (mine["column"], named["column"]) == ("mine", "tft")
    assert frequencies(mine) == pytest.approx(frequencies(named), abs=1e-9)


def test_a_q_learners_parameters_are_axes():
    axes, methods = {"discount": [0, 0.9]}, ["simulate", "exact"]
    table = rows(["q-learner", LEARNER], axes=axes, methods=methods, rounds=99)
    assert [row["status"] for row in table] == ["ok", "unsolvable"] * 2
    match = Match("q-learner:discount=0", LEARNER)
    alone = ipdsim.simulate(match, rounds=99, replicates=4, seed=table[0]["seed"])
    assert frequencies(table[0]) == alone.frequencies


def test_games_on_an_axis_each_fill_their_own_columns():
    dilemma, other = rows("random", axes={"game": ["R=3,S=0,T=5,P=1", "rps"]}, methods="exact")
    assert (dilemma["CC"], dilemma["rock/paper"]) == (pytest.approx(1 / 4), None)
    assert (other["CC"], other["rock/paper"]) == (None, pytest.approx(1 / 9))


def test_a_populations_network_and_shares_are_axes():
    from ipdsim.population import Population, simulate_population

    axes = {"network.size": [8, 12], "share": [0.25], "players.1.beta": [2]}
    table = rows([LEARNER, "alld"], network="ring:100", axes=axes, rounds=20, engine="mesa")
    assert [row["network.size"] for row in table] == [8, 12]
    for row in table:
        players, network = [Learner(0.5, 2), "alld"], f"ring:{row['network.size']}"
        population = Population(players, network=network, shares=[0.75, 0.25])
        run = {"rounds": 20, "replicates": 4, "seed": row["seed"], "engine": "mesa"}
        alone = simulate_population(population, **run)
        assert (row["cooperation"], row["stderr_cooperation"]) == (alone.cooperation, alone.stderr)
        assert (row["cooperation_1"], row["cooperation_2"]) == (alone.kinds[0].cooperation, 0)


@pytest.mark.parametrize("replicates", [1, 3, 16, 100])
def test_tasks_cover_the_rows_and_fill_the_lanes(replicates):
    axes = {"alpha": {"from": 0, "to": 1, "count": 128}, "memory": [1, 2, 3]}
    study = Study(LEARNER, axes=axes, replicates=replicates, methods=["exact", "simulate"])
    tasks = plan_tasks(study, np.ones(study.rows, bool))
    assert sorted(row for task in tasks for row in task) == list(range(study.rows))
    simulated = [task for task in tasks if task[0] % 2]
    assert len(simulated) == math.ceil(study.cells / max(LANES // replicates, 1))
    mixed = [task for task in simulated if len({row // 2 % 3 for row in task}) > 1]
    assert len(mixed) <= 2  # only where one memory gives way to the next


def test_order_adds_sequences_beside_the_outcomes():
    methods = ["simulate", "exact", "closure"]
    table = rows(axes={"order": [1, 2]}, methods=methods, rounds=50)
    assert [row["CC,DD"] is None for row in table] == [True] * 3 + [False, False, True]
    simulated, exact = table[3:5]
    run = {"rounds": 50, "order": 2}
    alone = ipdsim.simulate(Match(LEARNER), replicates=4, seed=simulated["seed"], **run)
    assert {name: simulated[name] for name in alone.frequencies} == alone.frequencies
    assert simulated["low_CC"] <= simulated["CC"] <= simulated["high_CC"]
    assert exact["CC,DD"] == ipdsim.solve(Match(LEARNER), **run).frequencies["CC,DD"]
    for name in (*OUTCOMES, "cooperation", "row_payoff"):
        assert exact[name] == pytest.approx(table[1][name], abs=1e-8)
    assert table[0]["seed"] == rows(rounds=50)[0]["seed"]


@pytest.mark.parametrize(
    "keywords",
    [
        {"noise": [0.1, 0.3]},
        {"row": {"noise": 0.1}, "column.noise": 0.3},
        {"noise": 0.3, "axes": {"row.noise": [0.1]}},
        {"axes": {"column.noise": [0.3], "row.noise": [0.1]}},
        {"axes": {"noise": [[0.1, 0.3]]}},
    ],
)
def test_each_seat_has_its_own_noise(keywords):
    (row,) = rows("allc", methods="exact", **keywords)
    assert frequencies(row) == pytest.approx({"CC": 0.63, "CD": 0.27, "DC": 0.07, "DD": 0.03})


def test_equal_noises_are_the_cell_with_that_noise():
    (both,) = rows(rounds=9, axes={"column.noise": [0.1], "row.noise": [0.1]})
    assert both["seed"] == rows(rounds=9, noise=0.1)[0]["seed"]


def test_an_axis_that_renames_the_actions_leaves_no_empty_columns():
    axes = {"mu": [0.2, 0.3]}
    study = ipdsim.Study(["random"], game="bertrand:prices=3", methods="exact", axes=axes)
    assert (study.plot, [name for name in study.columns if "/" in name]) == ("cooperation", [])
    table = ipdsim.sweep(study, workers=1, progress=False).to_frame()
    assert table["cooperation"].tolist() == pytest.approx([1 / 3, 1 / 3])
