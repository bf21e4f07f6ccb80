"""Compiled rounds, and the short cuts of symmetry, against NumPy's plain products."""

import numpy as np
import pytest

from analytic.learners.scores import ScoreLearner
from analytic.learners.transfer import Transfer
from analytic.markov import leaps, plane
from analytic.markov.chain import Span
from analytic.markov.crossings import find_crossings
from analytic.markov.finite import Machine
from analytic.markov.leaps import Lazy, leap, log_leap, mirror
from analytic.markov.variance import run_variance
from analytic.markov.wells import find_wells, has_several_wells

DILEMMA, ALL_GAINS = np.array([[3.0, 0], [5, 1]]), np.array([[2.0, 2.2], [2.4, 1.8]])
TIT_FOR_TAT = np.eye(2), np.array([[[0, 1]] * 2] * 2), 0
SELF_PLAY = [ScoreLearner.of(DILEMMA, seat, 0.95, 1) for seat in (0, 1)]
PAIRS = {
    "self-play": SELF_PLAY,
    "unequal": [SELF_PLAY[0], ScoreLearner.of(-DILEMMA.T, 1, 0.6, 0.4, noise=0.1, foregone=0.5)],
    "an automaton in the row": [Machine.from_tables(*TIT_FOR_TAT, seat=0), SELF_PLAY[1]],
    "an automaton in the column": [SELF_PLAY[0], Machine.from_tables(*TIT_FOR_TAT, seat=1)],
}


@pytest.fixture(autouse=True)
def _compile_only_on_request(monkeypatch):
    monkeypatch.setattr(leaps, "EASY", np.inf)


def both(players, density=7):
    plain, compiled = Transfer(*players, density), Transfer(*players, density)
    compiled.is_hard = True
    assert leaps.plane_of(plain) is None
    assert leaps.plane_of(compiled) is not None
    return plain, compiled


@pytest.mark.parametrize("lanes", [4, 8])
def test_rounds_equal_numpys_for_vectors_of_either_width(lanes, monkeypatch):
    from analytic.markov import assembly

    vector = assembly.ir.VectorType(assembly.ir.DoubleType(), lanes)
    for name, value in [("LANES", lanes), ("_VECTOR", vector), ("_ZEROS", (vector(None),) * 8)]:
        monkeypatch.setattr(assembly, name, value)
    monkeypatch.setattr(plane, "LANES", lanes)
    kernels = {kind: assembly.compiled.__wrapped__(kind) for kind in (False, True)}
    monkeypatch.setattr(plane, "compiled", kernels.get)
    for name, players in PAIRS.items():
        plain, compiled = both(players)
        probe = plain.probe(np.random.default_rng(0))
        image = mirror(compiled, probe)
        assert (image is not None) == (name == "self-play")
        weights = np.array([0.3, -1, 2, 0.5])
        for seed in [probe] if image is None else [probe, probe + image]:
            expected, found = (
                [
                    leap(chain, seed, forward=True)(seed, 5),
                    leap(Lazy(chain), seed, forward=False)(seed, 4),
                    chain.forward(seed, weights),
                    chain.backward(seed, weights),
                    log_leap(chain, seed, 8)(-40 * seed, 3),
                    log_leap(chain, seed, 2, 1.0 * (seed < seed.mean()))(-900 * seed, 2),
                ]
                for chain in (plain, compiled)
            )
            np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12, err_msg=name)


def test_the_variance_of_a_run_is_the_same_by_symmetry():
    players = [ScoreLearner.of(DILEMMA, seat, 0.6, 0.7) for seat in (0, 1)]
    span = Span(1001, burn_in=3, discount=0.999)
    expected, found = (run_variance(chain, span, range(4)) for chain in both(players))
    np.testing.assert_allclose(found, expected, rtol=1e-7)


def test_wells_that_are_each_others_images_are_found_with_less_work():
    answers = []
    for chain in both([ScoreLearner.of(ALL_GAINS, seat, 0.75, 1.4) for seat in (0, 1)], 13):
        wells = find_wells(chain)
        frequencies = wells.distributions @ chain.chances.T
        order = frequencies.argmax(axis=1).argsort()
        stays = find_crossings(chain, wells, 13).log_dwell_times
        answers.append((frequencies[order], stays[order], wells.work))
        assert has_several_wells(chain)
    (frequencies, stays, work), (found, found_stays, found_work) = answers
    assert frequencies.argmax(axis=1).tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(found, frequencies, atol=1e-7)
    np.testing.assert_allclose(found_stays, stays, atol=1e-4)
    assert found_work < work
