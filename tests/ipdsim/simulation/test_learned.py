"""``result.learned``: against tables rebuilt from a record, and against play that goes on."""

import json
import pickle

import numpy as np
import pytest

import ipdsim
from ipdsim import Game, InputError, Match, QLearner, UnsolvableError, simulate, solve
from ipdsim.specifications.canonical import canonical

# Whole payoffs and a rate of 1 make many ties. One seat has few actions, and the other more.
TIES = Game(*np.random.default_rng(0).integers(0, 3, (2, 2, 5)))


def rebuilt(rows, names, learner):
    """Plain Q-learning on one seat's recorded moves: its table, last state and last change."""
    table, state, settled = {}, "start", 0
    for row in rows.itertuples():
        values = table.setdefault(state, np.zeros(len(names)) + learner.initial)
        assert row.state_name == state
        assert [getattr(row, f"state_value_{name}") for name in names] == values.tolist()
        state, own, before = f"{row.action}/{row.other}", names.index(row.action), values.copy()
        ahead = table.get(state, np.zeros(len(names)) + learner.initial).max()
        values[own] += learner.rate * (row.payoff + learner.discount * ahead - values[own])
        if ((before == before.max()) != (values == values.max())).any():
            settled = row.round
    return table, state, settled


@pytest.mark.parametrize("engine", ["compiled", "mesa"])
@pytest.mark.parametrize("ending", [{"rounds": 300}, {"rounds": 20}, {"continuation": 0.99}])
def test_a_q_learner_becomes_its_greedy_policy(engine, ending):
    row = QLearner(epsilon=0.3, rate=1, discount=0, initial=[2, 2])
    column = QLearner(epsilon=0.5, rate=0.5, discount=0.5, initial="1;4;4;0;2")
    match = Match(row, column, game=TIES)
    result = simulate(match, replicates=3, seed=1, engine=engine, record=True, **ending)
    for (replicate, side), rows in result.record.groupby(["replicate", "seat"]):
        seat = int(side == "column")
        table, state, settled = rebuilt(rows, TIES.actions[seat], match.seated[seat])
        policy = result.learned[replicate].seated[seat]
        assert (policy.states[policy.start], result.settled[seat][replicate]) == (state, settled)
        for name, chances in zip(policy.states, policy.policy, strict=True):
            values = table.get(name, np.array(match.seated[seat].initial))
            np.testing.assert_allclose(
                chances, (values == max(values)) / sum(values == max(values))
            )
        following = policy.states[policy.transitions[policy.start][1][0]]
        assert following == f"{TIES.actions[seat][1]}/{TIES.actions[1 - seat][0]}"
    if "rounds" in ending:
        assert json.loads(result.to_json())["settled"][1] == result.settled[1].tolist()
        assert "policy last changed in round" in str(result)


@pytest.mark.parametrize(
    ("players", "engine"),
    [
        (("learner:alpha=0.8,beta=1", "tft"), "compiled"),
        (("bush-mosteller:rate=0.5,aspiration=2", "learner:alpha=0.8,beta=1"), "compiled"),
        (("bush-mosteller:rate=0.5,aspiration=2", "tf2t"), "mesa"),
        (("tft", "learner:alpha=0.9,beta=0.3,memory=3,initial=2,foregone=0.5"), "mesa"),
    ],
)
@pytest.mark.parametrize("rounds", [2, 9])
def test_other_players_go_on_as_they_would_have(players, engine, rounds):
    match = Match(*players, game="pd", noise=0.1)
    options = {"replicates": 3, "seed": 4, "engine": engine}
    result = simulate(match, rounds=rounds, **options)
    record = simulate(match, rounds=rounds + 1, record=True, **options).record
    expected = record[record["round"] == rounds + 1].chance_C.to_numpy().reshape(3, 2)
    for learned, chances in zip(pickle.loads(pickle.dumps(result)).learned, expected, strict=True):
        first = simulate(learned, rounds=1, record=True, **options).record
        np.testing.assert_allclose(first.chance_C[:2], chances)
    assert solve(learned, rounds=1).frequencies["CC"] == pytest.approx(np.prod(0.1 + 0.8 * chances))


def test_runs_that_are_played_again_match_those_that_were_kept():
    match = Match("learner:alpha=0.8,beta=1", "tft", noise=0.1)
    options = {"continuation": 0.8, "burn_in": 2, "order": 2, "replicates": 70, "seed": 3}
    again, kept = (simulate(match, engine=name, **options).learned for name in ("auto", "mesa"))
    assert (bool(again.kept), bool(kept.kept), len(again[60:])) == (False, True, 10)
    for replicate in (0, 65, -1):
        assert again[replicate].row.initial == pytest.approx(kept[replicate].row.initial)
        assert again[replicate].column == kept[replicate].column
    with pytest.raises(IndexError, match="0 to 69"):
        again[70]


def test_a_resumed_rule_is_a_player_of_its_own():
    rule = Match("bush-mosteller:rate=0.5,aspiration=2").row
    state = ipdsim.players.steps.first_state(rule, Match(rule).game, 0)
    resumed = rule.resumed([0.25, 0.75, *state[2:]])
    assert len({rule, resumed, rule.resumed(resumed.resumed_state)}) == 2
    assert canonical(resumed) != canonical(rule)
    assert resumed.with_parameters(rate=0.1).resumed_state == resumed.resumed_state
    with pytest.raises(InputError, match="needs a state of"):
        Match(resumed, game="rps")


def test_initial_values():
    assert canonical(QLearner(initial=2)) == {"q-learner": {"initial": 2}}  # seeds derive from it
    average = Match("q-learner:initial=average,discount=0.5", game="pd").seated[0]
    assert average.initial == (3, 6)
    assert Match(str(average)).row == average
    with pytest.raises(InputError, match="each of 2 actions, got 3"):
        Match("q-learner:initial=1;2;3")


def test_what_no_player_can_stand_for_is_refused():
    class Steady(ipdsim.PlayerAgent):
        def policy(self):
            return [1, 0]

    for player, message in [(Steady, "Mesa agent"), ("learner:alpha=1,beta=1,memory=50", "Short")]:
        with pytest.raises(UnsolvableError, match=message):
            simulate(Match(player), rounds=2, replicates=1, engine="mesa").learned[0]
