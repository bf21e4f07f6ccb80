"""What every player owes, whatever its family. A newly registered name joins by itself."""

import numpy as np
import pandas as pd
import pytest

import ipdsim
from ipdsim import Automaton, Game, Learner, Match, UnsolvableError
from ipdsim.players.parse import READERS, parse_player

# A dilemma whose seats differ, since a symmetric one hides a swap of the players.
GAME = Game([[3, 0], [5, 1]], [[2.5, 4], [-0.5, 1.25]])
OPPONENT = Learner(alpha=0.5, beta=0.4)

SETTINGS = {
    "learner": "alpha=0.6,beta=0.3",
    "memory-one": "cc=0.9,cd=0.2,dc=0.7,dd=0.1",
    "memory-n": "table=" + ";".join(f"{7 * entry % 16}/15" for entry in range(16)),
    "bush-mosteller": "rate=0.5,aspiration=2",
    "roth-erev": "forgetting=0.3,experimentation=0.2",
    "ewa": "phi=0.7,delta=0.5,kappa=0.25,sensitivity=0.8",
}


class Satisficer(ipdsim.Rule):
    rate: float = 0.3
    aspiration: float = 2.0

    def start(self, seat):
        return [0.5]

    def weight(self, state, action):
        return state[0] if action == 0 else 1 - state[0]

    def learn(self, state, own, other, earnings):
        pleased = earnings[own] > self.aspiration
        state[0] += self.rate * ((pleased == (own == 0)) - state[0])


VARIANTS = [
    "learner:alpha=0.9,beta=0.3,memory=2",
    "learner:alpha=0.5,beta=0.5,foregone=0.5,initial=2;0",
    "tft:opening=0.3",
    "q-learner:memory=0,discount=0,rate=0.3,temperature=1",
    Satisficer(),
    Automaton([[0.9, 0.1], [0.2, 0.8]], [[[1, 1], [0, 1]], [[0, 0], [1, 0]]], 1, name="fickle"),
    {
        "name": "sulker",
        "states": {
            "calm": {"play": "C", "next": {"D": "angry"}},
            "angry": {"play": {"C": 0.2, "D": 0.8}, "next": "calm"},
        },
    },
]
# Axelrod's players need an extra. They take their seat as Mesa agents, for which CUSTOM stands.
NAMED = [f"{name}:{SETTINGS.get(name, '')}" for name in READERS if name != "axelrod"]
BUILT_IN = [parse_player(given) for given in NAMED + VARIANTS]
CUSTOM = ipdsim.Custom(ipdsim.LearnerAgent, alpha=0.6, beta=0.3)
PLAYERS = [*BUILT_IN, CUSTOM]
UNSOLVABLE = [parse_player("q-learner"), CUSTOM]


def each(players):
    return pytest.mark.parametrize("player", players, ids=lambda player: str(player)[:50])


def seated(player, seat, noise=0.05):
    return Match(*((OPPONENT, player) if seat else (player, OPPONENT)), game=GAME, noise=noise)


both_seats = pytest.mark.parametrize("seat", [0, 1], ids=["row", "column"])
solvable = each([player for player in PLAYERS if player not in UNSOLVABLE])


@each(BUILT_IN)
@both_seats
def test_both_engines_make_the_same_moves(player, seat):
    mesa, compiled = (
        ipdsim.simulate(
            seated(player, seat), rounds=60, replicates=8, seed=1, engine=engine, trajectory=400
        ).trajectory
        for engine in ("mesa", "compiled")
    )
    assert list(compiled.rounds) == list(range(1, 61))
    np.testing.assert_array_equal(compiled.counts, mesa.counts)
    np.testing.assert_allclose(compiled.cooperation, mesa.cooperation, atol=1e-12)


@solvable
@pytest.mark.parametrize(
    ("seat", "noise", "run"),
    [
        (0, 0.05, {"rounds": 2000}),
        (1, 0, {"rounds": 5, "replicates": 2000}),
        (1, 0.05, {"continuation": 0.8, "replicates": 2000}),
    ],
    ids=["long", "opening", "uncertain end"],
)
def test_validate_agrees(player, seat, noise, run):
    # At this level all of these tests together raise a false alarm at 1% of seeds or fewer.
    validation = ipdsim.validate(seated(player, seat, noise), seed=1, level=1e-4, **run)
    assert validation.agrees, validation


