"""Finite populations, against chains that are written out state by state."""

from itertools import product

import numpy as np
import pytest

from analytic.core.errors import UnsolvableError
from analytic.evolution import elimination, network
from analytic.evolution.fixation import log_fixation
from analytic.evolution.process import Process
from analytic.evolution.stationary import _moves, long_run
from analytic.markov.gth import stationary

PAYOFFS = np.random.default_rng(1).uniform(0, 3, (5, 5))
# A triangle with a tail, and weights that differ.
WEIGHTS = np.array(
    [[0, 1, 2, 0, 0], [1, 0, 1, 0, 0], [2, 1, 0, 3, 0], [0, 0, 3, 0, 1], [0, 0, 0, 1, 0]], float
)
CHANCES = WEIGHTS / WEIGHTS.sum(axis=1, keepdims=True)
both_processes = pytest.mark.parametrize("birth_death", [False, True])


def written_out(payoffs, process, chances, replaced=None):
    """Every assignment of kinds to players, and the matrix of moves between them."""
    kinds, size, mutation = len(payoffs), process.size, process.mutation
    states = list(product(range(kinds), repeat=size))
    numbers = {state: number for number, state in enumerate(states)}
    matrix = np.zeros((len(states),) * 2)
    for state in states:
        earned = (chances * payoffs[np.ix_(state, state)]).sum(axis=1)
        fitness = 1 + process.selection * earned
        for player, model, kind in product(range(size), range(size), range(kinds)):
            if process.birth_death:
                chance = fitness[model] / fitness.sum()
                chance *= (chances if replaced is None else replaced)[model, player]
                chance *= 1 - mutation if kind == state[model] else mutation / (kinds - 1)
            else:
                copying = 1 / (1 + np.exp(process.selection * (earned[player] - earned[model])))
                chance = mutation / (kinds - 1) + (1 - mutation) * copying * (kind == state[model])
                chance *= chances[player, model] / size
            after = (*state[:player], kind, *state[player + 1 :])
            matrix[numbers[state], numbers[after]] += chance * (after != state)
    return np.array(states), matrix + np.diag(1 - matrix.sum(axis=1))


def meetings_of(states, matrix, chances):
    holds = np.eye(states.max() + 1)[states]
    return np.einsum("s,sai,ab,sbj->ij", stationary(matrix), holds, chances, holds) / len(chances)


def everyone(size):
    return (1 - np.eye(size)) / (size - 1)


@both_processes
@pytest.mark.parametrize(("kinds", "size"), [(2, 2), (2, 6), (3, 4), (5, 2)])
def test_a_well_mixed_population_is_its_players_chain(birth_death, kinds, size):
    payoffs, process = PAYOFFS[:kinds, :kinds], Process(size, 0.8, 0.07, birth_death)
    chain = written_out(payoffs, process, everyone(size), np.full((size, size), 1 / size))
    expected = meetings_of(*chain, everyone(size))
    assert long_run(payoffs, process).meetings == pytest.approx(expected, rel=1e-11)


@both_processes
def test_a_network_with_mutation_is_its_players_chain(birth_death):
    payoffs, process = PAYOFFS[:3, :3], Process(5, 1.3, 0.05, birth_death)
    expected = meetings_of(*written_out(payoffs, process, CHANCES), CHANCES)
    assert network.long_run(payoffs, process, CHANCES).meetings == pytest.approx(expected, 1e-11)


@both_processes
def test_fixation_on_a_network_is_the_chance_of_absorption(birth_death):
    payoffs, process = PAYOFFS[:2, :2], Process(5, 1.3, 0, birth_death)
    states, matrix = written_out(payoffs, process, CHANCES)
    fixing = np.linalg.solve(np.eye(30) - matrix[1:-1, 1:-1], matrix[1:-1, -1])
    alone = states[1:-1].sum(axis=1) == 1
    arising = CHANCES.mean(axis=0) if birth_death else np.full(5, 0.2)
    expected = arising[states[1:-1][alone].argmax(axis=1)] @ fixing[alone]
    logs = network.log_fixation(payoffs, process, CHANCES)
    assert np.exp(logs[0, 1]) == pytest.approx(expected, rel=1e-11)
    seldom = network.long_run(payoffs, Process(5, 1.3, 1e-13, birth_death), CHANCES).log_abundance
    assert seldom[1] - seldom[0] == pytest.approx(logs[0, 1] - logs[1, 0], abs=1e-9)


@both_processes
def test_fixation_is_that_of_the_complete_network(birth_death):
    process = Process(8, 2, 0, birth_death)
    expected = network.log_fixation(PAYOFFS[:3, :3], process, everyone(8))
    assert log_fixation(PAYOFFS[:3, :3], process) == pytest.approx(expected, abs=1e-11)


@both_processes
@pytest.mark.parametrize("size", [2, 7, 1000])
def test_without_selection_a_mutant_fixes_with_chance_one_in_size(birth_death, size):
    logs = log_fixation(PAYOFFS, Process(size, 0, 0, birth_death))
    assert np.exp(logs) == pytest.approx(np.full((5, 5), 1 / size), rel=1e-13)


def test_a_mutant_without_fitness_never_fixes():
    found = long_run(np.array([[2.0, -1], [3, 0]]), Process(10, 1, 0, True))
    assert found.log_fixation[1, 0] == -np.inf
    assert np.exp(found.log_abundance).tolist() == [0, 1]
    linked = network.log_fixation(np.array([[2.0, -1], [3, 0]]), Process(5, 1, 0, True), CHANCES)
    assert linked[1, 0] == -np.inf


@pytest.mark.parametrize(("kinds", "size"), [(3, 30), (4, 12), (5, 8)])
def test_crossings_far_below_the_least_float_decide_the_answer(kinds, size):
    """Each kind alone is stable, so all that matters is rarer than 1e-308."""
    payoffs = PAYOFFS[:kinds, :kinds] + 8 * np.eye(kinds)
    rare = long_run(payoffs, Process(size, 1500 / size))
    assert np.sort(rare.log_fixation, axis=1)[:, -2].max() < -750
    process = Process(size, 1500 / size, 1e-300)
    found = long_run(payoffs, process)
    assert found.log_shares.min() < -750
    assert found.log_shares == pytest.approx(_dense(payoffs, process, found.counts), abs=1e-8)


def _dense(payoffs, process, counts):
    """The elimination of one state at a time, in logarithms."""
    moves = _moves(payoffs, process, counts)
    logs = np.full((len(counts),) * 2, -np.inf)
    logs[moves.sources, moves.targets] = moves.logs
    assert (abs(counts[moves.sources] - counts[moves.targets]).sum(axis=1) == 2).all()
    for state in range(len(counts) - 1, 0, -1):
        logs[:state, state] -= np.logaddexp.reduce(logs[state, :state])
        near = np.flatnonzero(np.isfinite(logs[:state, state]))
        through = logs[near, state, None] + logs[state, near]
        logs[np.ix_(near, near)] = np.logaddexp(logs[np.ix_(near, near)], through)
    shares = np.zeros(len(counts))
    for state in range(1, len(counts)):
        shares[state] = np.logaddexp.reduce(shares[:state] + logs[:state, state])
    return shares - np.logaddexp.reduce(shares)


def test_a_chain_that_needs_too_much_memory_is_refused_before_it_is_solved(monkeypatch):
    monkeypatch.setattr(elimination, "MAX_NUMBERS", 10_000)
    with pytest.raises(UnsolvableError, match="1,771 states of this chain are so closely linked"):
        long_run(PAYOFFS[:4, :4], Process(20, 1, 0.01))
