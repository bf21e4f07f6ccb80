"""Matches that are played together give what each gives alone."""

import hashlib
import json

import numpy as np
import pytest

import ipdsim
from ipdsim import Game, Horizon, Learner, Match
from ipdsim.core.streams import generator_state, stream_words
from ipdsim.kernels import blocks
from ipdsim.kernels.seeding import generator_states
from ipdsim.players import parse_player
from ipdsim.simulation import batches
from ipdsim.simulation.simulating import Plan, simulate_all, simulate_batches
from ipdsim.specifications.canonical import Seeds, canonical
from ipdsim.specifications.run import Run

ONE_THREAD = Run(threads=1, progress=False)
MATCHES = [
    *(Match(Learner(alpha, beta)) for alpha in (0, 0.5, 0.8, 0.99) for beta in (0.3, 2)),
    Match(Learner(0.9, 1), game="pd", noise=(0.01, 0.2)),
    Match(Learner(0.7, 1, 3), Learner(0.6, 0.5, 3)),
    *(Match("tft", noise=noise) for noise in (0, 0.01, 0.3)),
    Match("pavlov", "grim", noise=0.05),
]


def figures(result):
    own = (
        "frequencies",
        "stderr",
        "interval",
        "payoffs",
        "payoff_stderr",
        "payoff_interval",
        "notes",
    )
    return result.counts.tolist(), *(getattr(result, name) for name in own)


@pytest.mark.parametrize("first", [0, 5, 2**40])
def test_generators_are_seeded_as_numpy_seeds_them(first):
    seeds = [0, 1, 2**32 - 1, 2**32, 2**48 - 5, 2**64 + 3, 3**80, 2**128 - 1, 2**128]
    expected = [generator_state(stream_words(seed, 3, first)) for seed in seeds]
    assert (generator_states(seeds, 3, first).view(np.uint64) == expected).all()


def test_a_derived_seed_is_the_digest_of_the_canonical_form():
    named = Game([[1, 0.1], [-2e-7, 1e9]], actions=['sí "a"', "no"])
    rule = parse_player("bush-mosteller:rate=0.2,aspiration=-1").resumed([0.25, 0.75, 0, 0, 0])
    matches = [*MATCHES, Match(Learner(1, 1e15, 2, (0.5, -3), 1e-7), game=named), Match(rule)]
    seeds = Seeds(7)
    for match in matches * 2:
        parts = match, Horizon(continuation=0.9, order=2), {"k": np.inf, "b": [np.float64(0.1)]}
        text = json.dumps([7, canonical(parts)], sort_keys=True)
        assert seeds(*parts) == int(hashlib.sha256(text.encode()).hexdigest()[:12], 16)


@pytest.mark.parametrize("horizon", [Horizon(30), Horizon(20_000), Horizon(1500, 40)], ids=str)
def test_a_batch_changes_no_digit(horizon):
    plans = [Plan(match, horizon, 5, seed) for seed, match in enumerate(MATCHES)]
    assert max(map(len, simulate_batches(plans, ONE_THREAD).values())) == 10
    for plan, together in zip(plans, simulate_all(plans, Run(threads=3)), strict=True):
        assert figures(together) == figures(simulate_all([plan], ONE_THREAD)[0])


@pytest.mark.parametrize("order", [1, 3])
def test_probes_that_have_met_stop_early_and_find_the_same(order, monkeypatch):
    horizon = Horizon(1100, order=order)
    plans = [Plan(match, horizon, 4, seed) for match in MATCHES[:9] for seed in range(8)]
    play_on, played = blocks.play_on, {True: 0, False: 0}

    def run(meet):
        def counting(address, schedule, *rest):
            rounds = play_on(address, schedule._replace(meet=meet and schedule.meet), *rest)
            played[meet] += rounds * schedule.meet
            return rounds

        monkeypatch.setattr(blocks, "play_on", counting)
        return [figures(result) for result in simulate_all(plans, ONE_THREAD)]

    assert run(True) == run(False)
    assert played[True] < played[False]