@each(UNSOLVABLE)
def test_validate_refuses_a_player_without_an_exact_answer(player):
    with pytest.raises(UnsolvableError, match=r"no exact answer.*simulate"):
        ipdsim.validate(seated(player, 0), rounds=10**12)


@each(PLAYERS)
@pytest.mark.parametrize("engine", ["mesa", "auto"])
def test_no_state_survives_a_match(player, engine):
    def counts(match, seed):
        return ipdsim.simulate(match, rounds=30, replicates=8, seed=seed, engine=engine).counts

    match, before = seated(player, 0), hash(player)
    first = counts(match, 1)
    counts(seated(player, 1, noise=0.4), 2)
    np.testing.assert_array_equal(counts(match, 1), first)
    assert hash(player) == before
    alone = ipdsim.MatchModel(match, seed=1, replicate=7)  # with no replicates before it
    for _ in range(30):
        alone.step()
    assert list(alone.counts.values()) == list(first[7])


@each(PLAYERS)
@pytest.mark.parametrize("engine", ["mesa", "auto"])
def test_at_noise_one_half_every_player_tosses_the_same_coin(player, engine):
    played, tossed = (
        ipdsim.simulate(seated(one, 0, 0.5), rounds=30, replicates=8, seed=1, engine=engine)
        for one in (player, OPPONENT)
    )
    np.testing.assert_array_equal(played.counts, tossed.counts)


@solvable
@pytest.mark.parametrize("horizon", [{}, {"rounds": 3}, {"continuation": 0.5}], ids=str)
def test_at_noise_one_half_every_outcome_is_equally_likely(player, horizon):
    frequencies = ipdsim.solve(seated(player, 0, 0.5), **horizon).frequencies
    assert list(frequencies.values()) == pytest.approx([0.25] * 4, abs=1e-9)


class TestNoiseActsThroughEveryEntryPoint:
    """allc against alld at noise 0.1: CC, CD, DC and DD have the chances .09, .81, .01 and .09."""

    MATCH = "allc alld --game R=3,S=0,T=5,P=1 --noise 0.1"
    PAYOFFS = (0.41, 4.41)
    RUN = "--rounds 500 --replicates 8 --seed 1"
    CHANCE = 4 * 1.4 / np.sqrt(4000)  # four standard errors of the more variable payoff

    @pytest.mark.parametrize(
        "command",
        [
            "solve",
            "solve --rounds 1",
            "solve --continuation 0.9",
            "solve --order 2",
            "equilibrium --continuation 0.9",
        ],
    )
    def test_exact(self, cli, command):
        assert cli(f"{command} {self.MATCH} --json").data["payoffs"] == pytest.approx(self.PAYOFFS)

    @pytest.mark.parametrize("command", ["simulate", "simulate --engine mesa", "validate"])
    def test_simulated(self, cli, command):
        payoffs = cli(f"{command} {self.MATCH} {self.RUN} --json").data["payoffs"]
        assert payoffs == pytest.approx(self.PAYOFFS, abs=self.CHANCE)

    @pytest.mark.parametrize("how", ["--rounds 500", f"--simulate {RUN}"])
    def test_tournament(self, cli, how):
        payoffs = cli(f"tournament {self.MATCH} {how} --json").data["payoffs"]
        assert (payoffs[0][1], payoffs[1][0]) == pytest.approx(self.PAYOFFS, abs=self.CHANCE)

    def test_population(self, cli):
        kinds = cli(f"population {self.MATCH} {self.RUN} --network pairs:2 --json").data["kinds"]
        assert [kind["payoff"] for kind in kinds] == pytest.approx(self.PAYOFFS, abs=self.CHANCE)

    def test_sweep(self, cli, tmp_path):
        study = tmp_path / "study.toml"
        study.write_text(
            'players = ["allc", "alld"]\ngame = "R=3,S=0,T=5,P=1"\nnoise = 0.1\nseed = 1\n'
            'methods = ["simulate", "exact"]\nreplicates = 8\n[axes]\nrounds = [500]\n'
        )
        assert cli("sweep --workers 1 --out", tmp_path / "out", study).status == 0
        table = pd.read_parquet(tmp_path / "out" / "results.parquet")
        payoffs = table[["row_payoff", "column_payoff"]].to_numpy()
        assert payoffs == pytest.approx(np.array([self.PAYOFFS] * 2), abs=self.CHANCE)
