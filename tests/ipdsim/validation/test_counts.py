"""Counts that are handed to ``judge``."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ipdsim
from ipdsim import InputError, Match


def test_a_validation_shows_the_counts_that_it_tests():
    simulation = ipdsim.simulate(Match("tft", noise=0.1), rounds=100, replicates=8, seed=1)
    counts = np.tile([100, 0, 0, 0], (8, 1))
    data = json.loads(ipdsim.judge(replace(simulation, counts=counts)).to_json())
    assert (data["verdict"], data["frequencies"]["CC"], data["payoffs"]) == ("disagree", 1, [1, 1])
    uneven = simulation.counts.copy()
    uneven[:2, 0] += [1, -1]
    assert "A run's length" in str(ipdsim.judge(replace(simulation, counts=uneven)))
    for wrong in (-counts, counts / 3, counts[:, :3], 0 * counts):
        with pytest.raises(InputError, match="counts must"):
            ipdsim.judge(replace(simulation, counts=wrong))


MATCH = Match("tft", "random:p=0.7", noise=(0.05, 0.2))
OUTCOMES = list(MATCH.game.outcomes)


@pytest.fixture(scope="module")
def simulation():
    return ipdsim.simulate(MATCH, rounds=5000, replicates=6, seed=1)


def test_counts_in_any_form_are_judged_as_the_simulation_is(simulation):
    frame = pd.DataFrame(simulation.counts, columns=OUTCOMES)
    shuffled = frame[OUTCOMES[::-1]].rename(columns=str.lower).assign(seed=7)
    for counts in (simulation.counts, shuffled, frame * 1.0, frame.to_dict("records")):
        found = ipdsim.judge(counts, MATCH, rounds=5000)
        assert found.simulation.counts.tolist() == simulation.counts.tolist()
        assert found.p_value == ipdsim.judge(simulation).p_value
    assert "CC, CD, DC, DD, in that order" in str(ipdsim.judge(frame.values, MATCH, rounds=5000))
    assert not ipdsim.judge(frame, Match("tft", noise=0.3), rounds=5000).agrees


def test_counts_that_break_the_rules_disagree():
    found = ipdsim.judge([{"DD": 10}] * 4, Match("allc"), rounds=10)
    assert (found.verdict, found.simulation.payoffs) == ("disagree", (0, 0))


@pytest.mark.parametrize(
    "text",
    [
        "CC,CD,DC,DD\n2000,1500,1499,1\n",
        'My runs\n\nrun,dd,C/D,DC,CC\n1,1,"1,500","1,499","2,000"\n,,,,\n',
        ";CC;CD;DC;DD\n0;2.000;1.500;1.499;1\n",
        "CC\tCD\tDC\tDD\n2000.000\t1500.000\t1499.000\t1.000\n",
    ],
)
def test_a_file_of_counts(text, tmp_path, cli):
    (path := tmp_path / "counts.csv").write_text(text)
    finished = cli(f"validate tft --noise 0.1 --counts {path} --rounds 5000 --json")
    assert json.loads(finished.out)["counts"] == [[2000, 1500, 1499, 1]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("CC,CD,DC,DD\n1,2,3,4\n1,2,3,5", "--rounds 10", "10 rounds, got 11 in line 3"),
        ("1,2,3,4\n1,2,3,4", "--rounds 10", "no column is called CC, CD, DC, DD"),
        ("CC,CD,DC,XX\n1,2,3,4", "--rounds 10", "no column is called DD"),
        ("CC,CD,DC\n1,2,3", "--continuation 0.9", "no column is called DD"),
        ("CC,CD,DC,DD,cc\n1,2,3,4,1", "--rounds 10", "2 columns are called CC"),
        ("CC,CD,DC,DD\n1,2,,7", "--rounds 10", "line 2, column 'DC'"),
        ("CC,CD,DC,DD\n0.1,0.2,0.3,0.4", "--rounds 10", "whole numbers"),
        ("run,CC,CD,DC,DD\n1,1,2,3,4\nTotal,1,2,3,4", "--continuation 0.9", "sums up"),
        ("CC,CD,DC,DD\n1,2,3,4", "", "need the rounds"),
        ("CC,CD,DC,DD\n1,2,3,4", "--rounds 10 --seed 1", "seed is for a simulation"),
    ],
)
def test_bad_counts(text, options, message, tmp_path, cli):
    (path := tmp_path / "counts.csv").write_text(text)
    assert message in cli(f"validate tft --counts {path} {options}").refusal()


@pytest.mark.parametrize(
    ("played", "told"),
    [
        ({"rounds": 20}, {}),
        ({"rounds": 20, "burn_in": 5}, {}),
        ({"rounds": 20, "burn_in": 5, "record_rounds": "1:"}, {"burn_in": 5}),
        ({"rounds": 20, "order": 2}, {"order": 2, "rounds": 20}),
        ({"continuation": 0.8}, {"continuation": 0.8}),
    ],
)
def test_a_record_gives_its_counts_and_horizon_again(played, told):
    result = ipdsim.simulate(MATCH, replicates=12, seed=2, record=True, engine="mesa", **played)
    record = result.record
    for play in (record, record[record.seat == "column"], record.sample(frac=1, random_state=0)):
        found = ipdsim.validate(MATCH, play=play, **told).simulation
        assert (found.counts.tolist(), found.horizon) == (result.counts.tolist(), result.horizon)


def test_play_that_could_mislead_is_refused():
    record = ipdsim.simulate(MATCH, rounds=9, replicates=3, record=True, engine="mesa").record
    seatless = record.assign(subject=record.replicate.astype(str) + record.seat)
    for play, options, message in [
        (record, {"rounds": 10}, "add up to the 10 rounds"),
        (record[:-2], {}, "give the continuation"),
        (seatless.drop(columns="seat"), {}, "counted twice"),
        (record.query("replicate != 1 or seat != 'row'"), {}, "18 choices and the column seat 27"),
        (record.assign(other="C").drop(columns="payoff"), {}, "says that the other played 'C'"),
    ]:
        with pytest.raises(InputError, match=message):
            ipdsim.validate(MATCH, play=play, **options)


def test_rounds_may_run_on_and_unplayed_ones_are_counted():
    play = pd.DataFrame({"round": range(1, 6), "match": [1, 1, 2, 2, 2], "subject": 1, "seat": 1})
    play = play.assign(action=[*"CDCD", None], other=[*"DDDD", None])
    validation = ipdsim.validate(Match("tft", "alld"), play=play)
    assert validation.simulation.counts.tolist() == [[0, 1, 0, 1]] * 2
    assert "Left out as unplayed: 1 row." in str(validation)