def test_a_probe_that_meets_its_control_late_is_played_out():
    """It counts as stuck, so its own counts are read, and rounds left out would pay nothing."""
    sticky = "memory-one:cc=0.997,cd=0.997,dc=0.003,dd=0.003"
    match = Match(sticky, "random", game="R=103,S=100,T=105,P=101")
    options = {"rounds": 1024, "replicates": 64, "seed": 114, "threads": 1}
    mesa, compiled = (ipdsim.simulate(match, engine=e, **options) for e in ("mesa", "compiled"))
    assert figures(compiled) == figures(mesa)
    assert {np.nanmin(runs.sum(axis=1)) for _, runs in compiled.probes.runs} == {1}


@pytest.mark.parametrize("order", [1, 2])
def test_a_cells_row_is_what_simulate_gives_with_its_seed(order):
    axes = {"alpha": [0.2, 0.8, 0.99], "T": [1.5, 3], "rounds": [40, 1100], "noise": [0, 0.1]}
    study = ipdsim.Study(Learner(0.5, 1), axes=axes, replicates=4, order=order, seed=5)
    table = ipdsim.sweep(study, workers=1, progress=False).to_frame()
    assert table["notes"].isna().any()
    assert table["notes"].notna().any()
    for number, row in enumerate(table.to_dict("records")):
        options = {name: row[name] for name in ("rounds", "replicates", "seed")}
        alone = ipdsim.simulate(study.cell(number).match(), order=order, **options)
        expected = {
            name: (alone.frequencies[name], alone.stderr[name], *alone.interval[name])
            for name in alone.frequencies
        }
        expected["row_payoff"] = alone.payoffs[0], alone.payoff_stderr[0], *alone.payoff_interval[0]
        for name, numbers in expected.items():
            found = [row[prefix + name] for prefix in ("", "stderr_", "low_", "high_")]
            np.testing.assert_allclose(found, np.array(numbers, float), rtol=1e-12, atol=1e-15)


def test_long_memories_are_not_all_held_at_once(monkeypatch):
    plans = [Plan(Match(Learner(0.9, 1, 50)), Horizon(20), 32, seed) for seed in range(7)]
    expected = list(map(figures, simulate_all(plans, ONE_THREAD)))
    monkeypatch.setattr(batches, "MANY_HELD", 500)  # each match holds 200
    assert list(simulate_batches(plans, ONE_THREAD).values()) == [[0, 1, 2], [3, 4, 5], [6]]
    assert list(map(figures, simulate_all(plans, ONE_THREAD))) == expected


def test_the_mesa_engine_finds_what_probes_that_stop_early_find():
    match, options = Match(Learner(0.3, 1)), {"rounds": 1024, "replicates": 4, "seed": 2}
    mesa, compiled = (ipdsim.simulate(match, engine=e, **options) for e in ("mesa", "compiled"))
    assert figures(mesa) == figures(compiled)


def test_probes_that_fail_in_one_cell_leave_the_others_alone():
    class Loyal(ipdsim.Rule):
        """It never defects, and breaks if it is made to while ``brittle``."""

        brittle: int = 0

        def start(self, seat):
            return [0.0]

        def weight(self, state, action):
            return 1.0 - action

        def learn(self, state, own, other, earnings):
            state[0] = 1 / (1 - own * self.brittle)

    for engine in "compiled", "mesa":
        options = {"rounds": 20, "replicates": 4, "engine": engine}
        study = ipdsim.Study([Loyal(), "random"], axes={"brittle": [0, 1]}, seed=1, **options)
        table = ipdsim.sweep(study, workers=1, progress=False).to_frame()
        assert ["no probes" in str(note) for note in table["notes"]] == [False, True]
        for number, row in enumerate(table.to_dict("records")):
            alone = ipdsim.simulate(study.cell(number).match(), seed=row["seed"], **options)
            assert (row["low_CC"], row["high_CC"]) == pytest.approx(alone.interval["CC"], abs=1e-15)
