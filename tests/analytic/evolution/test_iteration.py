"""Chains of many kinds, against elimination, fractions and the closed form without selection."""

from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from scipy.sparse import csr_array

from analytic.core.errors import UnsolvableError
from analytic.evolution import elimination, iteration, stationary
from analytic.evolution.balance import balance_error
from analytic.evolution.process import Process
from analytic.evolution.stationary import long_run
from experiments.evolution.large import miss_of_copies, miss_of_drift


def game(name, kinds):
    own, noise = np.eye(kinds), np.random.default_rng(kinds).uniform(0, 1, (kinds, kinds))
    return {
        "random": 3 * noise,
        "each kind stable": noise + 3 * own,
        "each pair stable": noise + 3 * (1 - own),
        "cycle": noise / 3 + 1 + 2 * np.roll(own, 1, axis=0) - np.roll(own, -1, axis=0),
    }[name]


def iterated(monkeypatch, payoffs, process):
    with monkeypatch.context() as patch:
        patch.setattr(stationary, "FEW_STATES", 0)
        found = long_run(payoffs, process)
    assert 0 < found.error < 1e-9
    return found


@pytest.mark.parametrize("name", ["random", "each kind stable", "each pair stable", "cycle"])
@pytest.mark.parametrize(
    ("kinds", "process"),
    [
        (5, Process(10, 1, 0.01)),
        (6, Process(7, 30, 1e-8)),
        (6, Process(7, 30, 1e-8, birth_death=True)),
        (17, Process(3, 1e4, 1e-8)),
        (30, Process(2, 2, 0.3, birth_death=True)),
        (5, Process(6, 2, 0.9, birth_death=True)),
        (5, Process(6, 2, 1)),
    ],
)
def test_every_share_is_that_of_elimination_within_the_error(monkeypatch, name, kinds, process):
    found = iterated(monkeypatch, game(name, kinds), process)
    expected = long_run(game(name, kinds), process)
    assert expected.error == 0
    assert found.log_shares == pytest.approx(expected.log_shares, rel=0, abs=found.error)


def test_weights_that_swing_round_a_loop_settle_with_more_sweeps(monkeypatch):
    """One sweep is too few at size 14, as eight are at size 37."""
    payoffs, process = game("cycle", 5), Process(14, 30, 1e-8)
    monkeypatch.setattr(iteration, "SWEEPS", 1)
    monkeypatch.setattr(iteration, "ROUNDS", 8)
    found = iterated(monkeypatch, payoffs, process)
    monkeypatch.setattr(stationary, "FEW_KINDS", 5)
    assert abs(found.log_shares - long_run(payoffs, process).log_shares).max() < found.error


def test_birth_death_is_its_chain_in_fractions(monkeypatch):
    monkeypatch.setattr(iteration, "DENSE_STATES", 4)
    kinds, size, mutation = 5, 3, Fraction(1, 10**8)
    payoffs = np.diag([900, 1000, 1100, 950, 1050]) + np.arange(25).reshape(5, 5) % 3
    found = iterated(monkeypatch, payoffs.astype(float), Process(size, 1, float(mutation), True))
    states = found.counts.tolist()
    rates = np.zeros((len(states),) * 2, object)
    for source, counts in enumerate(states):
        earned = (payoffs @ counts - np.diag(payoffs)).tolist()
        births = [n * (1 + Fraction(own, size - 1)) for n, own in zip(counts, earned, strict=True)]
        for old, new in permutations(range(kinds), 2):
            if counts[old]:
                parent = births[new] / sum(births)
                born = parent * (1 - mutation) + (1 - parent) * mutation / (kinds - 1)
                after = [n - (kind == old) + (kind == new) for kind, n in enumerate(counts)]
                rates[source, states.index(after)] = born * counts[old] / size
    for last in range(len(states) - 1, 0, -1):
        rates[:last, last] /= rates[last, :last].sum()
        rates[:last, :last] += np.outer(rates[:last, last], rates[last, :last])
    shares = [Fraction(1)]
    for state in range(1, len(states)):
        shares.append(rates[:state, state] @ shares)
    expected = np.log([float(share / sum(shares)) for share in shares])
    assert found.log_shares == pytest.approx(expected, rel=0, abs=found.error)


@pytest.mark.parametrize(
    ("kinds", "process"), [(10, Process(6, 0, 1e-8)), (7, Process(9, 0, 0.02, birth_death=True))]
)
def test_without_selection_the_shares_are_dirichlet_multinomial(kinds, process):
    assert miss_of_drift(kinds, process) < 1


@pytest.mark.parametrize("birth_death", [False, True])
def test_copies_of_two_kinds_add_up_to_a_chain_in_detailed_balance(birth_death):
    assert miss_of_copies(3, Process(11, 10, 1e-8, birth_death)) < 1


def test_the_bound_sees_an_error_that_no_states_own_balance_shows():
    """Two cycles of flow 1, linked by flows of 1e-200. The second has 1% too much."""
    rates = np.kron(np.eye(2), np.roll(np.eye(3), 1, axis=1))
    rates[0, 3] = rates[4, 1] = 1e-200
    flows = rates * np.repeat([1, 1.01], 3)[:, None]
    assert (flows.sum(axis=0) == flows.sum(axis=1)).all()
    assert np.log(1.01) <= balance_error(csr_array(flows)) < 0.011
    assert balance_error(csr_array(rates)) < 1e-14
    rates[0, 3] = rates[4, 1] = 0
    assert balance_error(csr_array(rates)) == np.inf


def test_the_bound_covers_any_shares():
    random, ratios = np.random.default_rng(0), []
    for _ in range(100):
        logs = -random.exponential(random.choice([1, 30]), (6, 6))
        wrong = random.normal(0, 1e-4, 6) * (random.random(6) < 0.5) + 1e-4 * np.eye(6)[0]
        flows = np.exp((elimination.dense_log_stationary(logs) + wrong)[:, None] + logs)
        ratios.append(np.ptp(wrong) / balance_error(csr_array(flows * (1 - np.eye(6)))))
    assert 0.5 < max(ratios) <= 1


@pytest.mark.parametrize(("mutation", "cycles"), [(1e-4, 1), (1e-150, 25), (1e-300, 25)])
def test_what_iteration_cannot_bound_is_eliminated_or_refused(monkeypatch, mutation, cycles):
    """It is stopped too soon, or the shares span more than the floats do."""
    payoffs, process = game("each kind stable", 6), Process(7, 1, mutation)
    expected = long_run(payoffs, process)
    monkeypatch.setattr(stationary, "FEW_STATES", 0)
    monkeypatch.setattr(iteration, "ROUNDS", 1)
    monkeypatch.setattr(iteration, "CYCLES", cycles)
    assert (long_run(payoffs, process).log_shares == expected.log_shares).all()
    monkeypatch.setattr(elimination, "MAX_NUMBERS", 10_000)
    with pytest.raises(UnsolvableError, match="792 states cannot be shown to be right to 1e-06"):
        long_run(payoffs, process)
