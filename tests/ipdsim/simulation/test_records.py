"""Records: against the rules' definitions, between the engines, and through files."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import ipdsim
from ipdsim import Game, InputError, Match, UnsolvableError, simulate
from ipdsim.simulation import recording

LEARNER = "learner:alpha=0.8,beta=1"
MATCH = Match(LEARNER, "tft", game="pd", noise=0.1)
SMALL = {"rounds": 30, "replicates": 3, "seed": 1}
RECTANGLE = Game(
    [[1, 0, 2], [0, 3, 1]], [[2, 1, 0], [0, 1, 4]], actions=[["a", "b"], ["b", "x", "y"]]
)


def tallies(record, game):
    rows = record[record.seat == "row"]
    table = pd.crosstab(rows.replicate, [rows.action, rows.other])
    return table.reindex(columns=pd.MultiIndex.from_product(game.actions), fill_value=0).to_numpy()


def test_a_row_has_what_the_player_knew_when_it_chose():
    record = simulate(MATCH, record=True, **SMALL).record
    assert list(record) == [
        *("replicate", "round", "seat", "action", "other", "payoff", "chance_C", "chance_D"),
        *("state_name", "state_score_C", "state_score_D"),
    ]
    assert record["round"].tolist() == list(np.tile(np.arange(1, 31).repeat(2), 3))
    paid = {"CC": 3, "CD": 0, "DC": 5, "DD": 1}
    assert record.payoff.tolist() == [paid[pair] for pair in record.action + record.other]
    for _, run in record.groupby("replicate"):
        scores = {"C": 0.0, "D": 0.0}
        for row in run[run.seat == "row"].itertuples():
            assert [row.state_score_C, row.state_score_D] == pytest.approx([*scores.values()])
            assert row.chance_C == pytest.approx(1 / (1 + np.exp(scores["D"] - scores["C"])))
            assert pd.isna(row.state_name)
            scores = {a: 0.8 * (s + row.payoff * (a == row.action)) for a, s in scores.items()}
        for before, row in pairwise(run[run.seat == "column"].itertuples()):
            assert row.chance_C == (before.other == "C")  # before noise
            assert np.isnan(row.state_score_C)


@pytest.mark.parametrize(
    ("match", "options"),
    [
        (MATCH, {"rounds": 40, "burn_in": 5, "replicates": 70}),
        (MATCH, {"continuation": 0.9, "replicates": 150}),
        (
            Match(
                "bush-mosteller:rate=0.5,aspiration=2",
                "memory-n:table=1;0;1;0;1;1;0;0;1;0;1;0;1;0;0;0",
                noise=0.05,
            ),
            SMALL,
        ),
        (Match("q-learner:memory=2", f"{LEARNER},memory=3", game=RECTANGLE), SMALL),
    ],
)
def test_the_engines_give_one_table_that_adds_up_to_the_counts(match, options, monkeypatch):
    monkeypatch.setattr(recording, "PIECE_CELLS", 2200)
    options = options | {"seed": 5}
    compiled, mesa = (simulate(match, record=True, engine=e, **options) for e in ("auto", "mesa"))
    assert_frame_equal(compiled.record, mesa.record, rtol=1e-9)
    plain = simulate(match, **options)
    assert plain.record is None
    for counts in (compiled.counts, mesa.counts, tallies(compiled.record, match.game)):
        np.testing.assert_array_equal(counts, plain.counts)


@pytest.mark.parametrize("engine", ["compiled", "mesa"])
@pytest.mark.parametrize("ending", [{"rounds": 30, "burn_in": 10}, {"continuation": 0.9}])
def test_a_window_is_part_of_the_whole(engine, ending):
    def record(window):
        options = {"replicates": 3, "seed": 1, "engine": engine}
        return simulate(MATCH, record=True, record_rounds=window, **options, **ending).record

    whole = record("1:")
    for window in ("4:12", "4-12", (4, 12), range(4, 13)):
        part = whole[whole["round"].between(4, 12)]
        assert_frame_equal(record(window), part.reset_index(drop=True))
    if "continuation" in ending:
        assert record("900:").empty


@pytest.mark.parametrize("name", ["play.parquet", "PLAY.CSV", "play.csv.gz"])
def test_a_file_has_the_same_table(name, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "PIECE_CELLS", 300)  # so that a run takes several pieces
    path = tmp_path / name
    result = simulate(MATCH, record=path, **SMALL)
    expected = simulate(MATCH, record=True, engine="mesa", **SMALL).record
    read = pd.read_parquet if "parquet" in name else pd.read_csv
    assert_frame_equal(read(path), expected, check_dtype=False)
    assert_frame_equal(result.record, expected)
    assert list(tmp_path.iterdir()) == [path]
    assert json.loads(result.to_json())["counts"] == result.counts.tolist()


def test_labels_stay_text_in_a_spreadsheet_and_read_back(tmp_path):
    game = Game([[3, 0], [5, 1]], actions=["=1+1", '-x;@y,"z"'])
    match, path = Match("tft", game=game, noise=0.3), tmp_path / "play.csv"
    result = simulate(match, record=path, engine="mesa", **SMALL)
    assert set(pd.read_csv(path).action) == {"'=1+1", "'-x;'@y,\"z\""}
    assert set(result.record.action) == set(game.actions[0])
    np.testing.assert_array_equal(
        ipdsim.validate(match, play=path).simulation.counts, result.counts
    )


class Tiring(ipdsim.PlayerAgent):
    recorded = ("energy",)

    def __init__(self, model, seat):
        super().__init__(model, seat)
        self.energy = 2000

    def policy(self):
        self.energy -= 1
        return [1, 0] if self.energy >= 0 else 1 / 0


def test_an_agent_names_its_state_and_its_failure_spares_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "PIECE_CELLS", 2000)
    path = tmp_path / "play.csv"
    result = simulate(Match(Tiring), rounds=2, replicates=1, record=path)
    kept = path.read_bytes()
    with pytest.raises(ZeroDivisionError):
        simulate(Match(Tiring), rounds=3000, replicates=1, record=path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (kept, [path])
    assert result.record.state_energy.tolist() == [2000, 2000, 1999, 1999]


def test_a_file_that_another_run_replaced_is_not_taken_for_the_record(tmp_path):
    path = tmp_path / "play.csv"
    first = simulate(MATCH, record=path, **SMALL)
    simulate(MATCH, record=path, rounds=5, replicates=3)
    with pytest.raises(InputError, match="has been changed"):
        _ = first.record


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"record": True}, "Write it to a file"),
        ({"record": "play.csv", "rounds": 10**15}, "the disk has"),
        ({"record": "play.xlsx"}, "must end in .parquet"),
        ({"record": "nowhere/play.csv"}, "folder that does not exist"),
        ({"record": 5}, "True, False or a file"),
        ({"record_rounds": "1:5"}, "needs a record"),
        ({"record": True, "record_rounds": 5}, "first and the last"),
        ({"record": True, "record_rounds": "0:5"}, "at least 1"),
        ({"record": True, "record_rounds": "9:5"}, "end before"),
        ({"record": True, "record_rounds": "5:11", "rounds": 10}, "ends after round 10"),
        ({"record": True, "record_rounds": ":5", "burn_in": 10}, "as in 1:5"),
    ],
)
def test_refusals(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((InputError, UnsolvableError), match=message):
        simulate(MATCH, **options)
